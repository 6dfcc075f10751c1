// Package kernel has the innermost loops of resampling, in vector code where the processor has it.
// The portable code gives the same bits.
package kernel

import "math"

const (
	// FractionBits is how many bits of a position are the fraction of a pixel.
	FractionBits = 16
	// MaxSide is the most pixels along a side of what positions count in.
	MaxSide = 1 << 14
	// Degree is that of the polynomials.
	Degree = 4
	// Group is the cells that the vector code takes at once.
	Group = 8

	wholePixel = 1 << FractionBits
	// outside is a position that lies in no picture.
	outside = math.MinInt32
)

// Fixed rounds a number of pixels to a position. That puts a point on an edge into the later pixel despite any noise.
func Fixed(pixels float64) int32 {
	if position := math.RoundToEven(pixels * wholePixel); math.Abs(position) <= math.MaxInt32 {
		return int32(position)
	}
	return outside
}

// Terms are the coefficients of a polynomial, the lowest power first.
type Terms [Degree + 1]float64

// Positions fills dst with the Fixed values of a polynomial at even steps from a start.
func Positions(dst []int32, terms *Terms, start, step float64) {
	done := positionsVector(dst, terms, start, step)
	positionsPortable(dst[done:], terms, start+float64(done)*step, step)
}

func positionsPortable(dst []int32, terms *Terms, at, step float64) {
	for i := range dst { // the conversions forbid a fused multiply-add
		value := float64(terms[4]*at) + terms[3]
		value = float64(value*at) + terms[2]
		value = float64(value*at) + terms[1]
		dst[i] = Fixed(float64(value*at) + terms[0])
		at += step
	}
}

// Between is the bilinear value of two pixels above two others, rounded to a whole number.
func Between(a, b, c, d, right, down float32) int32 {
	above, below := a+float32((b-a)*right), c+float32((d-c)*right)
	return int32(math.RoundToEven(float64(above + float32((below-above)*down))))
}

// Picture is pixels of 16 bits in C order.
type Picture struct {
	Values        []uint16
	Width, Height int
	Fill          uint16
	Signed        bool
}

// Blend sets cells to the value Between the pixels around their positions, which count from the first one's centre.
// A cell outside the picture, or among missing pixels alone, gets the fill value. It stops before a Group that
// needs more care, as at the edge of a gap, and returns how many cells it has set. Without vector code that is 0.
func (p *Picture) Blend(dst []uint16, xs, ys []int32) int {
	count := len(dst) &^ (Group - 1)
	if count == 0 || len(p.Values) < p.Width*p.Height || min(p.Width, p.Height) < 2 {
		return 0
	}
	return p.blendVector(dst[:count], xs[:count], ys[:count])
}
