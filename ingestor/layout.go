package ingestor

import (
	"io"
	"slices"
)

// Layout says how a variable's values lie in their file: in chunks of one shape, each in C order.
type Layout struct {
	// Chunks need not be the variable's own. One that reaches past the variable's end is stored whole.
	Chunks    []int
	BigEndian bool
	// Filters are what the bytes of a chunk went through, in that order.
	Filters []Filter
}

// Filter is a step in the encoding of a chunk that Zarr's readers can undo.
type Filter string

// The filters of a Layout. Shuffle goes by the size of the variable's elements, and Fletcher32 is HDF5's checksum.
const (
	Shuffle    Filter = "shuffle"
	Fletcher32 Filter = "fletcher32"
	Zlib       Filter = "zlib"
	Zstd       Filter = "zstd"
	Blosc      Filter = "blosc"
)

// Equal reports whether two layouts are the same. Either may be nil.
func (l *Layout) Equal(other *Layout) bool {
	if l == nil || other == nil {
		return l == other
	}
	sameEncoding := l.BigEndian == other.BigEndian && slices.Equal(l.Filters, other.Filters)
	return sameEncoding && slices.Equal(l.Chunks, other.Chunks)
}

// Place is where a chunk lies in a file that Context.Open has returned.
type Place struct {
	File           io.ReaderAt
	Offset, Length int64
}
