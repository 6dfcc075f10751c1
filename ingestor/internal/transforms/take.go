package transforms

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// takeAlong keeps the given indexes, in their order, of a dimension in a group and
// in those below it that do not have a coordinate of that name themselves.
func takeAlong(group *ingestor.Dataset, dim string, size int, indexes []int) {
	takeInGroup(group, dim, size, indexes)
	for _, child := range group.Groups {
		if child.Variable(dim) == nil {
			takeAlong(child, dim, size, indexes)
		}
	}
}

func takeInGroup(group *ingestor.Dataset, dim string, size int, indexes []int) {
	if len(indexes) == size && isOneRun(indexes) {
		return
	}
	for _, v := range group.Variables {
		for d := range v.Dims {
			if v.Dims[d] == dim && v.Shape[d] == size {
				take(v, d, indexes)
			}
		}
	}
}

// isOneRun reports whether each index is one more than the one before.
func isOneRun(indexes []int) bool { return runLength(indexes) == len(indexes) }

func runLength(indexes []int) (length int) {
	for length < len(indexes) && indexes[length] == indexes[0]+length {
		length++
	}
	return length
}

// narrowGap is not worth a read of its own.
const narrowGap = 64

func take(v *ingestor.Variable, axis int, indexes []int) {
	v.Shape[axis] = len(indexes)
	stride := narrowGap
	if v.Chunks != nil {
		stride = max(stride, v.Chunks[axis])
		offsets := make([]int, len(v.Chunks))
		copy(offsets, v.ChunkOffset)
		if size := v.Chunks[axis]; len(indexes) > size {
			// Where longitudes wrap around there are two runs, and the middle lies in the longer one.
			middle := len(indexes) / 2
			offsets[axis] = ((offsets[axis]+indexes[middle]-middle)%size + size) % size
		} else {
			v.Chunks[axis], offsets[axis] = max(1, len(indexes)), 0
		}
		v.ChunkOffset = offsets
	}
	if v.Data != nil {
		v.Data = taken[byte]{v.Data.Read, axis, indexes, v.Type.Size(), stride}
	}
	if v.Text != nil {
		v.Text = taken[string]{v.Text.ReadText, axis, indexes, 1, stride}
	}
}

// taken reads some indexes of one axis of an array.
type taken[T any] struct {
	read    func(ingestor.Region, []T) error
	axis    int
	indexes []int
	width   int
	// stride is a gap that is always read over, since it skips no whole chunk.
	stride int
}

// Read reads over narrow gaps, as the source's chunks would otherwise be decoded
// again for every run of indexes.
func (t taken[T]) Read(region ingestor.Region, dst []T) error {
	if region.Len() == 0 {
		return nil
	}
	wanted := t.indexes[region.Start[t.axis]:][:region.Shape[t.axis]]
	first, last := slices.Min(wanted), slices.Max(wanted)
	for i := 1; i < len(wanted); i++ {
		if gap := wanted[i] - wanted[i-1]; -gap > t.stride || gap > t.stride && 4*gap > last-first {
			return t.readApart(region, i, dst)
		}
	}
	hull := ingestor.Region{Start: slices.Clone(region.Start), Shape: slices.Clone(region.Shape)}
	hull.Start[t.axis], hull.Shape[t.axis] = first, last+1-first
	if isOneRun(wanted) {
		return t.read(hull, dst)
	}
	var runs [][]int
	for rest := wanted; len(rest) > 0; {
		length := runLength(rest)
		runs, rest = append(runs, rest[:length]), rest[length:]
	}
	all := make([]T, hull.Len()*t.width)
	if err := t.read(hull, all); err != nil {
		return err
	}
	inner := ingestor.Whole(region.Shape[t.axis+1:]).Len() * t.width
	for block := range slices.Chunk(all, hull.Shape[t.axis]*inner) {
		for _, run := range runs {
			dst = dst[copy(dst, block[(run[0]-first)*inner:][:len(run)*inner]):]
		}
	}
	return nil
}

// readApart reads the first count indexes of a region, and then the rest.
func (t taken[T]) readApart(region ingestor.Region, count int, dst []T) error {
	first, rest := region.Intersect(region), region.Intersect(region)
	first.Shape[t.axis] = count
	rest.Start[t.axis] += count
	rest.Shape[t.axis] -= count
	for _, part := range []ingestor.Region{first, rest} {
		values := make([]T, part.Len()*t.width)
		if err := t.Read(part, values); err != nil {
			return err
		}
		ingestor.CopyRegion(dst, region, values, part, t.width)
	}
	return nil
}

func (t taken[T]) ReadText(region ingestor.Region, dst []T) error { return t.Read(region, dst) }
