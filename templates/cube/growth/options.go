package growth

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// union is the value of grid_bounds that crops nothing.
const union = "union"

// Options let dimensions other than time grow. A cube keeps them.
type Options struct {
	GridBounds string   `json:"grid_bounds,omitempty" option:"grid_bounds" help:"Places files that cover parts of one grid: union, or XMIN,YMIN,XMAX,YMAX in the grid's own units, which makes room ahead and crops."`
	GrowDims   []string `json:"grow_dims,omitempty" option:"grow_dims" help:"Dimensions of whose coordinate each file may have only some values, such as levels or stations."`
	Pad        []string `json:"pad,omitempty" option:"pad" help:"Dimensions with no coordinate that may differ in length. Shorter files are padded with missing values."`
}

// CheckGrowth refuses malformed options.
func (o Options) CheckGrowth() error {
	_, _, err := o.Windows()
	return err
}

// AddedTo returns a cube's options once a run has given these.
func (o Options) AddedTo(stored Options) Options {
	both := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return Options{
		GridBounds: cmp.Or(o.GridBounds, stored.GridBounds),
		GrowDims:   both(o.GrowDims, stored.GrowDims),
		Pad:        both(o.Pad, stored.Pad),
	}
}

// Equal reports whether two cubes' options are the same.
func (o Options) Equal(other Options) bool {
	return o.GridBounds == other.GridBounds && slices.Equal(o.GrowDims, other.GrowDims) && slices.Equal(o.Pad, other.Pad)
}

// Window is the range of a lattice that a cube has.
type Window struct{ Min, Max float64 }

// Windows returns the ranges of grid_bounds. They are nil if it states none.
func (o Options) Windows() (x, y *Window, err error) {
	if o.GridBounds == "" || strings.EqualFold(o.GridBounds, union) {
		return nil, nil, nil
	}
	malformed := fmt.Errorf("grid_bounds=%s: want union, or four numbers XMIN,YMIN,XMAX,YMAX with the lower ones first",
		o.GridBounds)
	var bounds []float64
	for field := range strings.FieldsFuncSeq(o.GridBounds, func(r rune) bool { return strings.ContainsRune(", ;[]()", r) }) {
		bound, err := strconv.ParseFloat(field, 64)
		if err != nil || math.IsNaN(bound) || math.IsInf(bound, 0) {
			return nil, nil, malformed
		}
		bounds = append(bounds, bound)
	}
	if len(bounds) != 4 || bounds[0] > bounds[2] || bounds[1] > bounds[3] {
		return nil, nil, malformed
	}
	return &Window{bounds[0], bounds[2]}, &Window{bounds[1], bounds[3]}, nil
}
