package fold

import (
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/precision"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/fold/internal/kernel"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// Items lends the variables of items. An intake.Reader is one.
type Items interface {
	Lend(h *intake.Header, v *intake.Variable, read func(*ingestor.Variable) error) error
}

// Source is a variable of an item, placed in one step of an array.
type Source struct {
	Header   *intake.Header
	Variable *intake.Variable
	Mapping  view.Mapping
	// Order is its place among the sources of a run, and Bins how many of those its times fall into.
	Order, Bins int
}

// Steps counts the source's times.
func (s *Source) Steps() int {
	if s.Variable.Along == model.Static {
		return 1
	}
	return s.Variable.Shape[s.Variable.Along]
}

// ChunkSteps counts the times that the source decodes together.
func (s *Source) ChunkSteps() int {
	if v := s.Variable; v.Along != model.Static && v.Chunks != nil && !v.Streamed {
		return max(min(v.Chunks[v.Along], s.Steps()), 1)
	}
	return 1
}

// stepsAtOnce is how many steps of a box are best read together, from an index on.
func (s *Source) stepsAtOnce(index int, box ingestor.Region) int {
	if v := s.Variable; v.ChunkOffset != nil && v.Along != model.Static {
		index += v.ChunkOffset[v.Along]
	}
	size := s.ChunkSteps()
	chunks := max(stripCells/max(size*box.Len(), 1), 1)
	return chunks*size - index%size
}

// rows is the values of a box at one step, as the source has them.
type rows struct {
	box  ingestor.Region
	form view.Form
	raw  []byte
	// gathered says that raw holds a combine.Cell for each cell.
	gathered bool
}

// cellForm has the size of a combine.Cell, so that a view can put cells in order.
var cellForm = view.Form{Type: ingestor.Complex128}

// scan reads a box at some of the source's indexes along time. It may skip steps that hold nothing.
func (s *Source) scan(items Items, box ingestor.Region, steps model.StepRange, each func(int, rows)) error {
	time := view.Dim{Source: s.Variable.Along}
	if s.Variable.Along == model.Static {
		time.Source = view.Repeat
	}
	return items.Lend(s.Header, s.Variable, func(v *ingestor.Variable) error {
		shown := view.View{Variable: v, Mapping: model.WithTime(s.Mapping, 0, time), From: s.Variable.Form}
		if rounded, isRounded := v.Data.(*precision.Rounded); isRounded { // only what is published is rounded
			exact, err := rounded.Input(rounded.Source)
			if err != nil {
				return err
			}
			shown.Variable, shown.From = rounded.Source, view.DecodedBy(exact.Encoding)
		}
		gathered, isGathered := shown.Variable.Data.(combine.Gathered)
		found := true
		if isGathered {
			cells := ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) (err error) {
				found, err = gathered.Cells(region, kernel.As[combine.Cell](dst))
				return err
			})
			shown.Variable, shown.From = &ingestor.Variable{Shape: v.Shape, Data: cells}, cellForm
		}
		if shown.To = shown.From; shown.From.MayRound() {
			shown.To = shown.From.Wide() // the conversion refuses what it would round
		}
		size := box.Len() * shown.To.Type.Size()
		raw := codec.Buffer(size * steps.Len())
		defer codec.Recycle(raw)
		if err := shown.Read(model.BoxOf(box, 0, steps), raw); err != nil || !found {
			return err
		}
		for i := range steps.Len() {
			each(steps.From+i, rows{box, shown.To, raw[i*size:][:size], isGathered})
		}
		return nil
	})
}

// run is neighbouring cells of a row.
type run struct {
	// values has NaN for missing ones. cells is set too if the source has gathered them.
	values []float64
	cells  []combine.Cell
	// at is the place of the first in the box that they go into.
	at int
	// keys weigh each value in a digest, and weight the whole run.
	keys   []uint32
	weight uint64
}

// runs decodes the rows for a box that they go into. A digest goes by places within whole, which is a
// contribution's part, and is the same however that is cut into boxes.
func (r rows) runs(into, whole ingestor.Region, each func(run)) {
	buffer := codec.Buffer(8 * kernel.Keys)
	defer codec.Recycle(buffer)
	length, last, width := 1, len(r.box.Shape)-1, r.form.Type.Size()
	if last >= 0 {
		length = r.box.Shape[last]
	}
	for first := 0; first < r.box.Len(); first += length {
		at, place := offsetIn(into, r.box, first), offsetIn(whole, r.box, first)
		for done := 0; done < length; {
			key := (place + done) % kernel.Keys
			count := min(length-done, kernel.Keys-key)
			next := run{values: kernel.As[float64](buffer)[:count], at: at + done}
			next.keys, next.weight = kernel.KeysFrom(key), kernel.Weight((place+done)/kernel.Keys)
			raw := r.raw[(first+done)*width:][:count*width]
			if r.gathered {
				next.cells = kernel.As[combine.Cell](raw)
				valuesOf(next.values, next.cells)
			} else {
				r.form.Decode(next.values, raw)
			}
			each(next)
			done += count
		}
	}
}

func valuesOf(dst []float64, cells []combine.Cell) {
	for i, cell := range cells {
		if dst[i] = cell.Value; cell.Count == 0 {
			dst[i] = math.NaN()
		}
	}
}

// offsetIn returns the place in an outer box of the nth cell of an inner one.
func offsetIn(outer, inner ingestor.Region, n int) (offset int) {
	stride := 1
	for d := len(inner.Shape) - 1; d >= 0; d-- {
		offset += (inner.Start[d] - outer.Start[d] + n%inner.Shape[d]) * stride
		n, stride = n/inner.Shape[d], stride*outer.Shape[d]
	}
	return offset
}

// Digests returns the digest of a part at each of some indexes along time, as folding it in would.
func (s *Source) Digests(items Items, part ingestor.Region, steps model.StepRange) ([]uint64, error) {
	digests := make([]uint64, steps.Len())
	for _, box := range s.blocksOf(part) {
		err := s.scan(items, box, steps, func(index int, values rows) {
			values.runs(part, part, func(r run) {
				digests[index-steps.From] += r.weight * kernel.Digest(r.values, r.keys)
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return digests, nil
}

// tiles returns the grid of the source's chunks within a step of the array, or nil if it has none that suit.
func (s *Source) tiles() (tile, origin []int) {
	v := s.Variable
	if v.Streamed {
		return nil, nil
	}
	chunked := &ingestor.Variable{Shape: v.Shape, Chunks: v.Chunks, ChunkOffset: v.ChunkOffset}
	return view.View{Variable: chunked, Mapping: s.Mapping}.Tiles()
}

// blocksOf cuts a part into boxes that are cheap to read.
func (s *Source) blocksOf(part ingestor.Region) (blocks []ingestor.Region) {
	const blockCells = 256 << 10
	tile, origin := s.tiles()
	if tile == nil {
		return stripsOf(part, blockCells)
	}
	for block := range chunkwriter.Tiles(part, chunkwriter.Grow(tile, part.Shape, s.ChunkSteps(), blockCells), origin) {
		blocks = append(blocks, block.Intersect(part))
	}
	return blocks
}

// Rounding returns how the options dtype and keepbits want the source's values published. It may be zero.
func (s *Source) Rounding(items Items) (rounding precision.Rounding, err error) {
	err = items.Lend(s.Header, s.Variable, func(v *ingestor.Variable) error {
		if rounded, isRounded := v.Data.(*precision.Rounded); isRounded {
			rounding = rounded.Rounding
		}
		return nil
	})
	return rounding, err
}
