package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/fold"
	"github.com/firecube/firecube/templates/cube/model"
)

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

// spellTime is a candidate's time after " at ", or nothing for a static one.
func (b *binning) spellTime(c *candidate) string {
	if s := b.specs[c.Array]; s.timed() {
		return " at " + b.axes[s.axis].Calendar.Format(c.Time)
	}
	return ""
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
