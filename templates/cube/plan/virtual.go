package plan

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
)

// refers reports whether an array has, or is to have, references to its sources' chunks.
func (p *planner) refers(s *spec) bool {
	if stored := p.base.Array(s.path); stored != nil {
		return stored.Refers
	}
	return s.sample != nil && s.sample.Layout != nil
}

// checkReferredForm refuses a variable that an array of references could only hold by becoming a copy.
func (p *planner) checkReferredForm(s *spec, v *intake.Variable) error {
	if joined, _ := s.joined.Join(v.Form); joined == s.joined || !p.refers(s) {
		return nil
	}
	return fmt.Errorf("%s has another type, packing or fill value than the cube's array, which refers to the bytes "+
		"of other files and so cannot be widened; "+
		"ingest it into another target, or all files into one without --virtual", v.Path)
}

// referredLayout is how a new array of references lies in its files.
type referredLayout struct {
	*ingestor.Layout
	// chunks are the array's own.
	chunks []int
}

// referredLayoutOf returns the layout that most items have for a new array, or nil if none suits it.
func (r *realizer) referredLayoutOf(s *spec) *referredLayout {
	if !r.final.Options.IsVirtual() || s.sample == nil || r.base.Array(s.path) != nil {
		return nil
	}
	var layouts []*referredLayout
	var counts []int
	var own supply
	for i, e := range r.entries {
		if i == 0 || e.fit != r.entries[i-1].fit {
			own, _ = e.supplyOf(s.path)
		}
		if own.Variable == nil || own.Layout == nil || own.Form != s.joined {
			continue
		}
		at := slices.IndexFunc(layouts, func(known *referredLayout) bool { return known.Equal(own.Layout) })
		if at >= 0 {
			counts[at]++
		} else if chunks := s.referredChunks(own); chunks != nil {
			layouts, counts = append(layouts, &referredLayout{own.Layout, chunks}), append(counts, 1)
		}
	}
	if len(layouts) == 0 {
		return nil
	}
	return layouts[slices.Index(counts, slices.Max(counts))]
}

// referredChunks returns the array's chunks, if it is to refer to those of a supply.
func (s *spec) referredChunks(own supply) []int {
	source := chunking.ReferredChunks(own.Layout, own.Shape, own.Along, own.Form.Type.Size())
	if source == nil {
		return nil
	}
	chunks := make([]int, len(own.mapping))
	for d, dim := range own.mapping {
		chunks[d] = 1
		if dim.Source >= 0 {
			chunks[d] = source[dim.Source]
		}
	}
	steps := 1
	if own.Along != model.Static {
		steps = source[own.Along]
	}
	return model.WithTime(chunks, s.along, steps)
}

// referring gives a new array the codecs of its files, if it refers to them.
func (r *realizer) referring(a *model.Array, s *spec) *model.Array {
	layout := r.referredLayoutOf(s)
	if layout == nil {
		return a
	}
	description := *a.Zarr
	description.Codecs = zarr.CodecsOf(layout.Layout, description.Type)
	a = a.WithZarr(&description)
	a.Refers = true
	return a
}

// checkVirtual refuses a plan that would turn a virtual cube into a copy.
func (p *planner) checkVirtual(final *model.Cube) error {
	if !final.Options.IsVirtual() {
		return nil
	}
	if p.Combine.Combines() {
		return errors.New("--virtual copies no values, so it cannot combine them; leave out one of the two")
	}
	refersAtAll := false
	for _, a := range final.Arrays {
		refersAtAll = refersAtAll || a.Refers
		if a.Refers && a.Form() != p.specs[a.Path].joined {
			return fmt.Errorf("%s would have gaps, but has no fill value to show them, and as it refers to "+
				"its files' bytes it cannot be widened; ingest the missing files in the same run, or make a new cube with "+
				"--fill-values %s=VALUE", a.Path, path.Base(a.Path))
		}
	}
	if !refersAtAll && len(p.entries) > 0 {
		return p.entries[0].refuse("%w", errNothingToReferTo)
	}
	return nil
}

var errNothingToReferTo = errors.New("--virtual finds no variable in it to refer to. That takes gridded numbers " +
	"that no option changes, in NetCDF or HDF5 with no filter but deflate, zstd, Blosc, shuffle and Fletcher-32, or in " +
	"a TIFF with separate bands, no predictor, and deflate, zstd or no compression; leave out --virtual to copy the values")

// checkRolled refuses the new version of a file that lacks steps to which the cube refers, since their values are lost.
func (p *planner) checkRolled(e *entry) error {
	if !p.Cube.Options.IsVirtual() || e.unchanged || p.Force {
		return nil
	}
	held, err := p.Records.Held(e.Item.URI)
	if err != nil {
		return err
	}
	for axis := range p.Cube.Axes {
		for _, time := range held.On(axis) {
			if !e.hasTime(axis, time) {
				return e.refuse("it has changed, and no longer has %s, to which the cube refers; "+
					"put the old file back, or give that step up with --force-reingest",
					p.axes[axis].Calendar.Format(time))
			}
		}
	}
	return nil
}
