package meaning

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/view"
)

var (
	// incidental attributes of a grid mapping say nothing of its projection.
	incidental = []string{
		"long_name", "comment", "description", "history", "units", "coordinates", "GeoTransform",
		"_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned", "actual_range",
	}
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
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(item)), zeroByDefault) {
		own, theirs := parameter(item, name), parameter(cube, name)
		switch {
		case slices.Contains(incidental, name) || own == nil:
		case theirs == nil:
			joined[name] = own
		case !sameParameter(own, theirs):
			return nil, fmt.Errorf("the grid mapping %s differs from the cube (%s is %.80v, cube has %.80v); ingest it into another target",
				path, name, fmt.Sprint(own), fmt.Sprint(theirs))
		}
	}
	return joined, nil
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
	return both.Text("own") == both.Text("theirs") && slices.EqualFunc(cf.Numbers(both, "own"), cf.Numbers(both, "theirs"), near)
}
