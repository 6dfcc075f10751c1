package plan

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
)

// filling is the working out of a change set's writes along time, one stretch after another.
type filling struct {
	Options
	set *change.Set
	// piles has the writes of sparse variables, by array.
	piles map[string]*pile

	axis    int
	stretch model.Stretch
	// provided is what has values in the stretch so far, by array.
	provided map[string]*model.BoxIndex
}

// addWrites adds what the entries hold and no stored value provides. Where items agree, the first one's values are used.
func (d *draft) addWrites(set *change.Set, options Options) {
	surviving := d.surviving(set.After)
	f := &filling{Options: options, set: set, piles: map[string]*pile{}, provided: map[string]*model.BoxIndex{}}
	for axis, line := range set.After.Timelines {
		times := set.Array(set.After.TimeArray(axis).Path)
		for _, stretch := range line.Stretches(set.Changed[axis], surviving.Timeline(axis)) {
			f.axis, f.stretch = axis, stretch
			clear(f.provided)
			ingested := false
			for _, holder := range stretch.Now.Holders() {
				if e := d.ingested(holder); e != nil {
					f.add(e, holder)
					ingested = true
				}
			}
			if ingested && options.Force && options.Share == nil {
				times.Repairs = append(times.Repairs, stretch.StepRange)
			}
		}
	}
	for _, a := range set.Arrays {
		if a.Role == intake.Presence || a.Role == intake.BinBounds {
			a.Repairs = set.Array(set.After.TimeArray(a.Axis).Path).Repairs
		}
		if overlapping := f.piles[a.Path]; overlapping != nil {
			writes, merged := overlapping.flatten(a.Array, options)
			a.Writes, a.Clears = append(a.Writes, writes...), append(a.Clears, merged...)
		}
		a.Sort()
	}
}

func (f *filling) add(e *entry, holder *model.Holder) {
	for _, s := range e.supplies {
		a := f.set.Array(s.array)
		if a.Axis != f.axis || a.Role.IsDerived() || a.IsCombined() {
			continue
		}
		parts := []ingestor.Region{s.part}
		if holder.Footprint != e.footprint { // it has yielded some of what it has
			parts = model.Common(parts, holder.Parts(s.array))
		}
		into := &a.Writes
		switch {
		case f.isAlone():
		case s.Sparse:
			if f.isStored(e, s.array) {
				continue
			}
			into = &f.pileOf(a).writes
		default:
			parts = f.unprovided(s.array, parts)
		}
		for _, part := range parts {
			writes := e.writes(s, part, f.axis, f.set.After.Timelines[f.axis], f.stretch.StepRange)
			*into = append(*into, f.toWrite(writes, e, a.Array)...)
		}
	}
}

// isAlone reports whether the stretch has one holder and no stored value.
func (f *filling) isAlone() bool { return len(f.stretch.Now.Holders()) == 1 && f.stretch.Then.Vacant() }

// isStored reports whether the stretch has had this very version of an item's variable before.
func (f *filling) isStored(e *entry, path string) bool {
	own := func(h *model.Holder) bool { return h.URI == e.Item.URI && h.Has(path) }
	return e.unchanged && slices.ContainsFunc(f.stretch.Then.Holders(), own)
}

func (f *filling) unprovided(path string, parts []ingestor.Region) (fresh []ingestor.Region) {
	if f.provided[path] == nil {
		f.provided[path] = model.AreaOf(f.stretch.Then.Holders(), path)
	}
	for _, part := range parts {
		fresh = append(fresh, f.provided[path].Cover(part)...)
	}
	return fresh
}

// pileOf returns an array's pile, with the stored values of the stretch in it.
func (f *filling) pileOf(a *change.Array) *pile {
	if f.piles[a.Path] == nil {
		f.piles[a.Path] = &pile{}
	}
	overlapping := f.piles[a.Path]
	if f.provided[a.Path] == nil {
		f.provided[a.Path] = model.AreaOf(f.stretch.Then.Holders(), a.Path)
		was, _ := f.set.Before.Timeline(f.axis).Find(f.stretch.Now.Time)
		for _, part := range f.provided[a.Path].Boxes {
			box := change.Write{Steps: f.stretch.StepRange, Part: part}
			stored := change.Layer{Write: box, Shift: was - f.stretch.From}
			overlapping.stored = append(overlapping.stored, stored)
		}
	}
	return overlapping
}
