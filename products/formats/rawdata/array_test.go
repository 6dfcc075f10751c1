package rawdata

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func TestAnyRegionOfAnArrayIsRead(t *testing.T) {
	const width, offset = 2, 5
	random, noise := rand.New(rand.NewPCG(1, 2)), rand.NewChaCha8([32]byte{})
	for _, shape := range [][]int{{90}, {3, 4, 5}, {700, 600}, {3, 4, 20_000}} {
		for _, gap := range []int{0, 6, maxGap + 1} {
			whole := ingestor.Whole(shape)
			values := make([]byte, whole.Len()*width)
			_, _ = noise.Read(values) // never fails
			file, record := make([]byte, offset), len(values)/shape[0]
			for i := range shape[0] {
				file = append(append(file, values[i*record:][:record]...), make([]byte, gap)...)
			}
			array := Array{File: bytes.NewReader(file), Offset: offset, Shape: shape, Width: width, RecordSize: record + gap}
			for range 30 {
				region := ingestor.Whole(shape)
				for d, size := range shape {
					if random.IntN(3) > 0 {
						region.Start[d] = random.IntN(size)
						region.Shape[d] = 1 + random.IntN(size-region.Start[d])
					}
				}
				got, want := make([]byte, region.Len()*width), make([]byte, region.Len()*width)
				ingestor.CopyRegion(want, region, values, whole, width)
				if err := array.Read(region, got); err != nil || !bytes.Equal(got, want) {
					t.Fatalf("region %v of %v with gaps of %d differs: %v", region, shape, gap, err)
				}
			}
		}
	}
}

func TestAFileThatShrinksIsAnErrorAndNotZeros(t *testing.T) {
	array := Array{File: strings.NewReader("abc"), Shape: []int{4}, Width: 1}
	if err := array.Read(ingestor.Whole(array.Shape), make([]byte, 4)); err == nil || !strings.Contains(err.Error(), "truncated") {
		t.Errorf("got %v", err)
	}
}
