package view

import (
	"encoding/binary"
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

// OnlyFills reports whether a later view differs from an earlier one, within a box,
// only where the earlier one has missing numbers or times.
func OnlyFills(earlier, later View, box ingestor.Region) (bool, error) {
	form, err := earlier.From.Join(later.From)
	if err != nil || !form.isNumber() || form.MayRound() {
		return false, err
	}
	earlier.To, later.To = form.Wide(), form.Wide()
	for _, block := range later.blocks(box) {
		if fills, err := blockOnlyFills(earlier, later, block); !fills {
			return false, err
		}
	}
	return true, nil
}

func blockOnlyFills(earlier, later View, block ingestor.Region) (bool, error) {
	const width = 8 // of every wide form
	before, after := codec.Buffer(block.Len()*width), codec.Buffer(block.Len()*width)
	defer codec.Recycle(before)
	defer codec.Recycle(after)
	if err := earlier.Read(block, before); err != nil {
		return false, err
	}
	if err := later.Read(block, after); err != nil {
		return false, err
	}
	for at := 0; at < len(before); at += width {
		was, now := binary.LittleEndian.Uint64(before[at:]), binary.LittleEndian.Uint64(after[at:])
		missing := isBlank(math.Float64frombits(was))
		if earlier.To.IsTime() {
			missing = int64(was) == math.MinInt64
		}
		if was != now && !missing {
			return false, nil
		}
	}
	return true, nil
}
