package plan

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
)

const (
	adviceOnOverlap = "choose with --on-overlap keep or --on-overlap replace"
	adviceOnChange  = "use --on-overlap replace to replace those, or --on-overlap keep to keep what is stored"
)

// holderAt is a holder at one step.
type holderAt struct {
	holder *model.Holder
	step   int
}

// judgement is the settling of one axis's overlaps.
type judgement struct {
	*planner
	axis   int
	joined model.Timeline
	// lost is what each holder has lost so far. It no longer counts against later items.
	lost map[holderAt][]*model.Footprint
	// yields are the cuts in what each entry offers.
	yields    map[*entry][]model.Cut
	hasValues model.HasValues
}

// judge applies on_overlap to the overlaps, which at each step are in the items' order.
func (p *planner) judge(axis int, joined model.Timeline, overlaps []overlap) error {
	j := &judgement{
		planner: p, axis: axis, joined: joined, hasValues: p.hasValues(),
		lost: map[holderAt][]*model.Footprint{}, yields: map[*entry][]model.Cut{},
	}
	for i := range overlaps {
		o := &overlaps[i]
		err := o.err
		if err == nil && !p.leftOut[o.own.URI] && !p.leftOut[o.other.URI] {
			err = j.settle(o)
		}
		if err := p.skip(err); err != nil {
			return err
		}
	}
	for e, cuts := range j.yields {
		for _, cut := range joinCuts(cuts) {
			e.offer = e.offer.Without(cut, j.hasValues)
		}
	}
	return nil
}

// settle decides one overlap, step by step.
func (j *judgement) settle(o *overlap) error {
	var differing []int
	var footprint *model.Footprint
	for _, step := range slices.Sorted(maps.Keys(o.differing)) {
		if !slices.Equal(differing, o.differing[step]) {
			differing, footprint = o.differing[step], o.footprintOf(o.differing[step])
		}
		disputed := footprint
		for _, lost := range slices.Concat(j.lost[holderAt{o.own, step}], j.lost[holderAt{o.other, step}]) {
			disputed = disputed.Without(lost)
		}
		// Earlier decisions stand.
		disputed = j.cede(o, o.own, j.lostBefore(o, o.entry, disputed, step), disputed, step)
		if o.rival != nil {
			disputed = j.cede(o, o.other, j.lostBefore(o, o.rival, disputed, step), disputed, step)
		}
		// A copied or adopted cube holds even its empty slots, which must give way to their files.
		if empty := o.empty[step]; len(empty) > 0 {
			disputed = j.cede(o, o.other, disputed.Without(disputed.Without(o.footprintOf(empty))), disputed, step)
		}
		if disputed.IsEmpty() {
			continue
		}
		loser, err := j.loserOf(o, disputed, j.joined.At(step).Time)
		if err != nil {
			return err
		}
		j.cede(o, loser, disputed, disputed, step)
	}
	return nil
}

// cede has a holder give up some of the disputed parts at a step, and returns the rest. lost may be nil.
func (j *judgement) cede(o *overlap, loser *model.Holder, lost, disputed *model.Footprint, step int) *model.Footprint {
	if lost == nil || lost.IsEmpty() {
		return disputed
	}
	rest := disputed.Without(lost)
	lost = lost.Only(o.isExclusive)
	if lost.IsEmpty() {
		return rest
	}
	j.lost[holderAt{loser, step}] = append(j.lost[holderAt{loser, step}], lost)
	cut := model.Cut{Axis: j.axis, Times: []cf.Time{j.joined.At(step).Time}, Footprint: lost}
	switch {
	case loser == o.own:
		j.yields[o.entry] = append(j.yields[o.entry], cut)
	case o.rival != nil:
		j.yields[o.rival] = append(j.yields[o.rival], cut)
	default:
		o.entry.takes = append(o.entry.takes, taking{loser.URI, loser.Origin == model.Detached, cut})
	}
	return rest
}

// isExclusive reports whether only one of the two items can hold a disputed part of an array.
func (o *overlap) isExclusive(path string) bool {
	isLayered := func(shared sharedPart) bool { return shared.layered && shared.supply.array == path }
	return !slices.ContainsFunc(o.shared, isLayered)
}

func (o *overlap) footprintOf(differing []int) *model.Footprint {
	parts := map[string][]ingestor.Region{}
	for _, i := range differing {
		shared := o.shared[i]
		parts[shared.supply.array] = append(parts[shared.supply.array], shared.part)
	}
	return model.NewFootprint(parts)
}

