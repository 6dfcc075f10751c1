package plan

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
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
