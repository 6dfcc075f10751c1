package transforms

import (
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// takeAlong keeps the given indexes, which ascend, of a dimension in a group and
// in those below it that do not have a coordinate of that name themselves.
func takeAlong(group *ingestor.Dataset, dim string, size int, indexes []int) {
	if len(indexes) == size {
		return
	}
	for _, v := range group.Variables {
		for d := range v.Dims {
			if v.Dims[d] == dim && v.Shape[d] == size {
				take(v, d, indexes)
				if d >= len(v.Dims)-2 {
					dropTransform(group, v)
				}
			}
		}
	}
	for _, child := range group.Groups {
		if child.Variable(dim) == nil {
			takeAlong(child, dim, size, indexes)
		}
	}
}

// dropTransform removes what places a cut image by its former corner. Readers then go by its coordinates.
func dropTransform(group *ingestor.Dataset, v *ingestor.Variable) {
	for name := range strings.FieldsSeq(v.Attrs.Text("grid_mapping")) {
		if mapping := group.Variable(strings.TrimSuffix(name, ":")); mapping != nil {
			delete(mapping.Attrs, "GeoTransform")
		}
	}
	delete(v.Attrs, "spatial:transform")
}

func take(v *ingestor.Variable, axis int, indexes []int) {
	v.Shape[axis] = len(indexes)
	if v.Chunks != nil {
		offsets := make([]int, len(v.Chunks))
		copy(offsets, v.ChunkOffset)
		if size := v.Chunks[axis]; len(indexes) > size {
			// Where longitudes wrap around there are two runs, and the middle lies in the longer one.
			middle := len(indexes) / 2
			offsets[axis] = (offsets[axis] + indexes[middle] - middle) % size
		} else {
			v.Chunks[axis], offsets[axis] = max(1, len(indexes)), 0
		}
		v.ChunkOffset = offsets
	}
	if v.Data != nil {
		v.Data = taken[byte]{v.Data.Read, axis, indexes, v.Type.Size()}
	}
	if v.Text != nil {
		v.Text = taken[string]{v.Text.ReadText, axis, indexes, 1}
	}
}

// taken reads some indexes of one axis of an array.
type taken[T any] struct {
	read    func(ingestor.Region, []T) error
	axis    int
	indexes []int
	width   int
}

// Read reads from the first to the last wanted index at once, as the source's
// chunks would otherwise be decoded again for every run of indexes.
func (t taken[T]) Read(region ingestor.Region, dst []T) error {
	if region.Len() == 0 {
		return nil
	}
	wanted := t.indexes[region.Start[t.axis]:][:region.Shape[t.axis]]
	hull := ingestor.Region{Start: slices.Clone(region.Start), Shape: slices.Clone(region.Shape)}
	hull.Start[t.axis], hull.Shape[t.axis] = wanted[0], wanted[len(wanted)-1]+1-wanted[0]
	if hull.Shape[t.axis] == len(wanted) {
		return t.read(hull, dst)
	}
	all := make([]T, hull.Len()*t.width)
	if err := t.read(hull, all); err != nil {
		return err
	}
	inner := ingestor.Whole(region.Shape[t.axis+1:]).Len() * t.width
	for block := range slices.Chunk(all, hull.Shape[t.axis]*inner) {
		for _, index := range wanted {
			dst = dst[copy(dst, block[(index-wanted[0])*inner:][:inner]):]
		}
	}
	return nil
}

func (t taken[T]) ReadText(region ingestor.Region, dst []T) error { return t.Read(region, dst) }
