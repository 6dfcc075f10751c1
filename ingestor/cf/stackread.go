package cf

import (
	"bytes"

	"github.com/firecube/firecube/ingestor"
)

// This file reads the values of stacked variables from their groups.

func (d *stackedDim) readInUse(region ingestor.Region, dst []byte) error {
	clear(dst)
	for i := range dst {
		if region.Start[1]+i%region.Shape[1] < d.lengths[region.Start[0]+i/region.Shape[1]] {
			dst[i] = 1
		}
	}
	return nil
}

type stackedData struct {
	sources []*ingestor.Variable
	width   int
	// fill is nil for integers that have none, whose padding is zero.
	fill []byte
}

func (s stackedData) Read(region ingestor.Region, dst []byte) error {
	clear(dst)
	copy(dst, bytes.Repeat(s.fill, region.Len()))
	return readLayers(s.sources, region, dst, s.width, func(v *ingestor.Variable, r ingestor.Region, dst []byte) error {
		return v.Data.Read(r, dst)
	})
}

type stackedText []*ingestor.Variable

func (s stackedText) ReadText(region ingestor.Region, dst []string) error {
	clear(dst)
	return readLayers(s, region, dst, 1, func(v *ingestor.Variable, r ingestor.Region, dst []string) error {
		return v.Text.ReadText(r, dst)
	})
}

// readLayers reads what each source has of a region, and leaves the rest of dst alone.
func readLayers[T any](
	sources []*ingestor.Variable, region ingestor.Region, dst []T, width int,
	read func(*ingestor.Variable, ingestor.Region, []T) error,
) error {
	wanted := ingestor.Region{Start: region.Start[1:], Shape: region.Shape[1:]}
	size := wanted.Len() * width
	for i, v := range sources[region.Start[0]:][:region.Shape[0]] {
		if v == nil {
			continue
		}
		held := wanted.Intersect(ingestor.Whole(v.Shape))
		if held.Len() == 0 {
			continue
		}
		values := make([]T, held.Len()*width)
		if err := read(v, held, values); err != nil {
			return err
		}
		ingestor.CopyRegion(dst[i*size:][:size], wanted, values, held, width)
	}
	return nil
}
