package cf

import (
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// regridOptions are those of which any one asks for regridding.
var regridOptions = []string{"grid_crs", "grid_resolution", "grid_like", "resampling"}

func (t *selectionTree) keepsATime() bool {
	return slices.ContainsFunc(t.paths, func(p string) bool { return t.kept[p] && IsTime(t.variables[p]) })
}

// keepPixelTimes keeps the times of a swath's pixels or scan lines. They date a swath that has no other time.
// They also decide the bin of each pixel, so without them an orbit across midnight would count for one day.
func (s *Selection) keepPixelTimes(tree *selectionTree, top string) {
	var swathDims []string
	for p := range tree.kept {
		if v := tree.variables[p]; isLatitudeOfPixels(v) {
			swathDims = append(swathDims, v.Dims...)
		}
	}
	isOfSwath := func(dim string) bool { return slices.Contains(swathDims, dim) }
	for _, p := range tree.paths {
		v := tree.variables[p]
		isInReach := isBelow(p, top) || isBelow(top, path.Dir(p))
		// GHRSST's sst_dtime counts from the time of the file.
		countsTime := IsTime(v) || strings.HasSuffix(v.Name, "dtime")
		if isInReach && countsTime && slices.ContainsFunc(v.Dims, isOfSwath) && !matchesAny(s.DropVariables, p) {
			tree.keep(p)
			tree.inputOnly[p] = false
		}
	}
}

// isLatitudeOfPixels tells the latitudes of a swath from the axis of a grid.
func isLatitudeOfPixels(v *ingestor.Variable) bool {
	isAxis := slices.Equal(v.Dims, []string{v.Name})
	units := strings.ToLower(v.Attrs.Text("units"))
	isNorth := strings.HasPrefix(units, "degree") && strings.Contains(units, "n")
	isNamed := strings.EqualFold(v.Name, "lat") || strings.EqualFold(v.Name, "latitude")
	return !isAxis && (isNorth || isNamed || v.Attrs.Text("standard_name") == "latitude")
}
