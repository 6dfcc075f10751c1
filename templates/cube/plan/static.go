package plan

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// staticPart is a part of a static array, and where its values are.
type staticPart struct {
	model.Part
	// source has values that are yet to be written. It is nil if the cube has them.
	source *change.Source
	// repeats says that the cube has the source's values too, unless it is damaged.
	repeats bool
	// confirmed says that an item of this run agrees with the cube's.
	confirmed bool
	// unwritten says that the source's values are stored already, or by a part that overlays this one.
	unwritten bool
	// overlays says that the part lies over others.
	overlays bool
}

func (p staticPart) isWritten() bool { return p.source != nil && !p.unwritten }

func (p staticPart) hasDigest(digest uint64) bool { return digest != 0 && digest == p.Digest }

func (p *planner) viewOf(path string, part staticPart) view.View {
	if part.source == nil {
		return p.base.Array(path).View(p.Stored, model.Static, 0)
	}
	return change.Write{Source: part.source}.View(p.Items, model.Static)
}

// digest stands for the values that a supply stores, or is 0 if it reorders them or has only some.
func (s supply) digest() uint64 {
	for d, dim := range s.mapping {
		if d < len(s.Gains) && dim.Source == view.Repeat {
			continue
		}
		inOrder := dim.Source == d-len(s.Gains) && !dim.Reversed && dim.Order == nil
		if !inOrder || s.part.Shape != nil && s.part.Shape[d] != s.Shape[dim.Source] {
			return 0
		}
	}
	return model.DigestOf(s.Variable)
}

// compareStatic checks an item's values of a static array against those known, and takes on what is new.
func (p *planner) compareStatic(e *entry, s *supply, axes []int) error {
	if array := p.specs[s.array]; array.grows && !array.role.IsGrid() {
		return p.layStatic(e, *s, axes)
	}
	unknown, digest := []ingestor.Region{s.part}, s.digest()
	for i, known := range p.specs[s.array].parts {
		if !model.Meet(known.Box, s.part) && !known.Box.Equal(s.part) {
			continue
		}
		unknown = model.Subtract(unknown, known.Box)
		identical := known.hasDigest(digest) && known.Box.Equal(s.part)
		if !identical {
			if same, err := p.sameStatic(e, s, known); err != nil {
				return err
			} else if !same {
				return p.staticDiffers(e, *s, known, axes)
			}
		}
		if known.source != nil || known.confirmed {
			continue
		}
		edited := p.edit(s.array)
		edited.parts = slices.Clone(edited.parts)
		edited.parts[i].confirmed = true
		if identical && p.Force && p.Share == nil {
			edited.parts[i] = staticPart{Part: known.Part, source: e.source(*s), repeats: true}
		}
	}
	for _, box := range unknown {
		if box.Len() > 0 {
			edited := p.edit(s.array)
			added := staticPart{Part: model.Part{Box: box, Digest: digest}, source: e.source(*s)}
			edited.parts = append(edited.parts, added)
		}
	}
	return nil
}

func (p *planner) sameStatic(e *entry, s *supply, known staticPart) (bool, error) {
	role, both := p.specs[s.array].role, known.Box.Intersect(s.part)
	if role == intake.GridMapping || len(e.Axes) == 0 && e.unchanged && !p.Force {
		return true, nil
	}
	own := e.once(*s, p.Items)
	own.Sparse = s.Sparse
	differences, err := view.Differences(own, p.viewOf(s.array, known), both, model.Static, role.IsGrid())
	last := len(s.mapping) - 1
	if err == nil && len(differences) > 0 && role == intake.Bounds && last > 0 && s.Box == nil {
		// Reversing a coordinate often swaps the two bounds of each cell too.
		s.mapping[last].Offset, s.mapping[last].Reversed = s.part.Shape[last]-1, true
		differences, err = view.Differences(e.once(*s, p.Items), p.viewOf(s.array, known), both, model.Static, true)
	}
	return len(differences) == 0, err
}

// staticDiffers replaces a static array, gives it time, or refuses the item.
func (p *planner) staticDiffers(e *entry, s supply, known staticPart, axes []int) error {
	switch {
	case len(e.Axes) == 0 && p.OnOverlap == contract.OverlapKeep:
		return nil
	case len(e.Axes) == 0 && p.specs[s.array].role.IsGrid() && !p.isOnlyItem(e.Header):
		return p.refuseCoordinate(e, s)
	case len(e.Axes) == 0 && !p.Force && p.OnOverlap != contract.OverlapReplace:
		return e.refuse("it has changed since it was ingested, and has other values of %s; %s", s.Path, adviceOnChange)
	case p.specs[s.array].role.IsGrid():
		return p.refuseCoordinate(e, s)
	case len(e.Axes) == 0 || known.source == nil && !known.confirmed && !p.outlivesRun(s.array):
		edited := p.edit(s.array)
		edited.form, edited.joined, edited.meaning = s.Form, s.Form, s.Meaning
		edited.origin, edited.sample = e, s.Variable
		edited.parts = []staticPart{{Part: model.Part{Box: s.part, Digest: s.digest()}, source: e.source(s)}}
		p.atomic = true // no commit may show the new values beside steps that had the old ones
		return nil
	}
	return p.staticGainsTime(e, s, axes)
}

func (p *planner) staticGainsTime(e *entry, s supply, axes []int) error {
	if err := p.giveTime(s.array, axes[max(s.Axis, 0)], 0); err != nil {
		return p.refuseMisfit(e, err)
	}
	return nil
}

func (p *planner) refuseCoordinate(e *entry, s supply) error {
	advice := p.adviseOnCoordinate(e, s.Variable)
	return e.refuse("%s differs from the cube (the same shape, but other values); %s", s.Path, advice)
}

// outlivesRun reports whether a step that has a static array's stored values is left when the run is over.
func (p *planner) outlivesRun(path string) bool {
	if p.Share != nil {
		return true
	}
	for uri := range p.Records.State.Items {
		holdings, err := p.Records.Holdings(uri)
		if err != nil {
			return true
		}
		for _, holding := range holdings {
			if holding.Has(path) && !holding.IsEmpty() && !p.replacesAll(holding, path) {
				return true
			}
		}
	}
	return false
}

// replacesAll reports whether the run replaces or withdraws all that a holding has of an array.
func (p *planner) replacesAll(holding model.Holding, path string) bool {
	h, record := p.headerOf(holding.URI), p.Records.State.Items[holding.URI]
	switch {
	case h == nil || holding.Origin == model.Detached:
		return false
	case !slices.ContainsFunc(h.Variables, func(v *intake.Variable) bool { return v.Path == path }):
		return false
	case record.Planned:
		return true
	case p.Preallocate:
		return false
	case p.Force:
		rolled, err := p.rollingOf(h)
		return err == nil && holding.Only(rolled.isPast).IsEmpty()
	case p.OnOverlap != contract.OverlapReplace && !record.GrewInto(*h.Item):
		return false
	}
	for axis, times := range holding.Times {
		if len(times.Without(p.timesOn(h, axis).Has)) > 0 {
			return false // those steps are kept, detached
		}
	}
	return true
}
