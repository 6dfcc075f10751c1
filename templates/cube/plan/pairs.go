package plan

import (
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
)

// pairing finds the overlaps of one stretch.
type pairing struct {
	*planner
	axis    int
	stretch model.Stretch
	entries map[*model.Holder]*entry
	// Unless everyPair is set, an entry is paired with only the last holder of each part. abridged says that one was.
	everyPair, abridged bool
	// held has the parts of the holders so far, by array.
	held map[string]*heldParts
}

// heldParts are distinct parts of an array, with the numbers of each one's holders.
type heldParts struct {
	model.BoxIndex
	holders [][]int
}

func (h *heldParts) add(part ingestor.Region, holder int) {
	for number := range h.Meeting(part) {
		if h.Boxes[number].Equal(part) {
			h.holders[number] = append(h.holders[number], holder)
			return
		}
	}
	h.Add(part)
	h.holders = append(h.holders, []int{holder})
}

// overlaps pairs each entry with the holders before it. Stored holders come first.
func (p *pairing) overlaps() (overlaps []overlap) {
	holders := p.stretch.Now.Holders()
	if len(holders) < 2 {
		return nil
	}
	p.held = map[string]*heldParts{}
	for number, own := range holders {
		if e := p.entries[own]; e != nil {
			shared := p.sharedParts(e)
			for _, other := range slices.Sorted(maps.Keys(shared)) {
				overlaps = append(overlaps, overlap{
					Stretch: p.stretch, entry: e, own: own,
					other: holders[other], rival: p.entries[holders[other]], shared: shared[other],
				})
			}
		}
		for path := range own.Paths() {
			p.list(path, own, number)
		}
	}
	return overlaps
}

func (p *pairing) list(path string, holder *model.Holder, number int) {
	s := p.specs[path]
	if s == nil || s.axis != p.axis || s.role == intake.Time || s.role == intake.BinBounds || s.IsCombined() {
		return
	}
	if p.held[path] == nil {
		p.held[path] = &heldParts{}
	}
	for _, part := range holder.Parts(path) {
		p.held[path].add(part, number)
	}
}

// sharedParts returns what an entry has in common with earlier holders, by their numbers.
func (p *pairing) sharedParts(e *entry) (shared map[int][]sharedPart) {
	for _, s := range e.supplies {
		held := p.held[s.array]
		if held == nil {
			continue
		}
		for number := range held.Meeting(s.part) {
			for i, earlier := range slices.Backward(held.holders[number]) {
				other := p.stretch.Now.Holders()[earlier]
				ranked := p.rankOf(e.Item.URI, e.Item.Name) != p.rankOf(other.URI, other.Name)
				layered := s.Sparse && !ranked && (other.URI != e.Item.URI || p.OnOverlap != contract.OverlapReplace)
				if !p.needsComparing(e, other) || layered && p.ordersLayers(other) {
					continue
				}
				if shared == nil {
					shared = map[int][]sharedPart{}
				}
				shared[earlier] = append(shared[earlier], sharedPart{s, s.part.Intersect(held.Boxes[number]), layered})
				if i > 0 && !p.everyPair && !layered {
					p.abridged = true
					break
				}
			}
		}
	}
	return shared
}

// ordersLayers reports whether the user has said whose value counts where an entry and a holder both have one.
func (p *pairing) ordersLayers(other *model.Holder) bool {
	forced := p.Force && p.entries[other] == nil
	return forced || p.OnOverlap == contract.OverlapKeep || p.OnOverlap == contract.OverlapReplace
}
