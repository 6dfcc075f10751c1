package plan

import "testing"

func TestBlocksAreFewAndShortWhereChangesAreLikely(t *testing.T) {
	for _, c := range []struct{ steps, chunkSteps, focus int }{
		{2, 1, 1}, {365, 1, 364}, {100_000, 1, 99_999}, {100_000, 1, 30_000}, {100_003, 24, 0}, {10, 512, 9},
	} {
		blocks, end := cutBlocks(c.steps, c.chunkSteps, c.focus), 0
		for _, block := range blocks {
			if block.From != end || block.From%c.chunkSteps != 0 || block.Len() > max(c.steps/64, c.chunkSteps) {
				t.Errorf("%+v: the block %v follows the step %d", c, block, end)
			}
			likely := block.From <= c.focus && c.focus < block.To || block.To == c.steps
			if end = block.To; likely && block.Len() > c.chunkSteps {
				t.Errorf("%+v: the block %v has several chunks", c, block)
			}
		}
		if end != c.steps || len(blocks) > 160 {
			t.Errorf("%+v: %d blocks end at %d", c, len(blocks), end)
		}
	}
}
