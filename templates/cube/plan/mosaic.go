package plan

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
)

// layStatic is compareStatic for data of which each item has a part, such as the tiles of a map with no time.
func (p *planner) layStatic(e *entry, s supply, axes []int) error {
	unknown, overlays := []ingestor.Region{s.part}, false
	for _, known := range p.specs[s.array].parts {
		if !model.Meet(known.Box, s.part) {
			continue
		}
		unknown = model.Subtract(unknown, known.Box)
		if known.source == nil && p.renews(s.array) {
			overlays, p.atomic = true, true
			continue
		}
		if known.hasDigest(s.digest()) && known.Box.Equal(s.part) {
			continue
		}
		switch same, err := p.sameStatic(e, &s, known); {
		case err != nil:
			return err
		case same || len(e.Axes) == 0 && p.OnOverlap == contract.OverlapKeep:
			overlays = overlays || s.Sparse && !e.unchanged
		case len(e.Axes) > 0:
			return p.staticGainsTime(e, s, axes)
		case p.OnOverlap == contract.OverlapReplace:
			overlays = true
		default:
			return e.refuse("it and %s have different values of %s in one place; %s", known.bringer(), s.Path, adviceOnOverlap)
		}
	}
	edited := p.edit(s.array)
	for _, box := range unknown {
		part := model.Part{Box: box, Digest: s.digest()}
		edited.parts = append(edited.parts, staticPart{Part: part, source: e.source(s), unwritten: overlays})
	}
	if overlays {
		edited.parts = append(edited.parts, staticPart{Part: model.Part{Box: s.part}, source: e.source(s), overlays: true})
	}
	return nil
}

// withdrawLeftParts takes from a cube with no time axis the parts that forced items no longer have, and no other has.
func (p *planner) withdrawLeftParts() error {
	if len(p.axes) > 0 || !p.Force {
		return nil
	}
	for _, path := range p.paths {
		if s := p.specs[path]; !s.grows || s.role.IsGrid() || s.origin != nil {
			continue
		}
		var left, offered []ingestor.Region
		for _, e := range p.entries {
			if !e.footprint.Has(path) {
				continue
			}
			holdings, err := p.Records.Holdings(e.Item.URI)
			if err != nil {
				return err
			}
			for _, holding := range holdings {
				left = append(left, model.Subtract(holding.Parts(path), e.footprint.Parts(path)...)...)
			}
			offered = append(offered, e.footprint.Parts(path)...)
		}
		if len(left) == 0 {
			continue
		}
		lasting, err := p.lastingParts(path)
		if err != nil {
			return err
		}
		p.edit(path).withdraw(model.Subtract(left, slices.Concat(offered, lasting)...))
	}
	return nil
}

// withdraw cuts some boxes out of the parts of a static array.
func (s *spec) withdraw(boxes []ingestor.Region) {
	var parts []staticPart
	for _, part := range s.parts {
		for _, box := range model.Subtract([]ingestor.Region{part.Box}, boxes...) {
			rest := part
			if !box.Equal(part.Box) {
				rest.Part = model.Part{Box: box}
			}
			parts = append(parts, rest)
		}
	}
	s.parts = parts
}

func (p staticPart) bringer() string {
	if p.source == nil || p.source.Header == nil {
		return "the cube"
	}
	return p.source.Header.Item.Name
}

// renews reports whether the items' values of a static array replace the stored ones with no comparison.
func (p *planner) renews(path string) bool {
	if len(p.axes) == 0 {
		return p.Force
	}
	renews, known := p.renewed[path]
	if !known {
		renews = !p.outlivesRun(path)
		p.renewed[path] = renews
	}
	return renews
}

// staticWrites returns the writes of a static array, and takes away the digests that they outdate.
func (r *realizer) staticWrites(a *model.Array) (writes []change.Write, err error) {
	overlaid := false
	for _, part := range r.specs[a.Path].parts {
		overlaid = overlaid || part.overlays
		if part.isWritten() {
			writes = append(writes, change.Write{Part: part.Box, Source: part.source, Repeats: part.repeats})
		}
	}
	if !overlaid {
		return writes, nil
	}
	for i := range a.Parts {
		a.Parts[i].Digest = 0
	}
	overlapping := &pile{writes: writes}
	beneath, err := r.lastingParts(a.Path)
	for _, box := range beneath {
		overlapping.stored = append(overlapping.stored, change.Layer{Write: change.Write{Part: box}})
	}
	writes, _ = overlapping.flatten(a, r.Options)
	return writes, err
}

// lastingParts returns the stored parts of a static array that still count: all, or those of other items than the run's.
func (p *planner) lastingParts(path string) ([]ingestor.Region, error) {
	stored := p.base.Array(path)
	if stored == nil {
		return nil, nil
	}
	if !p.renews(path) {
		return stored.StoredBoxes(), nil
	}
	holders, err := p.Records.Holders(func(uri string) bool { return p.headerOf(uri) == nil })
	return slices.Clip(model.PartsOf(holders, path)), err
}