// loserOf says which of two holders gives up some disputed parts at a time.
func (j *judgement) loserOf(o *overlap, disputed *model.Footprint, time cf.Time) (*model.Holder, error) {
	stored, e := o.rival == nil, o.entry
	variable, when := j.clearestOf(disputed), j.axes[j.axis].Calendar.Format(time)
	switch {
	case j.preference(o) < 0:
		return o.other, nil
	case j.preference(o) > 0:
		return o.own, nil
	case j.complementEachOther(o):
		return nil, e.refuse("it and %s hold different variables at %s, but disagree on %s; "+
			"leave that out with --drop-variables %[3]s", o.other.Name, when, variable)
	case o.superseded, stored && j.Force, j.OnOverlap == contract.OverlapReplace:
		return o.other, nil
	case j.OnOverlap == contract.OverlapKeep:
		return o.own, nil
	case o.onlyFills: // its writer had not finished when it was first ingested
		return o.other, nil
	case o.withItself():
		return nil, e.refuse("it has changed since it was ingested, and has other values of %s at %s; %s",
			variable, when, adviceOnChange)
	}
	if j.describeParts(o, disputed) {
		return nil, e.refuse("it and %s are different parts of %s, but disagree on %s, which describes the whole step; "+
			"leave out what differs with --drop-variables %s, or %s",
			o.other.Name, when, variable, strings.Join(slices.Sorted(disputed.Paths()), ","), adviceOnOverlap)
	}
	return nil, j.collision(o, variable, time, fmt.Errorf("it and %s both hold %s, with different values of %s; %s",
		o.other.Name, when, variable, j.adviseOn(disputed)))
}

// lostBefore returns the disputed parts that an item which comes back unchanged has lost to another
// already, or nil. Only a forced run with on_overlap=replace takes them back.
func (j *judgement) lostBefore(o *overlap, e *entry, disputed *model.Footprint, step int) *model.Footprint {
	time, stored := j.joined.At(step).Time, j.Cube.Timeline(j.axis)
	if j.preference(o) != 0 {
		return nil
	}
	if !e.unchanged || j.Force && j.OnOverlap == contract.OverlapReplace || j.axes[j.axis].Lacks(e.record.Missing, time) {
		return nil
	}
	holdings, _ := j.Records.Holdings(e.Item.URI) // the cube was loaded from them
	lost := disputed.Only(holdings.Has)
	if o.rival == nil && !j.Force {
		return lost
	}
	at, found := stored.Find(time)
	if !found || o.rival == nil && j.mayWithdraw(o.other) {
		return nil
	}
	unheld := lost
	for _, holder := range stored.At(at).Holders() {
		unheld = unheld.Without(holder.Footprint)
		if holder.URI == e.Item.URI && holder.Origin != model.Detached {
			lost = lost.Without(holder.Footprint)
		}
	}
	return lost.Without(unheld)
}

// mayWithdraw reports whether the run has a new version of a stored holder's item.
func (j *judgement) mayWithdraw(holder *model.Holder) bool {
	h := j.headerOf(holder.URI)
	return h != nil && holder.Origin != model.Detached && !j.Records.State.Items[holder.URI].Unchanged(*h.Item)
}

// complementEachOther reports whether each of two items has a variable of its own that is larger
// than any they share. Neither is a version of the other, so neither may displace the other's values.
func (j *judgement) complementEachOther(o *overlap) bool {
	replacedToo := o.rival == nil && j.headerOf(o.other.URI) != nil && (j.Force || j.OnOverlap == contract.OverlapReplace)
	if o.withItself() || replacedToo {
		return false
	}
	largest := func(inOwn, inOther bool) (size int) {
		for path, s := range j.specs {
			if s.axis == j.axis && s.role == intake.Data && o.own.Has(path) == inOwn && o.other.Has(path) == inOther {
				size = max(size, ingestor.Whole(s.shape).Len())
			}
		}
		return size
	}
	// A holder that has lost variables to a corrected item is still a version of the next correction.
	if holdings, _ := j.Records.Holdings(o.other.URI); o.rival == nil && len(holdings) > 0 {
		if !o.own.HasAny(func(path string) bool { return !holdings.Has(path) }) {
			return false
		}
	}
	return min(largest(true, false), largest(false, true)) > largest(true, true)
}

// describeParts reports whether two items are different tiles or segments, and dispute only what has no such parts.
func (j *judgement) describeParts(o *overlap, disputed *model.Footprint) bool {
	isApart := func(path string) bool {
		return o.other.Has(path) && !slices.EqualFunc(o.own.Parts(path), o.other.Parts(path), ingestor.Region.Equal)
	}
	grows := func(path string) bool { return j.specs[path] != nil && j.specs[path].grows }
	return !disputed.HasAny(grows) && o.own.HasAny(func(path string) bool { return grows(path) && isApart(path) })
}

// clearestOf names the disputed array with the largest steps, which is the data and not what describes it.
func (j *judgement) clearestOf(disputed *model.Footprint) string {
	size := func(path string) int { return ingestor.Whole(j.specs[path].shape).Len() }
	return slices.MaxFunc(slices.Sorted(disputed.Paths()), func(a, b string) int { return size(a) - size(b) })
}

// adviseOn offers another axis where a variable of single times tells the items apart.
func (j *judgement) adviseOn(disputed *model.Footprint) string {
	for _, array := range slices.Sorted(disputed.Paths()) {
		if s := j.specs[array]; s.form.IsTime() && len(s.shape) == 0 {
			return "keep both in a new cube along the time that tells them apart, with --time-dim " +
				path.Base(array) + ", or " + adviceOnOverlap
		}
	}
	return adviceOnOverlap
}
