package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/fold"
	"github.com/firecube/firecube/templates/cube/model"
)

// renew compares an entry with what its earlier versions have contributed, and returns what it offers beyond that.
func (b *binning) renew(by *contributor) (fresh []offer, err error) {
	if err := b.visitHeld(by); err != nil {
		return nil, err
	}
	offers, err := b.offersOf(by)
	if err != nil {
		return nil, err
	}
	for _, o := range offers {
		pieces := []*candidate{o.candidate}
		for _, earlier := range o.bin.rivals[moment{o.Array, o.Time}] {
			if earlier.by != by {
				continue
			}
			succeed := func(c *candidate) ([]*candidate, error) { return b.succeed(c, earlier) }
			if pieces, err = meet(pieces, earlier, succeed); err != nil {
				return nil, err
			}
		}
		for _, piece := range pieces {
			fresh = append(fresh, offer{piece, o.bin})
		}
	}
	b.giveUpLeftovers(by)
	return fresh, nil
}

// visitHeld visits the bins in which an item's earlier version has a part.
func (b *binning) visitHeld(by *contributor) error {
	held, err := b.Records.Held(by.uri)
	if len(held) > 0 && len(b.axes) == 0 {
		_, err = b.visit(by, model.Bin{Axis: model.Static})
	}
	for axis := range b.axes {
		for _, time := range held.On(axis) {
			if err == nil && b.Share.Has(axis, time) {
				_, err = b.visit(by, model.Bin{Axis: axis, Time: time})
			}
		}
	}
	return err
}

// meet has each piece that overlaps another candidate settled with it, and returns what is left of them all.
func meet(pieces []*candidate, other *candidate, settle func(*candidate) ([]*candidate, error)) ([]*candidate, error) {
	var left []*candidate
	for _, piece := range pieces {
		if other.out || !model.Meet(piece.Part, other.Part) {
			left = append(left, piece)
			continue
		}
		rest, err := settle(piece)
		if err != nil {
			return nil, err
		}
		left = append(left, rest...)
	}
	return left, nil
}

// succeed settles a candidate with one of its item's earlier version, and returns what is left of the former.
func (b *binning) succeed(c, earlier *candidate) (rest []*candidate, err error) {
	e := c.by.entry
	comparable := earlier.Place == c.Place && covers([]ingestor.Region{c.Part}, earlier.Part)
	trusted := e.unchanged && !b.Force
	same := comparable && trusted
	if comparable && !trusted {
		digest, err := b.digestOf(c, earlier.Part)
		if err != nil {
			return nil, err
		}
		same = digest == earlier.Digest
	}
	switch {
	case same:
		earlier.source, earlier.index, earlier.renewed, earlier.Detached = c.source, c.index, b.Force, false
	case b.Force, b.OnOverlap == contract.OverlapReplace, earlier.Digest == 0, e.grew():
		earlier.oust(e)
		return []*candidate{c}, nil
	case !trusted && b.OnOverlap != contract.OverlapKeep:
		return nil, e.refuse("it has changed since it was ingested, and has other values of %s%s; %s",
			c.Array, b.spellTime(c), adviceOnChange)
	}
	return c.without(earlier.Part), nil
}

// spellTime is a candidate's time after " at ", or nothing for a static one.
func (b *binning) spellTime(c *candidate) string {
	if s := b.specs[c.Array]; s.timed() {
		return " at " + b.axes[s.axis].Calendar.Format(c.Time)
	}
	return ""
}

// giveUpLeftovers sees to the contributions that an item no longer has. They stay unless it is forced.
// Even then those stay that it has rolled on from, as a file of the latest hours does.
func (b *binning) giveUpLeftovers(by *contributor) {
	e := by.entry
	rolled := b.rollingIn(by)
	for _, visited := range by.bins {
		for _, c := range visited.owned[by.key] {
			switch {
			case c.out || c.source != nil || c.Detached || !e.footprint.Has(c.Array):
			case b.Force && !rolled.isPast(visited.Axis, c.Time):
				c.oust(e)
			default:
				c.Detached = true
			}
		}
	}
	if b.Force && b.binsTimes() && e.record != nil {
		for axis := range rolled {
			rolled[axis] = e.times(axis)[0]
		}
		e.rolling = rolled
	}
}

// rollingIn is rollingOf by an item's own times, which may move on within one bin.
func (b *binning) rollingIn(by *contributor) rolling {
	if !b.binsTimes() || by.entry.unchanged {
		return by.entry.rolling
	}
	ends := map[int]cf.Time{}
	for _, visited := range by.bins {
		for _, c := range visited.owned[by.key] {
			if end, known := ends[visited.Axis]; !c.Detached && (!known || c.Time.Compare(end) > 0) {
				ends[visited.Axis] = c.Time
			}
		}
	}
	firsts := rolling{}
	for _, own := range by.entry.Axes {
		axis := b.axisOf(own.Group)
		if end, known := ends[axis]; known && own.Times.Last().Compare(end) > 0 && len(by.entry.times(axis)) > 0 {
			firsts[axis] = own.Times[0]
		}
	}
	return firsts
}

