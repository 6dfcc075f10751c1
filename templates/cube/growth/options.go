package growth

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor/geo"
)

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
	b, err := geo.ParseBounds(o.GridBounds)
	if err != nil {
		return nil, nil, fmt.Errorf("grid_bounds=%s: %w", o.GridBounds, err)
	}
	if b == nil {
		return nil, nil, nil
	}
	return &Window{b.XMin, b.XMax}, &Window{b.YMin, b.YMax}, nil
}
