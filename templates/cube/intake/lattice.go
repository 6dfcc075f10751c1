package intake

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/templates/cube/growth"
)

// withBounds checks labels that their product calls a lattice, and takes their room for its bounds.
func withBounds(labels *growth.Labels) error {
	if room := labels.Room; len(room) == 2 {
		labels.Window, labels.Room = &growth.Window{Min: room[0].Number, Max: room[1].Number}, nil
		labels.Regridded = true
	}
	if len(labels.Room) > 0 || !growth.IsEvenlySpaced(labels.List, labels.Single) {
		return fmt.Errorf("a lattice must be evenly spaced, and %s its two bounds", ingestor.AttrRoom)
	}
	return nil
}

// onLattice is nil for uneven values, such as Gaussian latitudes, which must then be the same in all items.
func (cube *Cube) onLattice(labels *growth.Labels, kind geo.Kind) (*growth.Labels, error) {
	x, y, err := cube.Growth.Windows()
	labels.Order, labels.Window = growth.Lattice, y
	if kind.Eastward() {
		labels.Window = x
	}
	switch {
	case err != nil:
		return nil, err
	case kind == geo.Longitude && wrapsInto(labels.List, x):
		return nil, fmt.Errorf("some of its longitudes lie within --grid-bounds only if 360 is added or taken away; "+
			"give the bounds in the files' own longitudes, or crop with --transform subset "+
			`--subset.ranges '%s=[%g,%g]' in their place`, path.Base(labels.Path), x.Min, x.Max)
	case growth.IsEvenlySpaced(labels.List, labels.Single):
		return labels, nil
	case labels.Window != nil:
		return nil, errors.New("it is not evenly spaced, so --grid-bounds cannot crop it; use --grid-bounds union")
	}
	return nil, nil
}

// wrapsInto reports whether a window would cut off a longitude for which it has room under another number.
func wrapsInto(longitudes []growth.Label, window *growth.Window) bool {
	const turn = 360
	if window == nil || len(longitudes) == 0 {
		return false
	}
	first, last := longitudes[0].Number, longitudes[len(longitudes)-1].Number
	isWanted := func(value float64) bool {
		return window.Min < value && value < window.Max && (value < min(first, last) || value > max(first, last))
	}
	return slices.ContainsFunc(longitudes, func(label growth.Label) bool {
		isCut := label.Number < window.Min || label.Number > window.Max
		return isCut && (isWanted(label.Number-turn) || isWanted(label.Number+turn))
	})
}

func (h *Header) liesOnLattice(v *Variable) bool {
	for d, dim := range v.Dims {
		if labels := h.LabelsAlong(v.Path, dim, v.Shape[d]); labels != nil && labels.Order == growth.Lattice {
			return true
		}
	}
	return false
}
