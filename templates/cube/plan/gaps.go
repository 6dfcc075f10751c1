package plan

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// provideForGaps gives each array its last form. One that has gained a gap which it cannot
// show is widened, or gets stand-ins where no form shows one. It returns those that some item lacks,
// of all arrays if the draft listsLacking.
func (d *draft) provideForGaps(after *model.Cube, changed []model.StepRange, items Reader, stored model.Values) []string {
	var lacking []string
	for _, a := range after.Arrays {
		gap, lacked := d.gaps(a, after, changed)
		switch {
		case !gap || a.StandIn:
		case hasNoMissingDate(a, after):
			a = a.Widened(after.Options).WithStandIn()
		case a.ShowsGaps():
		case a.Timed() && a.Form().MayRound() && d.wouldRound(a.Path, items, stored):
			a = a.WithStandIn()
		default:
			a = a.Widened(after.Options)
		}
		if old := d.before.Array(a.Path); old != nil && !a.KeepsObjectsOf(old) && !after.Options.Snapshots {
			a = a.Succeeding(old)
		}
		after.SetArray(a)
		if lacked {
			lacking = append(lacking, a.Path)
		}
	}
	return lacking
}

// integersOf lists the data that is stored as plain integers.
func integersOf(cube *model.Cube) (paths []string) {
	for _, a := range cube.Arrays {
		if form := a.Form(); a.Role == intake.Data && !form.Type.IsFloat() && !form.IsTime() && !form.IsPacked() {
			paths = append(paths, a.Path)
		}
	}
	return paths
}

// gaps reports whether an array lacks values where it changed, and whether it has none at a step that holds others.
func (d *draft) gaps(a *model.Array, after *model.Cube, changed []model.StepRange) (gap, lacked bool) {
	switch old := d.stored(a.Path); {
	case a.Role.IsDerived() || a.Foreign:
		return false, false
	case !d.listsLacking && a.ShowsGaps() && !hasNoMissingDate(a, after):
		return false, false
	case !a.Timed():
		return model.Volume(a.StoredBoxes()) < a.WholeStep().Len(), false
	case old != nil && old.Timed() && !a.Outgrows(old) && hasNoMissingDate(a, d.before) == hasNoMissingDate(a, after):
		return gapsAmong(a, after.Timelines[a.Axis], changed[a.Axis])
	}
	return gapsAmong(a, after.Timelines[a.Axis], after.Timelines[a.Axis].Whole())
}

func gapsAmong(a *model.Array, line model.Timeline, steps model.StepRange) (gap, lacked bool) {
	whole := a.WholeStep().Len()
	sameFootprint := func(x, y *model.Holder) bool { return x.Footprint == y.Footprint }
	var previous []*model.Holder
	for step := range line.Distinct(steps) {
		holders := step.Holders()
		if previous != nil && slices.EqualFunc(holders, previous, sameFootprint) {
			continue
		}
		previous = holders
		held := model.PartsOf(holders, a.Path)
		gap = gap || model.Volume(held) < whole
		if whole > 0 && len(held) == 0 && len(holders) > 0 {
			return true, true
		}
	}
	return gap, false
}

// hasNoMissingDate reports whether xarray reads an array of times with cftime, which
// takes a missing one for the epoch or fails on it.
func hasNoMissingDate(a *model.Array, cube *model.Cube) bool {
	if !a.Timed() || !a.Form().IsTime() {
		return false
	}
	beyondNumPy := func(t cf.Time) bool { return !view.FitsNumPy(t) }
	return !a.Form().HasNaT() || slices.ContainsFunc(cube.Timeline(a.Axis).Ends(), beyondNumPy)
}

// wouldRound looks for an integer that float64 cannot hold, in the cube and in the first
// and last entry. One that lies elsewhere is refused when it is written.
func (d *draft) wouldRound(path string, items Reader, stored model.Values) bool {
	var variables []view.View
	if old := d.stored(path); old != nil {
		variables = append(variables, old.View(stored, model.Static, 0))
	}
	var having []*entry
	for _, e := range d.entries {
		if e.footprint.Has(path) {
			having = append(having, e)
		}
	}
	for i, e := range having {
		if s, found := e.supplyOf(path); found && (i == 0 || i == len(having)-1) {
			variables = append(variables, e.once(s, items))
		}
	}
	return slices.ContainsFunc(variables, view.View.Rounds)
}

// checkLacking refuses an array that some items lack, if it cannot show that.
func (p *planner) checkLacking(final *model.Cube, lacking []string) error {
	for _, path := range lacking {
		a := final.Array(path)
		if !a.StandIn {
			continue
		}
		cause := "its integers have no _FillValue, and too many digits to become float64"
		if a.Form().IsTime() {
			cause = "xarray has no missing date in this calendar or at these years"
		}
		refusal := fmt.Errorf("%s is in some items and not in others, and cannot have gaps: %s; leave it out with "+
			"--drop-variables %[1]s, which for a cube that has it means a copy with `firecube ingest zarr`; "+
			"give that option both for the copy and for later runs on it", path, cause)
		usual := p.base.Array(path) != nil || len(p.base.Arrays) == 0 && p.entries[0].footprint.Has(path)
		for _, e := range p.entries {
			if e.footprint.Has(path) != usual {
				return e.refuse("%w", refusal)
			}
		}
		return refusal
	}
	return nil
}

// checkForeignGaps refuses to grow an array of another tool whose new steps would read as values.
func (p *planner) checkForeignGaps(final *model.Cube) error {
	for _, a := range final.Arrays {
		if !a.Foreign || !a.Timed() || a.ShowsGaps() || final.Lengths[a.Axis] == p.Cube.Timeline(a.Axis).Len() {
			continue
		}
		return fmt.Errorf("another tool added the array %s, which has no missing value, so at new steps it would show "+
			"values that nobody wrote; move its folder out of the cube, or write it again as floats with NaN for its fill value",
			a.Path)
	}
	return nil
}
