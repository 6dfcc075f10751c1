package cf

import (
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// The attributes by which CF decodes stored values.
var (
	// PackingNames give the scale and the offset.
	PackingNames = []string{"scale_factor", "add_offset"}
	// MarkerNames give the stored values that mean "missing".
	MarkerNames = []string{"_FillValue", "missing_value"}
	// EncodingNames are all that EncodingOf reads.
	EncodingNames = slices.Concat(PackingNames, MarkerNames, []string{"_Unsigned"})
	// ValidRangeNames are those that Encoding.Within reads.
	ValidRangeNames = []string{"valid_range", "valid_min", "valid_max"}
	// RangeNames state any range of the values, valid or actual.
	RangeNames = slices.Concat(ValidRangeNames, []string{"actual_range"})
)

// Without returns a copy of attributes that lacks those in some lists. It is never nil.
func Without(attrs ingestor.Attrs, lists ...[]string) ingestor.Attrs {
	rest := make(ingestor.Attrs, len(attrs))
	maps.Copy(rest, attrs)
	for _, names := range lists {
		for _, name := range names {
			delete(rest, name)
		}
	}
	return rest
}
