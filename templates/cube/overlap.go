package cube

import (
	"maps"
	"path"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// contest is a run of steps that an entry shares with a stored or an earlier item.
type contest struct {
	timeline.Run
	entry *entry
	other *timeline.Holder
	// rival is the other item, unless it is stored.
	rival *entry
	// differences name a variable that differs at each step where one does.
	differences map[int]string
	// otherTime is a variable of single times that differs, and so could be the axis instead.
	otherTime string
	err       error
}

// settleOverlaps decides the steps that two items hold with different values.
// Items that agree, or that hold different variables or regions, share a step.
func (p *plan) settleOverlaps(skip func(error) error) error {
	fresh := byHolder(p.entries)
	for x := range p.axes {
		if p.onlyAppends(x) {
			continue
		}
		var edits timeline.Edits
		for _, e := range p.entries {
			edits.Add(timeline.Join, e.holder, e.times(x))
		}
		joined, span := p.current.line(x).Apply(edits)
		contests := p.contests(x, joined.Runs(span, p.current.line(x)), fresh)
		err := p.job.Parallel(len(contests), func(_, i int) error {
			contests[i].err = p.compare(x, joined, &contests[i])
			return nil
		})
		if err != nil {
			return err
		}
		if err := p.judge(x, joined, contests, skip); err != nil {
			return err
		}
	}
	return nil
}

// onlyAppends reports whether each entry begins after all that is before it.
func (p *plan) onlyAppends(axis int) bool {
	end := cf.Missing
	if steps := p.current.line(axis); len(steps) > 0 {
		end = steps[len(steps)-1].Time
	}
	for _, e := range p.entries {
		if times := e.times(axis); len(times) > 0 {
			if times[0].Compare(end) <= 0 {
				return false
			}
			end = times[len(times)-1]
		}
	}
	return true
}

func byHolder(entries []*entry) map[*timeline.Holder]*entry {
	fresh := make(map[*timeline.Holder]*entry, len(entries))
	for _, e := range entries {
		fresh[e.holder] = e
	}
	return fresh
}

func (p *plan) contests(axis int, runs []timeline.Run, fresh map[*timeline.Holder]*entry) []contest {
	var contests []contest
	for _, run := range runs {
		holders := run.Crew.Holders()
		for i, holder := range holders {
			for _, other := range holders[:i] {
				if e, rival := fresh[holder], fresh[other]; e != nil && (rival != nil || !p.stale[other.URI]) && p.meet(axis, e, other) {
					contests = append(contests, contest{Run: run, entry: e, other: other, rival: rival})
				}
			}
		}
	}
	return contests
}

// meet reports whether two items have values for the same place of a step.
func (p *plan) meet(axis int, e *entry, other *timeline.Holder) bool {
	for id, supplies := range e.supplies {
		if s := &p.specs[id]; s.axis == axis && s.role != intake.Time {
			for _, box := range other.Parts(id, ingestor.Whole(s.shape)) {
				if slices.ContainsFunc(supplies, func(own supply) bool { return own.box.Intersect(box).Len() > 0 }) {
					return true
				}
			}
		}
	}
	return other.URI == e.Item.URI
}

func (p *plan) compare(axis int, steps timeline.Timeline, c *contest) error {
	c.differences = map[int]string{}
	differAll := func(what string) {
		for step := c.From; step < c.To; step++ {
			c.differences[step] = what
		}
	}
	if c.other.URI == c.entry.Item.URI { // on_overlap=keep leaves what the item stored before
		differAll("its values")
	}
	for _, id := range slices.Sorted(maps.Keys(c.entry.supplies)) {
		s := &p.specs[id]
		if s.axis != axis || s.role == intake.Time || !c.other.Arrays.Has(id) || len(c.differences) == c.To-c.From {
			continue
		}
		err := p.compareArray(id, steps, c)
		if isDamage(err) && p.job.Force {
			differAll(s.path)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) compareArray(id int, steps timeline.Timeline, c *contest) error {
	s := &p.specs[id]
	a := &array{Axis: s.axis, Along: s.along}
	type shown struct {
		box ingestor.Region
		view.View
	}
	show := func(e *entry) (all []shown) {
		for _, supply := range e.supplies[id] {
			for _, stretch := range e.stretches(supply, a, steps, c.Span) {
				all = append(all, shown{a.across(supply.box, stretch.From, stretch.To), stretch.view})
			}
		}
		return all
	}
	var theirs []shown
	if c.rival != nil {
		theirs = show(c.rival)
	} else {
		for _, box := range c.other.Parts(id, ingestor.Whole(s.shape)) {
			theirs = append(theirs, shown{a.across(box, c.From, c.To), p.current.view(id, s.along, c.Was-c.From)})
		}
	}
	for _, own := range show(c.entry) {
		for _, other := range theirs {
			differences, err := view.Differences(own.View, other.View, own.box.Intersect(other.box), s.along, false)
			if err != nil {
				return err
			}
			for step := range differences {
				if c.differences[step] = s.path; s.form.IsTime() && len(s.shape) == 0 {
					c.otherTime = s.path
				}
			}
		}
	}
	return nil
}

// complement reports whether each of two items has a variable of its own that is larger
// than any they share. Neither is a version of the other, so neither may displace it.
func (p *plan) complement(axis int, a, b *timeline.Holder) bool {
	largest := func(inA, inB bool) (size int) {
		for id, s := range p.specs {
			if s.axis == axis && s.role == intake.Data && a.Arrays.Has(id) == inA && b.Arrays.Has(id) == inB {
				size = max(size, ingestor.Whole(s.shape).Len())
			}
		}
		return size
	}
	return a.URI != b.URI && min(largest(true, false), largest(false, true)) > largest(true, true)
}

func (c *contest) advice() string {
	const choose = "choose with --option on_overlap=keep or on_overlap=replace"
	if c.otherTime != "" {
		return "keep both in a new cube along the time that tells them apart, with --option time_dim=" + path.Base(c.otherTime) + ", or " + choose
	}
	return choose
}

// judge applies on_overlap to the contests, which at each step are in the items' order.
func (p *plan) judge(axis int, steps timeline.Timeline, contests []contest, skip func(error) error) error {
	lost := map[*timeline.Holder]map[cf.Time]bool{}
	for _, c := range contests {
		var evicted timeline.Times
		for _, step := range slices.Sorted(maps.Keys(c.differences)) {
			time, loser := steps[step].Time, c.other
			if c.err != nil || lost[c.other][time] || lost[c.entry.holder][time] {
				continue
			}
			switch replacing := p.job.OnOverlap == contract.OverlapReplace; {
			case p.complement(axis, c.entry.holder, c.other):
				loser, c.err = c.entry.holder, c.entry.refuse("it and %s hold different variables at %s, but disagree on %s; leave that out with --option drop_variables=%[3]s",
					c.other.Name, p.axes[axis].Calendar.Format(time), c.differences[step])
			case c.rival == nil && (replacing || p.job.Force):
				evicted = append(evicted, time)
			case p.job.OnOverlap == contract.OverlapKeep:
				loser = c.entry.holder
			case !replacing:
				loser, c.err = c.entry.holder, c.entry.refuse("it and %s both hold %s, with different values of %s; %s",
					c.other.Name, p.axes[axis].Calendar.Format(time), c.differences[step], c.advice())
			}
			if lost[loser] == nil {
				lost[loser] = map[cf.Time]bool{}
			}
			lost[loser][time] = true
		}
		if c.err != nil {
			if err := skip(c.err); err != nil {
				return err
			}
		}
		if evicted != nil {
			c.entry.evictions = append(c.entry.evictions, eviction{axis, c.other.URI, evicted})
		}
	}
	for _, e := range p.entries {
		if times := lost[e.holder]; times != nil {
			e.drop(axis, func(t cf.Time) bool { return times[t] })
		}
	}
	return nil
}
