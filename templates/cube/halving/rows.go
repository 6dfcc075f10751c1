package halving

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
)

// rowHalver makes one row of two, with half as many cells.
type rowHalver func(dst, top, bottom []byte)

// method is how four cells become one. Missing cells take no part.
type method struct {
	mode bool
	// rounds says that the cells are integers.
	rounds bool
	// halfTurn is 180 degrees in stored values, or 0 for what is no angle.
	halfTurn float64
	fill     []byte
	// hasRange says that values below low or above high are codes, such as one for cloud, and stay out of means.
	hasRange  bool
	low, high float64
}

func (m method) forType(kind ingestor.DataType) rowHalver {
	switch kind {
	case ingestor.Float32:
		return halverOf[float32](m)
	case ingestor.Float64:
		return halverOf[float64](m)
	case ingestor.Int8:
		return halverOf[int8](m)
	case ingestor.Int16:
		return halverOf[int16](m)
	case ingestor.Int32:
		return halverOf[int32](m)
	case ingestor.Uint8, ingestor.Bool:
		return halverOf[uint8](m)
	case ingestor.Uint16, ingestor.Float16:
		return halverOf[uint16](m)
	case ingestor.Uint32:
		return halverOf[uint32](m)
	}
	return halverOf[uint64](m)
}

// cells is a method for one type.
type cells[T ingestor.Number] struct {
	method
	missing T
}

func cellsOf[T ingestor.Number](m method) cells[T] {
	c := cells[T]{method: m}
	if len(m.fill) > 0 {
		c.missing = arrow.GetData[T](m.fill)[0]
	}
	return c
}

func halverOf[T ingestor.Number](m method) rowHalver {
	c := cellsOf[T](m)
	pairs := c.means
	if m.mode || m.halfTurn != 0 {
		pairs = c.joinEach
	}
	return func(dstBytes, topBytes, bottomBytes []byte) {
		dst, top, bottom := arrow.GetData[T](dstBytes), arrow.GetData[T](topBytes), arrow.GetData[T](bottomBytes)
		pairs(dst[:len(top)/2], top, bottom)
		if c.hasRange {
			c.rejoinCodes(dst[:len(top)/2], top, bottom)
		}
		if last := len(top) - 1; last%2 == 0 {
			dst[last/2] = c.join(top[last], top[last], bottom[last], bottom[last])
		}
	}
}

// means gives what joinEach would, and is faster for the commonest types.
func (c cells[T]) means(dst, top, bottom []T) {
	missing := math.NaN()
	if len(c.fill) > 0 {
		missing = float64(c.missing)
	}
	done := vectorMeans(dst, top, bottom, missing)
	c.joinEach(dst[done:], top[2*done:], bottom[2*done:])
}

func (c cells[T]) joinEach(dst, top, bottom []T) {
	for i := range dst {
		p, q, r, s := top[2*i], top[2*i+1], bottom[2*i], bottom[2*i+1]
		if dst[i] = p; p != q || q != r || r != s {
			dst[i] = c.join(p, q, r, s)
		}
	}
}

// rejoinCodes makes those cells again into which a code has gone.
func (c cells[T]) rejoinCodes(dst, top, bottom []T) {
	for i := range dst {
		p, q, r, s := top[2*i], top[2*i+1], bottom[2*i], bottom[2*i+1]
		allEqual := p == q && q == r && r == s
		if !allEqual && (c.isCode(p) || c.isCode(q) || c.isCode(r) || c.isCode(s)) {
			dst[i] = c.join(p, q, r, s)
		}
	}
}

func (c cells[T]) isCode(value T) bool {
	return c.hasRange && (float64(value) < c.low || float64(value) > c.high)
}

func isNaN[T ingestor.Number](value T) bool { return math.IsNaN(float64(value)) }

// join makes one cell of any four.
func (c cells[T]) join(p, q, r, s T) T {
	var terms [4]float64
	present, codes := make([]T, 0, 4), make([]T, 0, 4)
	for i, value := range [4]T{p, q, r, s} {
		switch {
		case isNaN(value) || len(c.fill) > 0 && value == c.missing:
		case c.isCode(value):
			codes = append(codes, value)
		default:
			present, terms[i] = append(present, value), float64(value)
		}
	}
	switch {
	case len(present) == 0 && len(codes) > 0:
		return commonest(codes)
	case len(present) == 0 && len(c.fill) > 0:
		return c.missing
	case len(present) == 0:
		return p
	case c.mode:
		return commonest(present)
	case c.halfTurn != 0 && float64(slices.Max(present))-float64(slices.Min(present)) > c.halfTurn:
		return present[0]
	}
	exact := ((terms[0] + terms[2]) + (terms[1] + terms[3])) / float64(len(present))
	if c.rounds {
		exact = math.RoundToEven(exact)
	}
	if mean := T(exact); len(c.fill) == 0 || mean != c.missing {
		return mean
	}
	return present[0] // the mean would read as missing
}

// commonest returns the first of the values that occur most often.
func commonest[T comparable](values []T) T {
	best, most := values[0], 0
	for i, value := range values {
		count := 0
		for _, other := range values[i:] {
			if other == value {
				count++
			}
		}
		if count > most {
			best, most = value, count
		}
	}
	return best
}
