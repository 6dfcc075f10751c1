package fold

import (
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/fold/internal/kernel"
	"github.com/firecube/firecube/templates/cube/model"
)

// publishedCells are encoded at a time, so that they stay in the cache.
const publishedCells = 8 << 10

// publisher turns tallies into the byte planes of a region of the arrays.
type publisher struct {
	*Reader
	region ingestor.Region
	planes []byte
	// These have room for publishedCells of any type.
	results, elements, shuffled []byte
}

func newPublisher(r *Reader, region ingestor.Region, planes []byte) *publisher {
	const size = 8 * publishedCells
	return &publisher{r, region, planes, codec.Buffer(size), codec.Buffer(size), codec.Buffer(size)}
}

func (p *publisher) recycle() { recycleAll([][]byte{p.results, p.elements, p.shuffled}) }

// publish encodes the tally of a step.
func (p *publisher) publish(t *tally, step int) error {
	done := 0
	for _, strip := range stripsOf(t.box, publishedCells) {
		box := p.Arrays[0].Box(strip, model.StepRange{From: step, To: step + 1})
		if err := p.encode(box, t.values[done:][:strip.Len()], t.marks[done:][:strip.Len()]); err != nil {
			return err
		}
		done += strip.Len()
	}
	return nil
}

func (p *publisher) encode(box ingestor.Region, values []float64, marks []uint32) error {
	a, results := p.Arrays[0], kernel.As[float64](p.results)[:len(values)]
	kernel.Results(results, values, marks, p.Method == combine.Mean)
	published := p.elements[:len(values)*a.Zarr.Type.Size()]
	if p.Rounding.Type == "" {
		encode(published, results, a)
	} else if err := p.Rounding.Encode(published, results); err != nil {
		return err
	}
	planes := p.put(p.planes, box, published)
	if p.Method.Picks() {
		serials := kernel.As[uint16](p.elements)[:len(marks)]
		for i, serial := range marks {
			serials[i] = uint16(serial)
		}
		p.put(planes, box, kernel.Bytes(serials))
		return nil
	}
	if planes = p.put(planes, box, kernel.Bytes(marks)); p.Method.Adds() {
		a.Form().Decode(results, published)
		kernel.Remainders(results, values, marks, p.Method == combine.Mean)
		p.put(planes, box, kernel.Bytes(results))
	}
	return nil
}

// put copies the elements of a box into the first of some planes, and returns the planes after those.
func (p *publisher) put(planes []byte, box ingestor.Region, elements []byte) []byte {
	cells := box.Len()
	codec.Shuffle(p.shuffled, elements, len(elements)/cells)
	for plane := 0; plane < len(elements); plane += cells {
		ingestor.CopyRegion(planes, p.region, p.shuffled[plane:], box, 1)
		planes = planes[p.region.Len():]
	}
	return planes
}

// encode fills dst with the elements of an array that stand for some values. Unless the array holds
// plain floats, each value is one that such an element was decoded to.
func encode(dst []byte, values []float64, a *model.Array) {
	encoding, fill := a.Form().Encoding(), a.Zarr.FillElement()
	if encoding.Packed() {
		for i, value := range values {
			values[i] = (value - encoding.Offset) / encoding.Scale
		}
	}
	switch size := encoding.Type.Size(); {
	case encoding.Type == ingestor.Float32:
		kernel.Narrow(kernel.As[float32](dst), values, kernel.As[float32](fill)[0])
	case encoding.Type == ingestor.Float64:
		missing := kernel.As[float64](fill)[0]
		for i, value := range values {
			if math.IsNaN(value) {
				values[i] = missing
			}
		}
		copy(dst, kernel.Bytes(values))
	case size == 1:
		encodeIntegers(dst, values, fill)
	case size == 2:
		encodeIntegers(kernel.As[uint16](dst), values, fill)
	default:
		encodeIntegers(kernel.As[uint32](dst), values, fill)
	}
}

// encodeIntegers stores the bits of the nearest integers, with or without a sign.
func encodeIntegers[T uint8 | uint16 | uint32](dst []T, values []float64, fill []byte) {
	// A float this large has no fraction, so adding it rounds a value and leaves that in the lowest bits.
	const rounder = 3 << 51
	missing := kernel.As[T](fill)[0]
	for i, value := range values {
		element := T(math.Float64bits(value + rounder))
		if math.IsNaN(value) {
			element = missing
		}
		dst[i] = element
	}
}
