package intake

import (
	"fmt"
	"maps"
	"math"
	"path"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/view"
)

// Cube is what a run knows of its cube when it reads items.
type Cube struct {
	ValidRange cf.RangeChoice
	Growth     growth.Options
	// Virtual says that the cube refers to its items' chunks.
	Virtual bool
	// Arrays are those stored, by path. Items are described so that these can stay as they are.
	Arrays map[string]*zarr.Array
}

// change returns a variable as the cube is to see it. It holds on to no open item.
type change func(*ingestor.Variable) *ingestor.Variable

// amendment is a change that took values to decide on. A header keeps it for when the item is opened again.
type amendment struct {
	index  int
	shape  []int
	change change
}

func (c *contents) apply(h *Header, index int, amended change) {
	v := &c.variables[index]
	h.amendments = append(h.amendments, amendment{index, v.Shape, amended})
	v.Variable = amended(v.Variable)
}

// amendAgain reports false if the item is no longer one that its amendments fit.
func (c *contents) amendAgain(h *Header) bool {
	for _, a := range h.amendments {
		if a.index >= len(c.variables) || !slices.Equal(c.variables[a.index].Shape, a.shape) {
			return false
		}
		c.variables[a.index].Variable = a.change(c.variables[a.index].Variable)
	}
	return true
}

// amend changes the variables that could not be stored as they are. It corrects their roles.
func (r *Reader) amend(c *contents, h *Header, scopes []*scope, roles []Role) error {
	for g, group := range c.groups {
		if err := r.mergeVersions(c, h, group, scopes[g], roles); err != nil {
			return err
		}
		for i := group.first; i < group.first+len(group.Variables); i++ {
			if roles[i] == TimeBounds || scopes[g] != nil && scopes[g].variable == i {
				continue // they are worked out from the axis's times
			}
			if err := r.amendVariable(c, h, i, roles[i]); err != nil {
				return fmt.Errorf("%s: %w", c.variables[i].path, err)
			}
			if len(h.Axes) == 0 { // a cube with an axis respells its arrays itself
				c.apply(h, i, openable)
			}
		}
	}
	return nil
}

func (r *Reader) amendVariable(c *contents, h *Header, i int, role Role) error {
	v := &c.variables[i]
	if r.Cube != nil {
		if err := r.Cube.followStored(c, h, i); err != nil {
			return err
		}
		if r.Cube.Virtual && role == Data {
			r.Cube.keepUnwritten(c, h, i)
		}
		if r.Cube.ValidRange == cf.MaskRange && !role.IsGrid() {
			invalid, err := view.CountInvalid(v.Variable)
			if err != nil {
				return err
			}
			if invalid > 0 {
				cf.ReportMasked(r.Job.Context, v.path, invalid)
				c.apply(h, i, cf.MaskInvalid)
			}
		}
	}
	if !cf.IsTime(v.Variable) && v.Attrs["scale_factor"] == nil && v.Attrs["add_offset"] == nil {
		return nil
	}
	switch form := view.FormOf(v.Type, v.Attrs); {
	case form.IsVoid() && c.placed == nil: // JSON has no NaN that xarray would take for a scale
		c.apply(h, i, widened)
	case form.IsTime():
		return c.amendTimes(h, i)
	}
	return nil
}

// followStored describes a variable as its stored array is described, where that means the same.
func (cube *Cube) followStored(c *contents, h *Header, i int) error {
	v := &c.variables[i]
	stored := cube.Arrays[v.path]
	if stored == nil || stored.Type != v.Type {
		return nil
	}
	if _, differs := cf.WithPackingOf(ingestor.Attrs(stored.Attrs), v.Attrs); differs {
		c.apply(h, i, func(v *ingestor.Variable) *ingestor.Variable {
			attrs, _ := cf.WithPackingOf(ingestor.Attrs(stored.Attrs), v.Attrs)
			return withAttrs(v, attrs)
		})
	}
	// Earlier versions stored packed integers without the default fill that NetCDF implies.
	encoding := cf.EncodingOf(v.Type, v.Attrs)
	if v.Type.IsFloat() || !encoding.Packed() || !hasDefaultFill(v.Variable) || stored.Attrs["_FillValue"] != nil {
		return nil
	}
	if view.FormOf(v.Type, withoutFill(v.Variable).Attrs) != view.StoredForm(stored) {
		return nil
	}
	unwritten := false
	_, err := view.ScanNumbers(v.Variable, ingestor.Whole(v.Shape), encoding, func(values []float64) bool {
		unwritten = slices.ContainsFunc(values, math.IsNaN)
		return !unwritten
	})
	if unwritten {
		return fmt.Errorf("it has missing values, and the cube's array has no _FillValue to show them; "+
			"go on in a copy that has one, made with `firecube ingest zarr -i CUBE -t COPY "+
			"--transform attributes --attributes.variables '%s=_FillValue=%v'`",
			path.Base(v.path), cf.DefaultFill(v.Type))
	}
	c.apply(h, i, withoutFill)
	return err
}

// renameScalars frees the name of a dimension from a scalar in its group, beside which xarray opens nothing.
func (cube *Cube) renameScalars(h *Header) {
	for _, scalar := range h.Variables {
		if len(scalar.Dims) > 0 || scalar.Timed || cube.Arrays[scalar.Path] != nil {
			continue
		}
		group, name := path.Split(scalar.Path)
		along := func(v *Variable) bool { return slices.Contains(v.Dims, name) && v.Path == group+v.source }
		if slices.ContainsFunc(h.Variables, along) {
			scalar.Path += "_in_source"
		}
	}
}

// hasDefaultFill reports whether the only marker of missing values is NetCDF's default fill.
func hasDefaultFill(v *ingestor.Variable) bool {
	fill := v.Attrs["_FillValue"]
	return v.Attrs["missing_value"] == nil && fill != nil && fill == cf.DefaultFill(v.Type)
}

func withAttrs(v *ingestor.Variable, attrs ingestor.Attrs) *ingestor.Variable {
	changed := *v
	changed.Attrs = attrs
	return &changed
}

func withoutFill(v *ingestor.Variable) *ingestor.Variable {
	attrs := maps.Clone(v.Attrs)
	delete(attrs, "_FillValue")
	return withAttrs(v, attrs)
}

// respelled returns a variable with its packing and markers as every reader takes them.
func respelled(v *ingestor.Variable) *ingestor.Variable {
	return withAttrs(v, cf.WithDecimalPacking(cf.Respell(v.Type, v.Attrs)))
}

// widened returns a variable of numbers or times in its wide form.
func widened(v *ingestor.Variable) *ingestor.Variable {
	from := view.FormOf(v.Type, v.Attrs)
	wide := withAttrs(v, from.Wide().Attrs(v.Type, v.Attrs))
	wide.Type = from.Wide().Type
	converted := view.Of(v, from)
	converted.To = from.Wide()
	wide.Data = ingestor.ReaderFunc(converted.Read)
	return wide
}
