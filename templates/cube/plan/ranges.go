package plan

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// settleRanges sees to the values outside a valid range that the final cube cannot state, which
// would pass for measurements. It returns the arrays whose stored values are to be masked.
func (p *planner) settleRanges(final *model.Cube) (masked map[string]bool, err error) {
	if p.ValidRange == cf.IgnoreRange {
		return nil, nil
	}
	masked, unbounded := map[string]bool{}, map[string]bool{}
	for _, a := range final.Arrays {
		if a.Role != intake.Data || a.Foreign || a.HasRange() {
			continue
		}
		unbounded[a.Path] = true
		old := p.base.Array(a.Path)
		if old == nil || !old.HasRange() || !p.outlivesRun(a.Path) {
			continue
		}
		needsMask, err := p.needsMask(old)
		if err != nil {
			return nil, err
		}
		if needsMask {
			masked[a.Path] = true
			a = a.Widened(final.Options)
			if !final.Options.Snapshots {
				a = a.Succeeding(old)
			}
			final.SetArray(a)
		}
	}
	if p.ValidRange == cf.MaskRange { // items are masked as they are read
		return masked, nil
	}
	return nil, p.refuseInvalidItems(unbounded)
}

// needsMask reports whether a stored array has values outside the range that it is about to lose.
// It refuses them unless this run has asked for a mask, and the mask would leave some values.
func (p *planner) needsMask(old *model.Array) (bool, error) {
	stored := *p.Stored.Variable(old)
	stored.Attrs, stored.Shape = old.Attrs(), p.Cube.Shaped(old).Shape
	invalid, err := view.CountInvalid(&stored)
	if err != nil || invalid == 0 {
		return false, err
	}
	hasValid, err := view.HasValid(&stored)
	switch {
	case err != nil:
		return false, err
	case !hasValid:
		return false, fmt.Errorf("every value of the cube's %s is outside its valid range, "+
			"so that range is probably wrong, and the cube cannot state it for all its steps; "+
			"use --valid-range ignore to keep the values, "+
			"or, if they are all codes, erase them with --force-reingest --valid-range mask on all files", old.Path)
	case !p.MasksStored:
		return false, invalidError("the cube's "+old.Path, invalid)
	}
	return true, nil
}

// refuseInvalidItems looks for values outside the items' own ranges, in the arrays that state none.
func (p *planner) refuseInvalidItems(unbounded map[string]bool) error {
	needsLook := func(s supply) bool { return s.Bounded && unbounded[s.array] }
	entries := slices.DeleteFunc(slices.Clone(p.entries), func(e *entry) bool {
		return !slices.ContainsFunc(e.supplies, needsLook)
	})
	if len(entries) == 0 {
		return nil
	}
	refusals := make([]error, len(entries))
	err := p.Parallel(len(entries), func(_, i int) error {
		for _, s := range entries[i].supplies {
			if needsLook(s) && refusals[i] == nil {
				refusals[i] = p.refuseInvalid(entries[i], s)
			}
		}
		return nil
	})
	refusals = slices.DeleteFunc(refusals, func(refusal error) bool { return refusal == nil })
	if err != nil || len(refusals) == 0 {
		return err
	}
	// All are left out at once, so that the others are read only once more.
	last := len(refusals) - 1
	for _, refusal := range refusals[:last] {
		if err := p.skip(refusal); err != nil {
			return err
		}
	}
	return refusals[last]
}

func (p *planner) refuseInvalid(e *entry, s supply) (err error) {
	var attrs ingestor.Attrs
	s.Variable = p.sourceVariable(s.Variable)
	if attrs, _, err = p.Items.Attrs(e.Header, s.Variable); err != nil {
		return err
	}
	values := p.Items.Values(e.Header, s.Variable, false)
	values.Attrs = attrs
	invalid, err := view.CountInvalid(values)
	if err != nil || invalid == 0 {
		return err
	}
	return e.refuse("%w", invalidError(s.Path, invalid))
}

func invalidError(what string, invalid int) error {
	return fmt.Errorf("%s has values outside its valid range (%d of them), "+
		"and the cube cannot state that range for all its steps; "+
		"add --valid-range ignore to keep them, or --valid-range mask to erase them if they are codes", what, invalid)
}
