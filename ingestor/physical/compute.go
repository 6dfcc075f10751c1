package physical

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

// BlockSize is so few values that each pass over them stays in the cache.
const BlockSize = 1024

// Kernel encodes into dst the results for at most BlockSize values of each input, which it may overwrite.
type Kernel func(dst []byte, inputs [][]float64) error

// Compute returns a variable, with no name or attributes, that has each dimension of any input.
// Each read gets a kernel of its own, and holds only the inputs' stored values for its region.
func Compute(kind ingestor.DataType, inputs []Input, newKernel func() Kernel) (*ingestor.Variable, error) {
	result, err := spanning(inputs)
	if err != nil {
		return nil, err
	}
	dims := slices.Clone(result.Dims) // a later transform may rename the result's
	result.Type = kind
	result.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		raws := make([][]byte, len(inputs))
		for i, in := range inputs {
			raws[i] = codec.Buffer(region.Len() * in.Type.Size())
			defer codec.Recycle(raws[i])
			if err := ReadAlong(in.Variable, dims, region, raws[i]); err != nil {
				return err
			}
		}
		return runBlocks(dst, kind.Size(), inputs, raws, newKernel())
	})
	return result, nil
}

func runBlocks(dst []byte, width int, inputs []Input, raws [][]byte, kernel Kernel) error {
	values, room := make([][]float64, len(inputs)), make([]float64, BlockSize*len(inputs))
	for done, total := 0, len(dst)/width; done < total; done += BlockSize {
		count := min(BlockSize, total-done)
		for i, in := range inputs {
			size := in.Type.Size()
			values[i] = room[i*BlockSize:][:count]
			if err := in.Decode(values[i], raws[i][done*size:][:count*size]); err != nil {
				return err
			}
		}
		if err := kernel(dst[done*width:][:count*width], values); err != nil {
			return err
		}
	}
	return nil
}

// spanning returns a variable with the dimensions and the chunks of the widest input, and then the other dimensions.
func spanning(inputs []Input) (*ingestor.Variable, error) {
	widest := slices.MaxFunc(inputs, func(a, b Input) int { return len(a.Dims) - len(b.Dims) })
	result := &ingestor.Variable{Dims: slices.Clone(widest.Dims), Shape: slices.Clone(widest.Shape)}
	for _, in := range inputs {
		if slices.Equal(in.Dims, widest.Dims) && slices.Equal(in.Shape, widest.Shape) {
			continue
		}
		for d, dim := range in.Dims {
			switch at := slices.Index(result.Dims, dim); {
			case slices.Index(in.Dims, dim) < d:
				return nil, fmt.Errorf("%s has the dimension %s twice, so it matches no other variable", in.Name, dim)
			case at < 0:
				result.Dims, result.Shape = append(result.Dims, dim), append(result.Shape, in.Shape[d])
			case result.Shape[at] != in.Shape[d]:
				return nil, fmt.Errorf("%s has %d values along %s, and another input has %d",
					in.Name, in.Shape[d], dim, result.Shape[at])
			}
		}
	}
	if len(result.Dims) == len(widest.Dims) {
		result.Chunks, result.ChunkOffset = slices.Clone(widest.Chunks), slices.Clone(widest.ChunkOffset)
		result.Streamed = widest.Streamed
	}
	return result, nil
}

// ReadAlong fills dst with a variable's stored values for a region of some dimensions, which include
// its own in any order. The values are repeated along the dimensions that it lacks.
func ReadAlong(v *ingestor.Variable, dims []string, region ingestor.Region, dst []byte) error {
	if region.Len() == 0 {
		return nil
	}
	if slices.Equal(v.Dims, dims) {
		return v.Data.Read(region, dst)
	}
	own := ingestor.Whole(v.Shape)
	for d, dim := range v.Dims {
		at := slices.Index(dims, dim)
		own.Start[d], own.Shape[d] = region.Start[at], region.Shape[at]
	}
	width := v.Type.Size()
	raw := codec.Buffer(own.Len() * width)
	defer codec.Recycle(raw)
	if err := v.Data.Read(own, raw); err != nil {
		return err
	}
	strides := make([]int, len(dims))
	for d, stride := range ingestor.Strides(own.Shape, width) {
		strides[slices.Index(dims, v.Dims[d])] = stride
	}
	spread(dst, raw, region.Shape, strides)
	return nil
}

// spread fills a box from values that lie so many bytes apart along each of its dimensions.
func spread(dst, src []byte, shape, strides []int) {
	if len(shape) == 0 {
		copy(dst, src)
		return
	}
	size := len(dst) / shape[0]
	switch {
	case strides[0] == 0:
		spread(dst[:size], src, shape[1:], strides[1:])
		for filled := size; filled < len(dst); {
			filled += copy(dst[filled:], dst[:filled])
		}
	case len(shape) == 1 && strides[0] == size:
		copy(dst, src)
	default:
		for i := range shape[0] {
			spread(dst[i*size:][:size], src[i*strides[0]:], shape[1:], strides[1:])
		}
	}
}

// Map returns a variable like that of an input, whose values a function encodes in another type.
func Map(in Input, kind ingestor.DataType, encode func(dst []byte, values []float64) error) *ingestor.Variable {
	kernel := func(dst []byte, inputs [][]float64) error { return encode(dst, inputs[0]) }
	source := *in.Variable // the caller may put the result in its place
	in.Variable = &source
	mapped, _ := Compute(kind, []Input{in}, func() Kernel { return kernel }) // one input matches itself
	mapped.Name = in.Name
	return mapped
}
