package halving

import (
	"regexp"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// TypeHasNoMean is true of booleans, and of the types that float64 cannot add up or that hold identifiers.
func TypeHasNoMean(kind ingestor.DataType, attrs ingestor.Attrs) bool {
	types := []ingestor.DataType{ingestor.Bool, ingestor.Int64, ingestor.Uint64, ingestor.Float16}
	return slices.Contains(types, kind) || attrs.Text("dtype") == "bool"
}

// hasNoMean is true of classes, and of some types.
func hasNoMean(v *ingestor.Variable) bool {
	if TypeHasNoMean(v.Type, v.Attrs) {
		return true
	}
	return cf.IsFlag(v.Attrs) || strings.Contains(v.Attrs.Text("cell_methods"), cf.ModeOverArea) || isNamedAsClasses(v)
}

// classWord matches Landsat's QA_PIXEL, Sentinel-2's SCL, HLS's Fmask and MODIS's QC_Day, but not "aqua" or "masked".
var classWord = regexp.MustCompile(
	`(?i)(^|[^a-z])(qa|qc|scl)([^a-z]|$)|(mask|flags?|class(es|ification)?|quality|land_?(cover|use))([^a-z]|$)`)

// isNamedAsClasses goes by the name, which is all that a GeoTIFF file gives. A wrong guess does
// no harm, since the commonest value is a real one, while the mean of two classes is a third class.
func isNamedAsClasses(v *ingestor.Variable) bool {
	hasNoUnits := slices.Contains([]string{"", "1", "none"}, strings.ToLower(v.Attrs.Text("units")))
	return hasNoUnits && !cf.EncodingOf(v.Type, v.Attrs).Packed() && classWord.MatchString(v.Name)
}

// isAngle reports whether values wrap around, so that 359 and 1 must not give 180.
func isAngle(v *ingestor.Variable) bool {
	return cf.IsDirection(v.Name, v.Attrs) || geo.KindOf(v) == geo.Longitude
}
