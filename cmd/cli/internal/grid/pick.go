package grid

import (
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
)

// pickMemory bounds the chunks that are decoded at once.
const pickMemory = 64 << 20

// Pick returns a chunked variable's unpacked values at offsets in C order, with NaN for a missing
// value or a negative offset. It reads each chunk that they fall in once, and no other.
func Pick(v *ingestor.Variable, offsets []int) ([]float64, error) {
	values, byChunk, strides := make([]float64, len(offsets)), map[int][]int32{}, ingestor.Strides(v.Shape, 1)
	for i, offset := range offsets {
		values[i] = math.NaN()
		if offset >= 0 {
			corner := 0
			for d, stride := range strides {
				index := offset / stride % v.Shape[d]
				corner += (index - index%v.Chunks[d]) * stride
			}
			byChunk[corner] = append(byChunk[corner], int32(i))
		}
	}
	size, encoding := v.Type.Size(), cf.EncodingOf(v.Type, v.Attrs)
	var readers errgroup.Group
	readers.SetLimit(min(max(pickMemory/(ingestor.Whole(v.Chunks).Len()*size), 1), storage.Requests/4))
	for corner, wanted := range byChunk {
		readers.Go(func() (err error) {
			defer contract.Recover(&err)
			box := ingestor.Region{Start: slices.Clone(strides), Shape: v.Chunks}
			for d, stride := range strides {
				box.Start[d] = corner / stride % v.Shape[d]
			}
			box = box.Intersect(ingestor.Whole(v.Shape))
			raw, inner := make([]byte, box.Len()*size), ingestor.Strides(box.Shape, 1)
			if err := v.Data.Read(box, raw); err != nil {
				return err
			}
			for _, i := range wanted {
				at := 0
				for d, stride := range strides {
					at += (offsets[i]/stride%v.Shape[d] - box.Start[d]) * inner[d]
				}
				encoding.Decode(values[i:i+1], raw[at*size:][:size])
			}
			return nil
		})
	}
	return values, readers.Wait()
}
