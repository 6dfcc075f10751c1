package plan

import (
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// A block is a quarter as long as it is far from the steps that are likely to change next, and at
// most a 64th of the item. So a record has about a hundred for each array, however long the item is.
const (
	blocksPerDistance = 4
	fewestBlocks      = 64
	digestSize        = 8
)

// fingerprint is what an item's record keeps of a supply whose reader has versions. When the
// item changes, the blocks of steps that still have their digests need not be read.
type fingerprint struct {
	Array string          `json:"array"`
	Part  ingestor.Region `json:"part"`
	// Lengths cut the item's steps into blocks, in order of time. Digests has digestSize bytes for each.
	Lengths []int  `json:"lengths"`
	Digests []byte `json:"digests"`
}

// intactBox is a part of an array at some times, where the cube has what a changed item still says.
type intactBox struct {
	part  ingestor.Region
	times timeline.Times
}

// digest covers a part of a supply at a block of the entry's steps, and their times. It is 0 if that has no version.
func (e *entry) digest(items Reader, s supply, part ingestor.Region, axis int, block model.StepRange) uint64 {
	own := &e.steps[axis]
	span := model.StepRange{From: own.Source(block.From)}
	var listed []byte
	for i := block.From; i < block.To; i++ {
		index := own.Source(i)
		span = model.StepRange{From: min(span.From, index), To: max(span.To, index+1)}
		listed = binary.AppendVarint(listed, int64(index))
		listed = binary.AppendVarint(listed, timeline.Micros(own.Times[i]))
	}
	timeFirst := view.View{
		Variable: items.Values(e.Header, s.Variable, false), From: s.Form,
		Mapping: model.WithTime(s.mapping, 0, view.Dim{Source: s.Along}),
	}
	version := timeFirst.Version(model.BoxOf(part, 0, span))
	if version == 0 {
		return 0
	}
	return xxh3.HashSeed(listed, version)
}

// fingerprints returns those of an entry for its record, or nil.
func (c *course) fingerprints(e *entry, after *model.Cube) json.RawMessage {
	var prints []fingerprint
	for _, s := range e.supplies {
		a := after.Array(s.array)
		if !s.Versioned || s.Along == model.Static || a.Role.IsDerived() || len(e.times(a.Axis)) < 2 {
			continue
		}
		// Under keep, the cube may have other values where a sparse variable holds these.
		if s.Sparse && c.OnOverlap == contract.OverlapKeep {
			continue
		}
		chunkSteps := 1
		if s.Chunks != nil {
			chunkSteps = max(s.Chunks[s.Along], 1)
		}
		next := fingerprint{Array: s.array, Part: s.part}
		for _, block := range cutBlocks(len(e.times(a.Axis)), chunkSteps, e.lastChanged(a.Axis)) {
			next.Lengths = append(next.Lengths, block.Len())
			next.Digests = binary.LittleEndian.AppendUint64(next.Digests, e.digest(c.items, s, s.part, a.Axis, block))
		}
		prints = append(prints, next)
	}
	if prints == nil {
		return nil
	}
	document, _ := json.Marshal(prints) // cannot fail on numbers
	return document
}

// lastChanged is the latest of the entry's steps at which it replaces its own values, or else its last step.
// A source whose slots are being filled changes next to that.
func (e *entry) lastChanged(axis int) int {
	last := -1
	for _, taken := range e.takes {
		if taken.uri == e.Item.URI && taken.Axis == axis {
			step, _ := e.times(axis).Find(taken.Times.Last())
			last = max(last, step)
		}
	}
	if last < 0 {
		return len(e.times(axis)) - 1
	}
	return last
}

// cutBlocks cuts steps into blocks of whole chunks, which are shortest at the end and around the step focus.
func cutBlocks(steps, chunkSteps, focus int) (blocks []model.StepRange) {
	for from := 0; from < steps; {
		distance := min(steps-from, max(from-focus, focus-from))
		chunks := max(min(distance/blocksPerDistance, steps/fewestBlocks)/chunkSteps, 1)
		to := min(from+chunks*chunkSteps, steps)
		blocks, from = append(blocks, model.StepRange{From: from, To: to}), to
	}
	return blocks
}

// findIntact returns, by array, where the fingerprints of a changed item show that it is as the cube has it.
func (p *planner) findIntact(e *entry) map[string][]intactBox {
	var prints []fingerprint
	// Fingerprints go by position, so they say nothing once labels have moved. Without them, all is compared.
	if e.record == nil || p.Force || p.room != nil || json.Unmarshal(e.record.Fingerprints, &prints) != nil {
		return nil
	}
	held, _ := p.Records.Held(e.Item.URI) // the cube was loaded from them
	current, _ := held.Split(model.Current)
	intact := map[string][]intactBox{}
	for _, earlier := range prints {
		a := p.base.Array(earlier.Array)
		at := slices.IndexFunc(e.supplies, earlier.liesIn)
		if a == nil || !a.Timed() || at < 0 || len(earlier.Digests) != digestSize*len(earlier.Lengths) {
			continue
		}
		// The cube has the recorded version only where the item has not lost it since.
		stored := slices.DeleteFunc(slices.Clone(current), func(holding model.Holding) bool {
			return !covers(holding.Parts(a.Path), earlier.Part)
		}).On(a.Axis)
		for _, block := range e.sameBlocks(p.Items, e.supplies[at], a.Axis, earlier, stored) {
			intact[a.Path] = append(intact[a.Path], intactBox{earlier.Part, e.times(a.Axis)[block.From:block.To]})
		}
	}
	return intact
}

func (f fingerprint) liesIn(s supply) bool {
	rank := len(s.part.Shape)
	fits := s.array == f.Array && s.Along != model.Static && len(f.Part.Start) == rank && len(f.Part.Shape) == rank
	return fits && s.part.Intersect(f.Part).Equal(f.Part)
}

// sameBlocks returns the entry's steps that still have their digests, as far as their times are among the stored.
func (e *entry) sameBlocks(
	items Reader, s supply, axis int, earlier fingerprint, stored timeline.Times,
) []model.StepRange {
	var same []model.StepRange
	var block model.StepRange
	times := e.times(axis)
	for i, length := range earlier.Lengths {
		if length < 1 || length > len(times)-block.To {
			break
		}
		block = model.StepRange{From: block.To, To: block.To + length}
		recorded := binary.LittleEndian.Uint64(earlier.Digests[digestSize*i:])
		if recorded == 0 || recorded != e.digest(items, s, earlier.Part, axis, block) {
			continue
		}
		for step := block.From; step < block.To; step++ {
			if stored.Has(times[step]) {
				same = append(same, model.StepRange{From: step, To: step + 1})
			}
		}
	}
	return model.JoinRanges(same)
}

// outside returns what some intact boxes leave of a box, at the positions of a timeline that has their times.
func outside(intact []intactBox, box ingestor.Region, along int, line model.Timeline) []ingestor.Region {
	holes := make([]ingestor.Region, len(intact))
	for i, hole := range intact {
		first, _ := line.Find(hole.times[0])
		last, _ := line.Find(hole.times.Last())
		holes[i] = model.BoxOf(hole.part, along, model.StepRange{From: first, To: last + 1})
	}
	return model.Subtract([]ingestor.Region{box}, holes...)
}

// toCompare narrows the entry's values in an overlap with a stored item to those that may have changed.
func (o *overlap) toCompare(all []shown, s *spec, joined model.Timeline) (rest []shown) {
	if o.rival != nil {
		return all
	}
	for _, values := range all {
		for _, box := range outside(o.entry.intact[s.path], values.box, s.along, joined) {
			rest = append(rest, shown{box, values.View})
		}
	}
	return rest
}

// toWrite drops from an entry's writes what is intact and stays stored. Only sparse values would be written again.
func (f *filling) toWrite(all []change.Write, e *entry, a *model.Array) (rest []change.Write) {
	if len(e.intact[a.Path]) == 0 {
		return all
	}
	own := slices.DeleteFunc(slices.Clone(f.stretch.Then.Holders()), func(h *model.Holder) bool {
		return h.URI != e.Item.URI
	})
	staying := slices.DeleteFunc(slices.Clone(e.intact[a.Path]), func(box intactBox) bool {
		return !covers(model.PartsOf(own, a.Path), box.part)
	})
	for _, write := range all {
		for _, box := range outside(staying, a.Box(write.Part, write.Steps), a.Along, f.set.After.Timelines[f.axis]) {
			write.Part, write.Steps = a.PartOf(box), a.StepsOf(box)
			rest = append(rest, write)
		}
	}
	return rest
}

func covers(parts []ingestor.Region, part ingestor.Region) bool {
	return len(model.Subtract([]ingestor.Region{part}, parts...)) == 0
}
