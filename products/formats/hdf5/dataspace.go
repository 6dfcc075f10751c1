package hdf5

import "github.com/firecube/firecube/products/formats/rawdata"

// maxRank is the most dimensions that the format allows.
const maxRank = 32

// unlimited is the limit of a dimension that may grow without one.
const unlimited = -1

type dataspace struct {
	shape  []int
	limits []int
	// null is a space without even the one element of a scalar.
	null bool
}

// dataspace reads a dataspace message (IV.A.2.b).
func (c *cursor) dataspace() (s dataspace) {
	version, rank, flags := c.version(1, 2), c.u8(), c.u8()
	if version == 1 {
		c.skip(5)
	} else {
		s.null = c.u8() == 2
	}
	if rank > maxRank {
		c.corrupt("a dataspace has %d dimensions", rank)
	}
	s.shape = c.sizes(rank, c.lengthSize)
	s.limits = s.shape
	if flags&1 == 0 {
		return s
	}
	s.limits = make([]int, rank)
	for d := range s.limits {
		limit := c.optional(c.lengthSize)
		s.limits[d] = int(limit)
		if limit >= 1<<63 {
			s.limits[d] = unlimited
		} else if s.limits[d] < s.shape[d] {
			c.corrupt("a dimension is longer than its limit")
		}
	}
	return s
}

// byteCount is the size of all elements, or -1 if no file could hold them.
func (s dataspace) byteCount(elementSize int) int {
	size, fits := rawdata.ByteCount(s.shape, elementSize)
	switch {
	case s.null:
		return 0
	case !fits:
		return -1
	}
	return size
}

// sizes reads n numbers of a size each.
func (c *cursor) sizes(n, size int) []int {
	sizes := make([]int, n)
	for i := range sizes {
		sizes[i] = c.count(size)
	}
	return sizes
}
