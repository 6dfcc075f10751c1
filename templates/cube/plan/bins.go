package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/fold"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// bin is what has been contributed to one step, and what the run makes of that.
type bin struct {
	model.Bin
	// all are its candidates, the stored ones first. rivals has them by array and time, and owned by item.
	all    []*candidate
	rivals map[moment][]*candidate
	owned  map[uint64][]*candidate
	// resets are the parts, by array, whose stored values are given up and worked out again.
	resets map[string][]ingestor.Region
	// ranks are those of fold.Bin, by array.
	ranks map[string][]int32
}

// moment is one of the items' own times, in one array.
type moment struct {
	array string
	time  cf.Time
}

// contributor is an item as its contributions see it.
type contributor struct {
	key       uint64
	uri, name string
	// rank is its place under the option prefer.
	rank int
	// entry is set if the run has the item, and bins are then those that it has or had a part in.
	entry *entry
	bins  []*bin
}

// candidate is a contribution that is stored, or that an item offers.
type candidate struct {
	model.Contribution
	by *contributor
	// source has its values at an index, if its item is at hand.
	source *fold.Source
	index  int
	// stored says that the cube has it folded in, and digested that its Digest is known.
	stored, digested bool
	// out says that it does not count any more. ousted is the entry that is the cause, if one is.
	out    bool
	ousted *entry
	// renewed says that a forced item has it still.
	renewed bool
	// folds are the boxes of it that are to be folded in.
	folds []ingestor.Region
}

// binning is the settling of what counts in each bin.
type binning struct {
	*planner
	bins     map[model.Bin]*bin
	receipts map[model.Bin][]uint64
	// contributors are by key.
	contributors map[uint64]*contributor
	sources      int
	digests      map[digestKey][]uint64
}

// keyOf returns the Holder.Key of an item: the one in its record, or a new one.
func (p *planner) keyOf(item *ingestor.Item) uint64 {
	if !p.Combine.Combines() {
		return 0
	}
	holdings, _ := p.Records.Holdings(item.URI) // the cube was loaded from them
	if len(holdings) > 0 && holdings[0].Key != 0 {
		return holdings[0].Key
	}
	return xxh3.HashString(fmt.Sprint(item.URI, " ", item.Size, " ", item.ModTime.UnixNano(), " ", item.ETag)) | 1
}

// settleBins decides which values count where they are combined, and what must be folded in for that.
func (p *planner) settleBins() error {
	if err := p.checkMethodNames(); err != nil || !p.Combine.Combines() || p.Preallocate {
		return err
	}
	b := &binning{
		planner: p, bins: map[model.Bin]*bin{}, receipts: p.Records.Receipts(),
		contributors: map[uint64]*contributor{}, digests: map[digestKey][]uint64{},
	}
	p.contributing = make(map[*entry]*contributor, len(p.entries))
	for _, e := range p.entries {
		own := e.offer[0].Holder
		p.contributing[e] = b.contributorOf(own)
		p.contributing[e].entry = e
	}
	// What an item gives up itself must be gone before it can conflict with another.
	offers := make([][]offer, len(p.entries))
	for i, e := range p.entries {
		var err error
		if offers[i], err = b.renew(p.contributing[e]); p.skip(err) != nil {
			return err
		}
	}
	for i, e := range p.entries {
		if p.leftOut[e.Item.URI] {
			continue
		}
		if err := p.skip(b.contest(offers[i])); err != nil {
			return err
		}
	}
	if len(p.leftOut) > 0 {
		return nil
	}
	byTime := func(x, y model.Bin) int { return cmp.Or(x.Axis-y.Axis, x.Time.Compare(y.Time)) }
	for _, at := range slices.SortedFunc(maps.Keys(b.bins), byTime) {
		if err := p.skip(b.resolve(b.bins[at])); err != nil {
			return err
		}
	}
	return nil
}

func (b *binning) contributorOf(holder *model.Holder) *contributor {
	if b.contributors[holder.Key] == nil {
		rank := b.rankOf(holder.URI, holder.Name)
		b.contributors[holder.Key] = &contributor{key: holder.Key, uri: holder.URI, name: holder.Name, rank: rank}
	}
	return b.contributors[holder.Key]
}

// holdersOf returns those of a bin before the run.
func (b *binning) holdersOf(at model.Bin) ([]*model.Holder, error) {
	if at.Axis != model.Static {
		return b.Cube.BinAt(at), nil
	}
	return b.Records.AllHolders()
}

// visit returns a bin that an item has to do with, which it reads from the log if need be.
func (b *binning) visit(by *contributor, at model.Bin) (visited *bin, err error) {
	if b.bins[at] == nil {
		if b.bins[at], err = b.load(at, by.entry); err != nil {
			return nil, err
		}
	}
	visited = b.bins[at]
	if visited.owned[by.key] == nil {
		visited.owned[by.key] = []*candidate{}
	}
	if len(by.bins) == 0 || by.bins[len(by.bins)-1] != visited {
		by.bins = append(by.bins, visited)
	}
	return visited, nil
}

