package view

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func TestARunHoldsJustWhatItsBoxShows(t *testing.T) {
	random, found := rand.New(rand.NewPCG(1, 1)), 0
	shape, dims := []int{6, 6, 6}, []string{"a", "b", "c"}
	values := make([]uint16, ingestor.Whole(shape).Len())
	for i := range values {
		values[i] = uint16(i)
	}
	variable := ingestor.NewVariable("v", dims, shape, values, nil)
	for range 20000 {
		v := View{Variable: variable, Mapping: make(Mapping, len(shape))}
		box, chunks := ingestor.Whole(shape), make([]int, len(shape))
		for d, source := range random.Perm(len(shape)) {
			chunks[d], box.Shape[d], box.Start[d] = 1+random.IntN(3), 1+random.IntN(3), random.IntN(4)
			if v.Mapping[d].Source = source; random.IntN(4) == 0 {
				v.Mapping[d].Reversed, v.Mapping[d].Offset = true, shape[source]-1
			}
		}
		run, fits := v.RunOf(box, chunks)
		if !fits {
			continue
		}
		found++
		chunk := ingestor.Whole(chunks)
		for d, position := range run.Chunk {
			chunk.Start[d] = position * chunks[d]
		}
		size := binary.Size(values[0])
		stored, shown := make([]byte, chunk.Len()*size), make([]byte, box.Len()*size)
		_, _ = variable.Data.Read(chunk, stored), v.Read(box, shown)
		if !slices.Equal(stored[run.First*size:][:run.Count*size], shown) {
			t.Fatalf("%v through %v in chunks of %v is not %+v", box, v.Mapping, chunks, run)
		}
	}
	if found < 500 {
		t.Errorf("only %d boxes were runs", found)
	}
}
