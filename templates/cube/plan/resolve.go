package plan

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
)

// namedItems is how many missing items a refusal spells out.
const namedItems = 5

// resolve works out what to fold into a bin, so that it holds just the candidates that count.
func (b *binning) resolve(settled *bin) error {
	byArray := map[string][]*candidate{}
	for _, c := range settled.all {
		byArray[c.Array] = append(byArray[c.Array], c)
		// No commit may show a bin that has lost a contribution and lacks what replaces it.
		b.atomic = b.atomic || c.stored && c.out
	}
	settled.rivals, settled.resets, settled.ranks = nil, map[string][]ingestor.Region{}, map[string][]int32{}
	for _, path := range slices.Sorted(maps.Keys(byArray)) {
		method := b.specs[path].Method
		copies := copiesAmong(byArray[path], method)
		if err := b.chooseFolds(settled, path, copies); err != nil {
			return err
		}
		if !method.Picks() {
			continue
		}
		var err error
		if settled.ranks[path], err = rank(byArray[path], method); err != nil {
			return err
		}
	}
	return nil
}

// copies are candidates that are the same values, and so count once.
type copies []*candidate

// copiesAmong groups candidates. Under first and last each stands alone, since its name decides where it wins.
func copiesAmong(all []*candidate, method combine.Method) (groups []copies) {
	type identity struct {
		moment
		place, digest uint64
		part          string
	}
	numbers := map[identity]int{}
	for _, c := range all {
		if !c.digested || method.Picks() {
			groups = append(groups, copies{c})
			continue
		}
		id := identity{moment{c.Array, c.Time}, c.Place, c.Digest, fmt.Sprint(c.Part)}
		if number, known := numbers[id]; known {
			groups[number] = append(groups[number], c)
		} else {
			numbers[id], groups = len(groups), append(groups, copies{c})
		}
	}
	return groups
}

// find returns the first that passes a test, or nil.
func (g copies) find(test func(*candidate) bool) *candidate {
	if i := slices.IndexFunc(g, test); i >= 0 {
		return g[i]
	}
	return nil
}

func (g copies) isStored() bool { return g.find(func(c *candidate) bool { return c.stored }) != nil }
func (g copies) counts() bool   { return g.find(func(c *candidate) bool { return !c.out }) != nil }
func (g copies) isEmpty() bool  { return g[0].digested && g[0].Digest == 0 }

// atHand returns one that counts and can be read, or nil.
func (g copies) atHand() *candidate {
	return g.find(func(c *candidate) bool { return !c.out && c.source != nil })
}

// due returns the boxes of the copies that must be folded in, given those that are reset.
func (g copies) due(resets *model.BoxIndex) (boxes []ingestor.Region) {
	switch {
	case !g.counts() || g.isEmpty():
		return nil
	case !g.isStored():
		return []ingestor.Region{g[0].Part}
	}
	for number := range resets.Meeting(g[0].Part) {
		boxes = append(boxes, resets.Boxes[number].Intersect(g[0].Part))
	}
	return boxes
}

// chooseFolds gives up the stored values that a withdrawn contribution is in, and has all that is due folded in.
func (b *binning) chooseFolds(settled *bin, path string, groups []copies) error {
	var withdrawn, renewed model.BoxIndex
	var cause *entry
	for _, g := range groups {
		isWithdrawn := g.isStored() && !g.counts() && !g.isEmpty()
		if isWithdrawn {
			withdrawn.Cover(g[0].Part)
		}
		if isWithdrawn || g.find(func(c *candidate) bool { return c.renewed }) != nil {
			renewed.Cover(g[0].Part)
		}
		if isWithdrawn || !g.isStored() && g[0].source == nil {
			cause = cmp.Or(cause, g[0].ousted)
		}
	}
	// A forced item that has not changed is folded in again only if that is possible.
	resets := &renewed
	if len(b.recallFor(groups, resets)) > 0 {
		resets = &withdrawn
	}
	if lacking := b.recallFor(groups, resets); len(lacking) > 0 && len(b.recalled) == 0 {
		return b.refuseWithout(cause, settled, path, lacking)
	}
	settled.resets[path] = resets.Boxes
	b.atomic = b.atomic || len(resets.Boxes) > 0
	for _, g := range groups {
		if c := g.atHand(); c != nil {
			c.folds = g.due(resets)
		}
	}
	return nil
}

// recallFor returns the items that are needed to work out some boxes again, and are not in the run.
// It asks for them, so that the next attempt has those that are among the inputs.
func (b *binning) recallFor(groups []copies, resets *model.BoxIndex) (lacking []*contributor) {
	for _, g := range groups {
		if g.atHand() != nil || len(g.due(resets)) == 0 {
			continue
		}
		lacking = append(lacking, g.find(func(c *candidate) bool { return !c.out }).by)
		for _, c := range g {
			if !c.out && b.recall(c.by.uri) {
				break // one of the copies is enough
			}
		}
	}
	return lacking
}

// recall reports whether a stored item will be in the next attempt.
func (p *planner) recall(uri string) bool {
	if p.recalled[uri] == nil && !p.askedFor[uri] && p.headerOf(uri) == nil && p.Recall != nil {
		if h := p.Recall(uri); h != nil {
			p.recalled[uri] = h
		}
	}
	p.askedFor[uri] = true
	return p.recalled[uri] != nil
}

func (b *binning) refuseWithout(cause *entry, settled *bin, path string, lacking []*contributor) error {
	names := make([]string, len(lacking))
	for i, by := range lacking {
		names[i] = by.name
	}
	listed := change.ListOf(slices.Compact(slices.Sorted(slices.Values(names))), namedItems)
	if settled.Axis != model.Static {
		path += " at " + b.axes[settled.Axis].Calendar.Format(settled.Time)
	}
	return cause.refuse("it takes values out of %s, which must then be combined anew from files that the run "+
		"lacks: %s; run again with those among the inputs as they were ingested, or leave this item out", path, listed)
}

// rank gives each new candidate a serial, and returns the ranks of all by their serials.
func rank(all []*candidate, method combine.Method) ([]int32, error) {
	counting := slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return c.out })
	taken, highest := map[uint16]bool{0: true}, 0
	for _, c := range counting {
		taken[c.Serial] = true
	}
	var free uint16
	for _, c := range counting {
		if c.Serial == 0 && len(taken) > math.MaxUint16 {
			return nil, fmt.Errorf("%s would have more than the limit of %d steps and tiles in one bin "+
				"under --combine %s; use a shorter --time-bin in another target", c.Array, math.MaxUint16, method)
		}
		for ; c.Serial == 0; free++ {
			if !taken[free] {
				c.Serial, taken[free] = free, true
			}
		}
		highest = max(highest, int(c.Serial))
	}
	slices.SortStableFunc(counting, byPrecedence(method == combine.First))
	ranks := make([]int32, highest+1)
	for i, c := range counting {
		ranks[c.Serial] = int32(i)
	}
	return ranks, nil
}
