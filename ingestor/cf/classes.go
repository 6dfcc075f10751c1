package cf

import (
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// ModeOverArea is the cell method of a variable whose cells each hold the commonest of some finer values.
const ModeOverArea = "area: mode"

// IsFlag reports whether a variable's values stand for words, or for the colours of a palette.
// A value between two of them means nothing.
func IsFlag(attrs ingestor.Attrs) bool {
	has := func(name string) bool { return attrs[name] != nil }
	return isBitField(attrs) || slices.ContainsFunc([]string{"flag_values", "flag_meanings", "colormap"}, has)
}

// IsDirection reports whether a variable holds bearings, of which 359 and 1 degrees do not have the mean 180.
func IsDirection(name string, attrs ingestor.Attrs) bool {
	words := strings.ToLower(name + " " + attrs.Text("standard_name") + " " + attrs.Text("long_name"))
	inDegrees := strings.HasPrefix(strings.ToLower(attrs.Text("units")), "deg")
	return inDegrees && (strings.Contains(words, "direction") || strings.Contains(words, "azimuth"))
}
