package flatten

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// DimsError says that a dataset leaves open what a row is.
type DimsError struct {
	// Choices are values of row_dims. The first is the one that most variables lie along.
	Choices []string
}

func (e *DimsError) Error() string {
	return "its variables lie along different dimensions; say what a row is with --row-dims " +
		strings.Join(e.Choices, " or --row-dims ")
}

// chooseDims returns the dimensions of the rows.
func (o Options) chooseDims(dataset *ingestor.Dataset, variables []*ingestor.Variable) ([]string, error) {
	isStacked := cf.IsStacked(dataset)
	if len(o.RowDims) > 0 {
		if isStacked && !slices.Contains(o.RowDims, cf.GroupDim) {
			return slices.Concat([]string{cf.GroupDim}, o.RowDims), nil
		}
		return o.RowDims, nil
	}
	variables = withoutInstances(variables)
	choices := choicesOf(variables)
	switch len(choices) {
	case 0:
		return nil, errors.New("it has no variables")
	case 1:
		return choices[0], nil
	}
	if isStacked || cf.HoldsObservations(dataset) {
		if dims, found := observationDims(variables, cf.FeatureType(dataset) == cf.PointFeature); found {
			return dims, nil
		}
	}
	return nil, offer(variables, choices)
}

// offer adds the most common dimensions to the choices, and puts them first.
func offer(variables []*ingestor.Variable, choices [][]string) *DimsError {
	counts, commonest := map[string]int{}, ""
	for _, v := range variables {
		if len(v.Dims) == 0 || slices.Equal(v.Dims, []string{cf.GroupDim}) {
			continue
		}
		dims := strings.Join(v.Dims, ",")
		if counts[dims]++; counts[dims] > counts[commonest] {
			commonest = dims
		}
	}
	offers := []string{commonest}
	for _, choice := range choices {
		if dims := strings.Join(choice, ","); dims != commonest {
			offers = append(offers, dims)
		}
	}
	return &DimsError{offers}
}

// choicesOf returns the dimensions of those variables, bounds aside, whose dimensions no other has all of.
func choicesOf(variables []*ingestor.Variable) (choices [][]string) {
	for _, v := range withoutBounds(variables) {
		if slices.ContainsFunc(choices, func(choice []string) bool { return within(v.Dims, choice) }) {
			continue
		}
		choices = slices.DeleteFunc(choices, func(choice []string) bool { return within(choice, v.Dims) })
		choices = append(choices, v.Dims)
	}
	return choices
}

func withoutBounds(variables []*ingestor.Variable) []*ingestor.Variable {
	bounds := map[string]bool{}
	for _, v := range variables {
		bounds[v.Attrs.Text("bounds")] = true
	}
	isBounds := func(v *ingestor.Variable) bool { return bounds[path.Base(v.Name)] }
	return slices.DeleteFunc(slices.Clone(variables), isBounds)
}
