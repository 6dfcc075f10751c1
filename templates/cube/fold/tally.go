package fold

import (
	"encoding/binary"
	"math"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/fold/internal/kernel"
	"github.com/firecube/firecube/templates/cube/view"
)

// tally is what has been folded into a box of one bin so far.
type tally struct {
	method combine.Method
	box    ingestor.Region
	ranks  []int32
	// values are the sums, or the values that have won.
	values []float64
	// marks are the counts, or the serials of the winners. A cell with none is empty.
	marks  []uint32
	memory []byte
}

func newTally(method combine.Method, box ingestor.Region, ranks []int32) *tally {
	cells := box.Len()
	t := &tally{method: method, box: box, ranks: ranks, memory: codec.Buffer(12 * cells)}
	clear(t.memory)
	t.values, t.marks = kernel.As[float64](t.memory[:8*cells]), kernel.As[uint32](t.memory[8*cells:])
	return t
}

func (t *tally) recycle() { codec.Recycle(t.memory) }

// add folds in an input's values.
func (t *tally) add(input Input, values rows) {
	var digest uint64
	values.runs(t.box, input.Part, func(r run) {
		kept, marks := t.values[r.at:][:len(r.values)], t.marks[r.at:][:len(r.values)]
		if t.method.Adds() && r.cells == nil {
			digest += r.weight * kernel.Add(kept, marks, r.values, r.keys)
			return
		}
		digest += r.weight * kernel.Digest(r.values, r.keys)
		if t.method.Picks() {
			pick(kept, marks, r.values, input.Serial, t.ranks)
		} else {
			count(kept, marks, r, t.method)
		}
	})
	if input.Digests {
		atomic.AddUint64(&input.Digest, digest)
	}
}

// pick gives a contribution the cells in which it has a value and outranks their source.
func pick(kept []float64, sources []uint32, values []float64, serial uint16, ranks []int32) {
	rank := ranks[serial]
	for i, value := range values {
		source := int(sources[i])
		if !math.IsNaN(value) && (source == 0 || source >= len(ranks) || rank < ranks[source]) {
			kept[i], sources[i] = value, uint32(serial)
		}
	}
}

// count folds in values by any method that counts them.
func count(kept []float64, counts []uint32, r run, method combine.Method) {
	adds, least := method.Adds(), method == combine.Min
	for i, value := range r.values {
		switch {
		case math.IsNaN(value):
			continue
		case counts[i] == 0:
			kept[i] = value
		case adds:
			kept[i] += value
		case least:
			kept[i] = min(kept[i], value)
		default:
			kept[i] = max(kept[i], value)
		}
		if r.cells == nil {
			counts[i]++
		} else {
			counts[i] += uint32(r.cells[i].Count)
		}
	}
}

// restore takes a part from the stored values of the arrays, the first of which has a form.
func (t *tally) restore(part ingestor.Region, form view.Form, raw [][]byte) {
	stored := newTally(t.method, part, nil)
	defer stored.recycle()
	form.Decode(stored.values, raw[0])
	for i := range stored.marks {
		if t.method.Picks() {
			stored.marks[i] = uint32(binary.LittleEndian.Uint16(raw[1][2*i:]))
		} else {
			stored.marks[i] = binary.LittleEndian.Uint32(raw[1][4*i:])
		}
	}
	// Only the remainder of a sum is kept, which loses nothing and has far fewer digits to store.
	if isMean := t.method == combine.Mean; t.method.Adds() {
		for i, remainder := range kernel.As[float64](raw[2]) {
			stored.values[i] = kernel.Shown(stored.values[i], stored.marks[i], isMean) + remainder
		}
	}
	ingestor.CopyRegion(t.values, t.box, stored.values, part, 1)
	ingestor.CopyRegion(t.marks, t.box, stored.marks, part, 1)
}
