package runzstd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLeavesAreSortedAsByComparing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := range 257 {
		leaves := make([]uint32, size)
		for b := range leaves {
			leaves[b] = (1+random.Uint32N(1<<(size%24)))<<8 | uint32(b)
		}
		want := slices.Sorted(slices.Values(leaves))
		if sortLeaves(leaves); !slices.Equal(leaves, want) {
			t.Fatalf("%d leaves are in another order", size)
		}
	}
}
