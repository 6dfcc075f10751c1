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
	adviceOnOverlap = "choose with --option on_overlap=keep or on_overlap=replace"
	adviceOnChange  = "use --option on_overlap=replace to replace those, or on_overlap=keep to keep what is stored"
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
	lost      map[holderAt][]*model.Footprint
	hasValues model.HasValues
}

// judge applies on_overlap to the overlaps, which at each step are in the items' order.
func (p *planner) judge(axis int, joined model.Timeline, overlaps []overlap) error {
	j := &judgement{p, axis, joined, map[holderAt][]*model.Footprint{}, p.hasValues()}
	yields := map[*entry][]model.Cut{}
	for i := range overlaps {
		o := &overlaps[i]
		err := o.err
		if err == nil && !p.leftOut[o.own.URI] && !p.leftOut[o.other.URI] {
			err = j.settle(o, yields)
		}
		if err := p.skip(err); err != nil {
			return err
		}
	}
	for e, cuts := range yields {
		for _, cut := range joinCuts(cuts) {
			e.offer = e.offer.Without(cut, j.hasValues)
		}
	}
	return nil
}

// settle decides one overlap, step by step.
func (j *judgement) settle(o *overlap, yields map[*entry][]model.Cut) error {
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
		if disputed.IsEmpty() {
			continue
		}
		time := j.joined[step].Time
		loser, err := j.loserOf(o, disputed, time)
		if err != nil {
			return err
		}
		if disputed = disputed.Only(o.isExclusive); disputed.IsEmpty() {
			continue
		}
		j.lost[holderAt{loser, step}] = append(j.lost[holderAt{loser, step}], disputed)
		cut := model.Cut{Axis: j.axis, Times: []cf.Time{time}, Footprint: disputed}
		switch {
		case loser == o.own:
			yields[o.entry] = append(yields[o.entry], cut)
		case o.rival != nil:
			yields[o.rival] = append(yields[o.rival], cut)
		default:
			o.entry.takes = append(o.entry.takes, taking{loser.URI, loser.Origin == model.Detached, cut})
		}
	}
	return nil
}

// isExclusive reports whether only one of the two items can hold a disputed part of an array.
func (o *overlap) isExclusive(path string) bool {
	return !slices.ContainsFunc(o.shared, func(shared sharedPart) bool { return shared.layered && shared.supply.array == path })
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
	case stored && j.yieldedBefore(e, disputed, time):
		return o.own, nil
	case j.complementEachOther(o):
		return nil, e.refuse("it and %s hold different variables at %s, but disagree on %s; "+
			"leave that out with --option drop_variables=%[3]s", o.other.Name, when, variable)
	case stored && j.Force, j.OnOverlap == contract.OverlapReplace:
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
			"leave out what differs with --option drop_variables=%s, or %s",
			o.other.Name, when, variable, strings.Join(slices.Sorted(disputed.Paths()), ","), adviceOnOverlap)
	}
	return nil, j.collision(o, variable, time, fmt.Errorf("it and %s both hold %s, with different values of %s; %s",
		o.other.Name, when, variable, j.adviseOn(disputed)))
}

// yieldedBefore reports whether an item that comes back unchanged, for other variables or
// steps, has lost some parts to another item already. That decision stands.
func (j *judgement) yieldedBefore(e *entry, disputed *model.Footprint, time cf.Time) bool {
	if !e.unchanged || j.Force || j.axes[j.axis].Lacks(e.record.Missing, time) {
		return false
	}
	holdings, _ := j.Records.Holdings(e.Item.URI) // the cube was loaded from them
	return !disputed.HasAny(func(path string) bool { return !holdings.Has(path) })
}

// complementEachOther reports whether each of two items has a variable of its own that is larger
// than any they share. Neither is a version of the other, so neither may displace the other's values.
func (j *judgement) complementEachOther(o *overlap) bool {
	replacedToo := o.rival == nil && j.byURI[o.other.URI] != nil && (j.Force || j.OnOverlap == contract.OverlapReplace)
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
			return "keep both in a new cube along the time that tells them apart, with --option time_dim=" +
				path.Base(array) + ", or " + adviceOnOverlap
		}
	}
	return adviceOnOverlap
}
