package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/templates/cube/intake"
)

const anotherTarget = "ingest it into another target"

// otherLength is a dimension whose length in an item is not that in the cube.
type otherLength struct {
	what, dim  string
	item, cube int
}

func (o otherLength) Error() string {
	return fmt.Sprintf("%s differs from the cube (%d values, cube has %d)", o.what, o.item, o.cube)
}

// refuseMisfit blames an item, and adds the way out if one of its dimensions is the cause.
func (p *planner) refuseMisfit(e *entry, err error) error {
	if misfit, found := errors.AsType[otherLength](err); found {
		return e.refuse("%w; %s", err, p.adviseOnDimension(e, misfit.dim))
	}
	return e.refuse("%w", err)
}

// adviseOnDimension names the option that lets items differ along a dimension.
func (p *planner) adviseOnDimension(e *entry, dim string) string {
	var coordinate *intake.Variable
	for _, v := range e.Variables {
		if len(v.Dims) == 1 && v.Dims[0] == dim && v.Name() == dim {
			coordinate = v
		}
	}
	growing := "to keep the values of all files, add --grow-dims " + dim + ", or else " + anotherTarget
	switch {
	case p.Direct:
		return anotherTarget
	case coordinate == nil && p.hasIdentifier(e, dim):
		return growing
	case coordinate == nil:
		return "to pad the shorter files with missing values, add --pad " + dim + ", or else " + anotherTarget
	}
	if p.kindOf(e, coordinate) == geo.Other {
		return growing
	}
	if p.Growth.GridBounds != "" {
		return "its values are not evenly spaced, so add --grow-dims " + dim +
			" if the files are parts of one grid, or else " + anotherTarget
	}
	return "if the files are parts of one grid, add --grid-bounds union, " +
		"or resample them into a new cube with --grid-crs or --grid-resolution, or else " + anotherTarget
}

// kindOf returns the horizontal direction that one of an item's variables measures.
func (p *planner) kindOf(e *entry, v *intake.Variable) geo.Kind {
	attrs, _, _ := p.Items.Attrs(e.Header, v) // without them the name decides
	return geo.KindOf(&ingestor.Variable{Name: v.Name(), Type: v.Form.Type, Dims: v.Dims, Shape: v.Shape, Attrs: attrs})
}

// hasIdentifier reports whether one of an item's variables names the stations along a dimension.
func (p *planner) hasIdentifier(e *entry, dim string) bool {
	return slices.ContainsFunc(e.Variables, func(v *intake.Variable) bool {
		if !slices.Equal(v.Dims, []string{dim}) || v.Along >= 0 {
			return false
		}
		attrs, _, _ := p.Items.Attrs(e.Header, v) // without them the advice is only less exact
		return intake.IsIdentifier(attrs)
	})
}

func (p *planner) adviseOnCoordinate(e *entry, v *intake.Variable) string {
	switch {
	case v.Form.IsTime():
		return "it is a second time axis, so give its variables a cube of their own, with --variables and --time-dim"
	case len(v.Dims) == 0:
		return anotherTarget + ", make it a dimension of a new cube with --grow-dims " + v.Name() +
			", or leave it out with --drop-variables " + cmp.Or(v.Scalar, v.Path)
	case len(v.Dims) == 1 && (v.Dims[0] == v.Name() || p.hasIdentifier(e, v.Dims[0])):
		return p.adviseOnDimension(e, v.Dims[0])
	case !p.Direct && slices.Contains([]geo.Kind{geo.Longitude, geo.Latitude}, p.kindOf(e, v)):
		return "if the files are swaths, resample them into a new cube with --grid-resolution DEGREES, " +
			"or else " + anotherTarget
	}
	return anotherTarget
}
