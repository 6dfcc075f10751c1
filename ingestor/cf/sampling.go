package cf

import (
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// PointFeature is the feature type of observations that belong to no station, profile or trajectory.
const PointFeature = "point"

// featureTypes are those of CF's table 9.1, whose letter case does not matter.
var featureTypes = []string{
	PointFeature, "timeseries", "trajectory", "profile", "timeseriesprofile", "trajectoryprofile",
}

// FeatureType returns a group's feature type in lower case, or "" if it states none of CF's.
func FeatureType(group *ingestor.Dataset) string {
	stated := strings.ToLower(strings.TrimSpace(group.Attrs.Text("featureType")))
	if !slices.Contains(featureTypes, stated) {
		return ""
	}
	return stated
}

// NamesFeatures reports whether a variable holds the names of stations, profiles or trajectories (CF 9.5).
func NamesFeatures(v *ingestor.Variable) bool {
	return slices.Contains([]string{"timeseries_id", "profile_id", "trajectory_id"}, v.Attrs.Text("cf_role"))
}

// CoordinatesOf returns the names of a variable's dimensions, and those in its attribute coordinates.
func CoordinatesOf(v *ingestor.Variable) []string {
	return slices.Concat(v.Dims, strings.Fields(v.Attrs.Text("coordinates")))
}

// HoldsObservations reports whether a dataset is a discrete sampling geometry (CF chapter 9).
func HoldsObservations(root *ingestor.Dataset) bool {
	for _, group := range root.Walk("/") {
		isRagged := len(RaggedOf(group.Variables)) > 0
		if isRagged || FeatureType(group) != "" || slices.ContainsFunc(group.Variables, NamesFeatures) {
			return true
		}
	}
	return false
}

// keepFeatures marks what ties the kept observations to their stations, and the stations' names.
// No attribute of an observation has to refer to these.
func (t *selectionTree) keepFeatures(top string) {
	for count := -1; count != len(t.kept); {
		count = len(t.kept)
		for _, p := range t.paths {
			if v := t.variables[p]; isInReach(p, top) && t.describesKept(v) {
				t.keep(p)
			}
		}
	}
}

func (t *selectionTree) describesKept(v *ingestor.Variable) bool {
	for _, ragged := range RaggedOf([]*ingestor.Variable{v}) {
		if t.keptDims[ragged.Samples] {
			t.keptDims[ragged.Instances] = true
			return true
		}
	}
	isAlongKept := !slices.ContainsFunc(v.Dims, func(dim string) bool { return !t.keptDims[dim] })
	return isAlongKept && NamesFeatures(v) || v.Attrs[AttrInUse] != nil
}
