package ingestor

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// numbered fills a box with each element's position, as decimal digits.
func numbered(box Region) []int {
	var values []int
	for position := range box.Chunks(slices.Repeat([]int{1}, len(box.Shape))) {
		value := 1
		for _, index := range position {
			value = 10*value + index
		}
		values = append(values, value)
	}
	return values
}

func TestCopyRegionCopiesExactlyWhatBothBoxesCover(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		rank := random.IntN(4)
		box := func() Region {
			r := Whole(make([]int, rank))
			for d := range rank {
				r.Start[d], r.Shape[d] = random.IntN(2), 1+random.IntN(3)
			}
			return r
		}
		from, to := box(), box()
		got, want := make([]int, to.Len()), numbered(to)
		CopyRegion(got, to, numbered(from), from, 1)
		for i, value := range want {
			if !slices.Contains(numbered(from), value) {
				want[i] = 0
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("from %v to %v: got %v, want %v", from, to, got, want)
		}
	}
}