func (b *binning) load(at model.Bin, visitor *entry) (*bin, error) {
	loaded := &bin{Bin: at, rivals: map[moment][]*candidate{}, owned: map[uint64][]*candidate{}}
	holders, err := b.holdersOf(at)
	if err != nil {
		return nil, err
	}
	byKey := map[uint64][]*model.Holder{}
	for _, holder := range holders {
		byKey[holder.Key] = append(byKey[holder.Key], holder)
	}
	for _, key := range b.receipts[at] {
		contributions, err := b.Records.Contributions(model.Receipt{Bin: at, Key: key})
		if err != nil {
			return nil, err
		}
		own, by := byKey[key], cmp.Or(b.contributors[key], &contributor{key: key, name: "an earlier item"})
		if len(own) > 0 {
			by = b.contributorOf(own[0])
		}
		for _, contribution := range contributions {
			c := &candidate{Contribution: *contribution, by: by, stored: true, digested: true}
			// A slot worker may have recorded a new version of the item, which holds nothing here yet.
			if at.Axis != model.Static && !covers(model.PartsOf(own, c.Array), c.Part) {
				c.oust(visitor)
			}
			loaded.add(c)
		}
	}
	return loaded, nil
}

func (b *bin) add(c *candidate) {
	at := moment{c.Array, c.Time}
	b.all, b.rivals[at], b.owned[c.by.key] = append(b.all, c), append(b.rivals[at], c), append(b.owned[c.by.key], c)
}

func (c *candidate) oust(cause *entry) { c.out, c.ousted = true, cause }

// within returns what a candidate has of a box, as one that is yet to be folded in.
func (c *candidate) within(box ingestor.Region) *candidate {
	part := &candidate{Contribution: c.Contribution, by: c.by, source: c.source, index: c.index}
	part.Part, part.Digest, part.Serial = box, 0, 0
	return part
}

// without returns what is left of a candidate beside a box.
func (c *candidate) without(box ingestor.Region) (rest []*candidate) {
	for _, part := range model.Subtract([]ingestor.Region{c.Part}, box) {
		rest = append(rest, c.within(part))
	}
	return rest
}

// offer is a candidate of an entry, and the bin that it is for.
type offer struct {
	*candidate
	bin *bin
}

// offersOf lists all that an entry has for the bins of the run's share.
func (b *binning) offersOf(by *contributor) (offers []offer, err error) {
	e := by.entry
	for _, s := range e.supplies {
		spec := b.specs[s.array]
		if spec.Method == "" {
			continue
		}
		b.sources++
		source := &fold.Source{Header: e.Header, Variable: b.sourceVariable(s.Variable), Mapping: s.mapping}
		own, bins := intakeSteps(e, s, spec)
		source.Order, source.Bins = b.sources, len(bins)
		place := placeOf(e, s)
		for i, time := range own.Times {
			at := model.Bin{Axis: spec.axis, Time: bins.Until(time).Last()}
			if !b.binsTimes() { // the time may have moved to its slot
				at.Time, time = bins[i], bins[i]
			}
			if !b.Share.Has(at.Axis, at.Time) {
				continue
			}
			next := offer{candidate: &candidate{by: by, source: source, index: own.Source(i)}}
			next.Contribution = model.Contribution{Array: s.array, Part: s.part, Time: time, Place: place}
			if next.bin, err = b.visit(by, at); err != nil {
				return nil, err
			}
			offers = append(offers, next)
		}
	}
	return offers, nil
}

// intakeSteps returns a supply's own steps, and the bins that they fall into. A static one has one of each.
func intakeSteps(e *entry, s supply, array *spec) (own intake.Steps, bins timeline.Times) {
	if !array.timed() {
		return intake.Steps{Times: timeline.Times{{}}}, timeline.Times{{}}
	}
	bins = e.times(array.axis)
	if len(bins) == 0 { // the item lies outside grid_bounds
		return own, nil
	}
	return e.Axes[s.Axis].Steps, bins
}

// placeOf identifies the grid on which a supply was observed, whatever was cropped from it.
func placeOf(e *entry, s supply) uint64 {
	var place strings.Builder
	place.WriteString(s.Place)
	for _, labels := range e.Labels {
		if list := labels.List; s.Place == "" && labels.Order == growth.Lattice && len(list) > 0 {
			first, last := list[0].Number, list[len(list)-1].Number
			fmt.Fprintf(&place, "%s %d %g;", labels.Path, len(list), float32(min(first, last)))
		}
	}
	if place.Len() == 0 {
		return 0
	}
	return xxh3.HashString(place.String())
}
