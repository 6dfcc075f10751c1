// Package fold is the arithmetic of combining: it folds the values of items into those that a cube has
// stored, by mean, sum, min, max, first or last. It knows nothing of which values count, or of the log.
package fold

import (
	"cmp"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/precision"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/model"
)

const (
	// stripCells are so few that their sums stay in the cache while all steps are added to them.
	stripCells = 32 << 10
	// openItems is the most items that are read by turns. With more, opening them again would cost too much.
	openItems = 64
)

// Fold is all that one commit folds into an array and its companions.
type Fold struct {
	Method combine.Method
	// Rounding, unless it is zero, makes the published values.
	Rounding precision.Rounding
	// Bins are by position along time. A static array has one, at 0.
	Bins map[int]*Bin
}

// Bin is what goes into one step.
type Bin struct {
	// Stored are the parts whose stored values count. They lie Shift steps further on.
	Stored model.BoxIndex
	Shift  int
	// Ranks has a rank for each serial, under first and last. The lowest wins.
	Ranks []int32

	inputs []Input
	boxes  model.BoxIndex
}

// Input is a contribution, or a box of one, that is folded in.
type Input struct {
	*model.Contribution
	Source *Source
	// Index is that of its time in the source.
	Index int
	Box   ingestor.Region
	// Digests has the contribution's Digest worked out on the way.
	Digests bool
	// step is the position of its bin.
	step int
}

// Add gives the bin an input.
func (b *Bin) Add(input Input) {
	b.inputs = append(b.inputs, input)
	b.boxes.Add(input.Box)
}

// Reader gives the new values of an array and its companions, as a chunkwriter.Joined does.
type Reader struct {
	*Fold
	// Arrays are the results, then the counts or the sources, and then any remainders.
	Arrays []*model.Array
	Items  Items
	// Stored returns the values that each of Arrays has some steps further on.
	Stored   func(shift int) chunkwriter.Joined
	Progress func(bytes int64)
}

// Tiles returns the blocks in which to read some steps that a source has a part in: those that
// decode each of its chunks once, or else the array's own chunks. The source may be nil.
func (r *Reader) Tiles(s *Source, steps model.StepRange) (tile, origin []int) {
	a := r.Arrays[0]
	var part, corner []int
	if s != nil {
		part, corner = s.tiles()
	}
	if part == nil {
		return a.Zarr.Chunks, make([]int, len(a.Zarr.Chunks))
	}
	// A tile is held in memory with all its bins, so it spans about as many as a chunk of the source.
	bins := min(steps.Len(), ingestor.CeilDiv(s.ChunkSteps()*s.Bins, s.Steps()))
	return model.WithTime(part, a.Along, max(bins, 1)), model.WithTime(corner, a.Along, steps.From)
}

// Read fills dst with the byte planes of one array after another.
func (r *Reader) Read(region ingestor.Region, dst []byte) error {
	a := r.Arrays[0]
	part, steps := a.PartOf(region), a.StepsOf(region)
	steps.To = max(steps.To, steps.From+1) // a static array has one bin
	stored, err := r.readStored(region, steps)
	if err != nil {
		return err
	}
	defer stored.recycle()
	inputs, strips := r.inputsWithin(part, steps), []ingestor.Region{part}
	if suitStrips(inputs) {
		strips = stripsOf(part, stripCells)
	}
	out := newPublisher(r, region, dst)
	defer out.recycle()
	for _, strip := range strips {
		tallies := make([]*tally, steps.Len())
		for i := range tallies {
			tallies[i] = newTally(r.Method, strip, r.Bins[steps.From+i].Ranks)
			stored.restore(tallies[i], steps.From+i)
		}
		tallyOf := func(input Input) *tally { return tallies[input.step-steps.From] }
		if err := r.foldIn(inputs, strip, tallyOf); err != nil {
			return err
		}
		for i, t := range tallies {
			if err := out.publish(t, steps.From+i); err != nil {
				return err
			}
			t.recycle()
		}
	}
	return nil
}

// inputsWithin returns those that meet a box, in the order in which their sources have them.
func (r *Reader) inputsWithin(part ingestor.Region, steps model.StepRange) (inputs []Input) {
	for step := steps.From; step < steps.To; step++ {
		for number := range r.Bins[step].boxes.Meeting(part) {
			input := r.Bins[step].inputs[number]
			input.step = step
			inputs = append(inputs, input)
		}
	}
	slices.SortStableFunc(inputs, func(a, b Input) int {
		return cmp.Or(a.Source.Order-b.Source.Order, slices.Compare(a.Box.Start, b.Box.Start), a.Index-b.Index)
	})
	return inputs
}

// suitStrips reports whether a small part of each input is as cheap to read as a large one.
func suitStrips(inputs []Input) bool {
	sources := 0
	for i, input := range inputs {
		if input.Source.Variable.Chunks != nil {
			return false
		}
		if i == 0 || input.Source != inputs[i-1].Source {
			sources++
		}
	}
	return sources <= openItems
}

// stripsOf cuts a part into boxes of at most some cells, which follow each other in C order.
func stripsOf(part ingestor.Region, cells int) (strips []ingestor.Region) {
	shape := chunkwriter.Grow(slices.Repeat([]int{1}, len(part.Shape)), part.Shape, 1, cells)
	for strip := range chunkwriter.Tiles(part, shape, part.Start) {
		strips = append(strips, strip.Intersect(part))
	}
	return strips
}

// foldIn adds what some inputs have within a strip to their tallies. It reads neighbouring steps together.
func (r *Reader) foldIn(inputs []Input, strip ingestor.Region, tallyOf func(Input) *tally) error {
	for len(inputs) > 0 {
		first, box := inputs[0], inputs[0].Box.Intersect(strip)
		count, most := 1, first.Source.stepsAtOnce(first.Index, box)
		for count < min(most, len(inputs)) && inputs[count].follows(inputs[count-1]) {
			count++
		}
		together := inputs[:count]
		if inputs = inputs[count:]; box.Len() == 0 {
			continue
		}
		steps := model.StepRange{From: first.Index, To: first.Index + count}
		err := first.Source.scan(r.Items, box, steps, func(index int, values rows) {
			input := together[index-first.Index]
			tallyOf(input).add(input, values)
		})
		if err != nil {
			return err
		}
		r.Progress(int64(count * box.Len() * first.Source.Variable.Form.Type.Size()))
	}
	return nil
}

func (i Input) follows(earlier Input) bool {
	return i.Source == earlier.Source && i.Index == earlier.Index+1 && i.Box.Equal(earlier.Box)
}

func recycleAll(buffers [][]byte) {
	for _, buffer := range buffers {
		codec.Recycle(buffer)
	}
}
