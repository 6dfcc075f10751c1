package meaning

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/templates/cube/view"
)

var (
	// incidental attributes of a grid mapping say nothing of its projection.
	incidental = slices.Concat(cf.EncodingNames, []string{
		"long_name", "comment", "description", "history", "units", "coordinates", "GeoTransform",
		"actual_range", "implementation",
	})
	// zeroByDefault are the parameters that CF appendix F lets a mapping leave out.
	zeroByDefault = []string{"false_easting", "false_northing", "longitude_of_prime_meridian"}
)

// JoinMappings refuses another projection, which may well have the same coordinates.
// It returns the cube's attributes with the parameters that only the item states.
func JoinMappings(cube, item ingestor.Attrs, path string) (ingestor.Attrs, error) {
	if item == nil {
		return cube, nil
	}
	joined := ingestor.Attrs{}
	maps.Copy(joined, cube)
	sameSystem := isSameSystem(systemText(cube), systemText(item))
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(item)), zeroByDefault) {
		own, theirs := parameter(item, name), parameter(cube, name)
		switch {
		case slices.Contains(incidental, name) || own == nil:
		case sameSystem && spellsSystem(name):
		case theirs == nil:
			joined[name] = own
		case !sameParameter(own, theirs):
			return nil, fmt.Errorf("the grid mapping %s differs from the cube (%s is %.80v, cube has %.80v); "+
				"ingest it into another target", path, name, fmt.Sprint(own), fmt.Sprint(theirs))
		}
	}
	return joined, nil
}

// systemText returns a mapping's well-known text, or else the code that stands in its place.
func systemText(mapping ingestor.Attrs) string {
	return cmp.Or(mapping.Text("crs_wkt"), mapping.Text("spatial_ref"))
}

// isSameSystem reports whether two texts are spellings of one system, as two versions of GDAL write them.
func isSameSystem(a, b string) bool {
	if a == "" || b == "" || a == b {
		return false // the attributes are compared one by one
	}
	hasHeights := strings.Contains(a, "VERT") || strings.Contains(b, "VERT") // Equal knows nothing of their datum
	return !hasHeights && geo.FromWKT(a).Equal(geo.FromWKT(b))
}

// spellsSystem reports whether an attribute is a system's text, or one of the names within it.
func spellsSystem(name string) bool {
	return name == "crs_wkt" || name == "spatial_ref" || name != "grid_mapping_name" && strings.HasSuffix(name, "_name")
}

func parameter(mapping ingestor.Attrs, name string) any {
	if mapping[name] == nil && mapping["grid_mapping_name"] != nil && slices.Contains(zeroByDefault, name) {
		return 0.0
	}
	return mapping[name]
}

func sameParameter(own, theirs any) bool {
	both := ingestor.Attrs{"own": own, "theirs": theirs}
	near := func(x, y float64) bool { return !(math.Abs(x-y) > view.Tolerance([]float64{x})) }
	return both.Text("own") == both.Text("theirs") &&
		slices.EqualFunc(cf.Numbers(both, "own"), cf.Numbers(both, "theirs"), near)
}
