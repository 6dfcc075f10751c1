package cf

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// meaningAttrs say what a variable's stored values stand for.
var meaningAttrs = slices.Concat(
	[]string{"units", "calendar"}, EncodingNames, ValidRangeNames,
	[]string{"flag_values", "flag_masks", "flag_meanings"},
)

// differenceInMeaning names what makes equal stored values of two variables mean different things, or is "".
func differenceInMeaning(a, b *ingestor.Variable) string {
	if a.Type != b.Type {
		return "type"
	}
	for _, name := range meaningAttrs {
		// As text, one NaN equals another.
		if fmt.Sprint(a.Attrs[name]) != fmt.Sprint(b.Attrs[name]) {
			return name
		}
	}
	return ""
}

// SameValues reports whether two variables have one shape, one meaning and the same stored values.
// It reads no further than the first difference.
func SameValues(a, b *ingestor.Variable) (bool, error) {
	isReadable := a.Unsupported == nil && b.Unsupported == nil
	if !isReadable || !slices.Equal(a.Shape, b.Shape) || differenceInMeaning(a, b) != "" {
		return false, nil
	}
	if a.Type == ingestor.String {
		return sameElements(a.Shape, 1, a.Text.ReadText, b.Text.ReadText)
	}
	return sameElements(a.Shape, a.Type.Size(), a.Data.Read, b.Data.Read)
}

func sameElements[T comparable](shape []int, width int, readA, readB func(ingestor.Region, []T) error) (bool, error) {
	const valuesAtOnce = 1 << 20
	for region := range ingestor.Slabs(shape, valuesAtOnce) {
		a, b := make([]T, region.Len()*width), make([]T, region.Len()*width)
		if err := readA(region, a); err != nil {
			return false, err
		}
		if err := readB(region, b); err != nil || !slices.Equal(a, b) {
			return false, err
		}
	}
	return true, nil
}