// contest settles what an entry offers with the other items that have the same times, and adds what is left.
func (b *binning) contest(offers []offer) (err error) {
	for _, o := range offers {
		rivals := slices.DeleteFunc(slices.Clone(o.bin.rivals[moment{o.Array, o.Time}]), func(other *candidate) bool {
			return other.by == o.by || !model.Meet(other.Part, o.Part)
		})
		slices.SortStableFunc(rivals, func(x, y *candidate) int { return x.by.rank - y.by.rank })
		pieces := []*candidate{o.candidate}
		for _, other := range rivals {
			settle := func(c *candidate) ([]*candidate, error) { return b.settleWith(offer{c, o.bin}, other) }
			if pieces, err = meet(pieces, other, settle); err != nil {
				return err
			}
		}
		for _, piece := range pieces {
			o.bin.add(piece)
		}
	}
	return nil
}

// settleWith decides between an offer and another item's candidate, and returns what is left of the offer.
func (b *binning) settleWith(o offer, other *candidate) ([]*candidate, error) {
	c, both := o.candidate, o.Part.Intersect(other.Part)
	whole, ranked := []*candidate{c}, c.by.rank != other.by.rank
	areVersions := c.Place == other.Place
	// Under first and last, the order of the two settles it cell by cell.
	if b.specs[c.Array].Method.Picks() && (ranked || !b.binsTimes()) || !areVersions && !ranked {
		return whole, nil
	}
	if areVersions {
		mine, theirs, known, err := b.digestsOf(c, other, both)
		switch {
		case err != nil:
			return nil, err
		case known && mine == theirs && both.Equal(other.Part):
			copied := c.within(both) // either item can stand for the two from now on
			copied.Digest, copied.digested = mine, true
			return append(c.without(both), copied), nil
		case known && mine == theirs:
			return c.without(both), nil
		case !ranked && (mine == 0 || known && theirs == 0 || !b.binsTimes()):
			return whole, nil
		}
	}
	wins, err := b.wins(o, other)
	if err != nil || !wins {
		return c.without(both), err
	}
	other.oust(c.by.entry)
	for _, rest := range other.without(both) {
		rest.ousted = c.by.entry
		o.bin.add(rest)
	}
	return whole, nil
}

// wins reports whether an offer replaces another item's different values.
func (b *binning) wins(o offer, other *candidate) (bool, error) {
	e, replaces := o.by.entry, b.OnOverlap == contract.OverlapReplace
	isHolder := func(h *model.Holder) bool { return h.Key == o.by.key && h.Has(o.Array) }
	lostBefore := e.unchanged && slices.ContainsFunc(b.Cube.BinAt(o.bin.Bin), isHolder)
	switch {
	case o.by.rank != other.by.rank:
		return o.by.rank < other.by.rank, nil
	case lostBefore:
		return b.Force && replaces, nil
	case replaces, b.Force && other.stored:
		return true, nil
	case b.OnOverlap == contract.OverlapKeep:
		return false, nil
	}
	return false, e.refuse("it and %s both hold %s%s, and their values are not known to be the same; "+
		"say which file wins with --prefer PATTERN, or %s",
		other.by.name, o.Array, b.spellTime(o.candidate), adviceOnOverlap)
}

// digestsOf returns those of two candidates within a box. The other's may not be known, if its file is gone.
func (b *binning) digestsOf(c, other *candidate, box ingestor.Region) (mine, theirs uint64, known bool, err error) {
	if mine, err = b.digestOf(c, box); err != nil {
		return 0, 0, false, err
	}
	if other.source == nil && (!other.digested || !box.Equal(other.Part)) {
		return mine, 0, other.digested && other.Digest == 0, nil
	}
	theirs, err = b.digestOf(other, box)
	return mine, theirs, true, err
}

// digestKey names the digests of a box at the steps of one chunk of a source.
type digestKey struct {
	source *fold.Source
	box    string
	first  int
}

// digestOf returns the digest of a box of a candidate. That of its whole part is kept in it.
func (b *binning) digestOf(c *candidate, box ingestor.Region) (_ uint64, err error) {
	isWhole := box.Equal(c.Part)
	if isWhole && c.digested {
		return c.Digest, nil
	}
	size := c.source.ChunkSteps()
	steps := model.StepRange{From: c.index / size * size, To: min((c.index/size+1)*size, c.source.Steps())}
	key := digestKey{c.source, fmt.Sprint(box), steps.From}
	digests := b.digests[key]
	if digests == nil {
		if digests, err = c.source.Digests(b.Items, box, steps); err != nil {
			return 0, err
		}
	}
	if size > 1 {
		b.digests[key] = digests
	}
	digest := digests[c.index-steps.From]
	if isWhole {
		c.Digest, c.digested = digest, true
	}
	return digest, nil
}

// byPrecedence orders candidates as first, or else as last, wants them.
func byPrecedence(first bool) func(a, b *candidate) int {
	direction := -1
	if first {
		direction = 1
	}
	return func(a, b *candidate) int {
		byName := cmp.Or(cmp.Compare(a.by.name, b.by.name), cmp.Compare(a.by.uri, b.by.uri))
		return cmp.Or(direction*a.Time.Compare(b.Time), a.by.rank-b.by.rank, direction*byName)
	}
}
