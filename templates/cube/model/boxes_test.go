package model_test

import (
	"math/rand/v2"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/model"
)

func TestAnIndexCoversEachElementOnce(t *testing.T) {
	const side = 60
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var index model.BoxIndex
		var want, got [side][side]int
		for range 150 {
			box := ingestor.Region{Start: []int{random.IntN(side / 2), random.IntN(side / 2)}}
			longest := []int{2, 2, 2, side / 2}[random.IntN(4)]
			box.Shape = []int{1 + random.IntN(longest), 1 + random.IntN(longest)}
			for cell := range box.Chunks([]int{1, 1}) {
				want[cell[0]][cell[1]] = 1
			}
			for _, added := range index.Cover(box) {
				for cell := range added.Chunks([]int{1, 1}) {
					got[cell[0]][cell[1]]++
				}
			}
		}
		if got != want {
			t.Fatalf("seed %d: the index covers other elements than its boxes", seed)
		}
	}
}
