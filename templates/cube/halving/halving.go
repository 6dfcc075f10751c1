// Package halving makes one cell of each two by two, for the levels of a pyramid.
// It works on stored values, since packing changes neither a mean nor a mode.
package halving

import (
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
)

// Halver halves the blocks of one array. It is safe for concurrent use.
type Halver struct {
	// plane is the two dimensions that are halved, in their order.
	plane    []int
	width    int
	encoding cf.Encoding
	// fill is the stored value of a missing cell, or nil if no cell can be missing.
	fill []byte
	// hasOtherMarkers says that values besides fill and NaN are missing.
	hasOtherMarkers bool
	rows            rowHalver
}

// Choices are what the user has said of a variable.
type Choices struct {
	// Classes makes the commonest value win.
	Classes bool
	// IgnoresRange lets values outside the valid range into a mean.
	IgnoresRange bool
}

// New returns the halver of a variable along two dimensions. Its values are not read. A missing
// cell holds fill, which is nil if there is none.
func New(v *ingestor.Variable, plane []int, fill []byte, choices Choices) *Halver {
	h := &Halver{plane: plane, width: v.Type.Size(), encoding: cf.EncodingOf(v.Type, v.Attrs), fill: fill}
	h.hasOtherMarkers = fill != nil && (v.Attrs["missing_value"] != nil || v.Type == ingestor.Float16)
	method := method{mode: choices.Classes || hasNoMean(v), fill: fill, rounds: !v.Type.IsFloat()}
	if isAngle(v) {
		method.halfTurn = 180 / math.Abs(h.encoding.Scale)
	}
	if ranged := h.encoding.Within(v.Attrs); ranged.HasRange() && !method.mode && !choices.IgnoresRange {
		method.hasRange = true
		method.low, method.high = ranged.StoredRange()
	}
	h.rows = method.forType(h.encoding.Type)
	return h
}

// Box returns the cells that a box becomes when some dimensions are divided by a factor.
func Box(box ingestor.Region, dims []int, factor int) ingestor.Region {
	coarse := ingestor.Region{Start: slices.Clone(box.Start), Shape: slices.Clone(box.Shape)}
	for _, d := range dims {
		coarse.Start[d] = box.Start[d] / factor
		coarse.Shape[d] = ingestor.CeilDiv(box.Start[d]+box.Shape[d], factor) - coarse.Start[d]
	}
	return coarse
}

// Halve fills dst with the halved values of a box that begins at even positions. It may change src.
// A last row or column that has no neighbour stands alone.
func (h *Halver) Halve(dst, src []byte, box ingestor.Region) {
	if h.hasOtherMarkers {
		h.unifyMissing(src)
	}
	product := func(sizes []int) int { return ingestor.Region{Shape: sizes}.Len() }
	first, second := h.plane[0], h.plane[1]
	rows, between := box.Shape[first], product(box.Shape[first+1:second])
	columns, inner := box.Shape[second], product(box.Shape[second+1:])
	rowBytes, halvedBytes := columns*inner*h.width, (columns+1)/2*inner*h.width
	for outer := range product(box.Shape[:first]) {
		rowAt := func(row, layer int) []byte { return src[((outer*rows+row)*between+layer)*rowBytes:][:rowBytes] }
		for row := 0; row < rows; row += 2 {
			for layer := range between {
				h.halveRows(dst[:halvedBytes], rowAt(row, layer), rowAt(min(row+1, rows-1), layer), inner)
				dst = dst[halvedBytes:]
			}
		}
	}
}

// halveRows takes rows in which each cell has a number of values, such as those of its bands.
func (h *Halver) halveRows(dst, top, bottom []byte, perCell int) {
	if perCell == 1 {
		h.rows(dst, top, bottom)
		return
	}
	columns := len(top) / h.width / perCell
	whole, halved := ingestor.Whole([]int{columns, perCell}), ingestor.Whole([]int{(columns + 1) / 2, perCell})
	buffer := codec.Buffer(3 * columns * h.width)
	defer codec.Recycle(buffer)
	upper, lower, result := buffer[:columns*h.width], buffer[columns*h.width:][:columns*h.width], buffer[2*columns*h.width:]
	for band := range perCell {
		one := ingestor.Region{Start: []int{0, band}, Shape: []int{columns, 1}}
		ingestor.CopyRegion(upper, one, top, whole, h.width)
		ingestor.CopyRegion(lower, one, bottom, whole, h.width)
		one.Shape[0] = halved.Shape[0]
		h.rows(result[:one.Len()*h.width], upper, lower)
		ingestor.CopyRegion(dst, halved, result, one, h.width)
	}
}

// unifyMissing puts the fill value in the place of every other marker.
func (h *Halver) unifyMissing(values []byte) {
	var block [512]float64
	for raw := range slices.Chunk(values, len(block)*h.width) {
		numbers := block[:len(raw)/h.width]
		h.encoding.Decode(numbers, raw)
		for i, number := range numbers {
			if math.IsNaN(number) {
				copy(raw[i*h.width:], h.fill)
			}
		}
	}
}

// Centres returns the coordinates of cells that each join a number of finer ones. The last cell
// is as wide as the others, even where the finer ones end within it. Longitudes may wrap around.
func Centres(fine []float64, factor int, isLongitude bool) []float64 {
	apart := func(a, b float64) float64 {
		if isLongitude && math.Abs(b-a) > 180 {
			return math.Remainder(b-a, 360)
		}
		return b - a
	}
	last, spacing := len(fine)-1, 0.0
	if last > 0 {
		spacing = apart(fine[last-1], fine[last])
	}
	var centres []float64
	for first := 0; first <= last; first += factor {
		offset, sum := 0.0, 0.0
		for i := first + 1; i < first+factor; i++ {
			if i <= last {
				offset += apart(fine[i-1], fine[i])
			} else {
				offset += spacing
			}
			sum += offset
		}
		centres = append(centres, fine[first]+sum/float64(factor))
	}
	return centres
}
