package jpeg2000

import (
	"image"
	"math/bits"
	"sync"

	"github.com/firecube/firecube/products/formats/jpeg2000/internal/codeblock"
)

// sample is an integer on the reversible path, and a float on the other.
type sample interface{ int32 | float32 }

// plane is one resolution of a component. Until it is synthesized, each row has its horizontally low-pass
// coefficients before the high-pass ones, and the rows of odd coordinates are the vertically high-pass ones.
type plane[T sample] struct {
	area   image.Rectangle
	values []T
}

func (p *plane[T]) row(y int) []T { return p.values[(y-p.area.Min.Y)*p.area.Dx():][:p.area.Dx()] }

// subbandFrom returns the values from a subband's coefficient on, and the distance between that subband's rows.
func (p *plane[T]) subbandFrom(at image.Point, orientation codeblock.Orientation) ([]T, int) {
	width := p.area.Dx()
	if orientation == codeblock.LL { // only the lowest resolution has it, and has no other
		return p.values[(at.Y-p.area.Min.Y)*width+at.X-p.area.Min.X:], width
	}
	odd := parity(orientation)
	x := at.X - subbandArea(p.area, orientation).Min.X + odd.X*subbandArea(p.area, codeblock.LL).Dx()
	y := 2*at.Y + odd.Y - p.area.Min.Y
	return p.values[y*width+x:], 2 * width
}

// wavelet is a transform of annex F, with all else that differs between integers and floats.
type wavelet[T sample] struct {
	// gains multiply the even and the odd samples of a signal first.
	gains [2]T
	// lifts change the even and the odd samples in turn, each by its two neighbours.
	lifts []func(samples, before, after []T)
	// lone undoes the transform of a signal that is one odd sample.
	lone func(T) T
	// store takes a decoded block's coefficients.
	store func(d *codeblock.Decoder, dst []T, stride int, step float32)
	// mix undoes the component transform, and round makes integers of a row.
	mix   func(first, second, third []T)
	round func(dst []int32, src []T, half, shift int32)
	// planes has a pool for each power of two, so that a small plane does not take the memory of a large one.
	planes [64]sync.Pool
}

// reversible is the 5-3 wavelet (F.3.8.1).
var reversible = &wavelet[int32]{
	gains: [2]int32{1, 1},
	lifts: []func(samples, before, after []int32){
		func(samples, before, after []int32) {
			before, after = before[:len(samples)], after[:len(samples)]
			for i := range samples {
				samples[i] -= (before[i] + after[i] + 2) >> 2
			}
		},
		func(samples, before, after []int32) {
			before, after = before[:len(samples)], after[:len(samples)]
			for i := range samples {
				samples[i] += (before[i] + after[i]) >> 1
			}
		},
	},
	lone:  func(value int32) int32 { return value / 2 },
	store: func(d *codeblock.Decoder, dst []int32, stride int, _ float32) { d.Integers(dst, stride) },
	mix:   mixReversibly,
	round: clampIntegers,
}

// irreversible is the 9-7 wavelet (F.3.8.2). The gain of the odd samples is 2/K, which includes that of their
// subbands. It is rounded as in OpenJPEG, within the standard's tolerance, so that the samples equal GDAL's.
var irreversible = &wavelet[float32]{
	gains: [2]float32{1.230174105, 1.625732422},
	lifts: []func(samples, before, after []float32){
		liftBy(-0.443506852), liftBy(-0.882911075), liftBy(0.052980118), liftBy(1.586134342),
	},
	lone:  func(value float32) float32 { return value },
	store: (*codeblock.Decoder).Floats,
	mix:   mixIrreversibly,
	round: roundFloats,
}

func liftBy(weight float32) func(samples, before, after []float32) {
	return func(samples, before, after []float32) {
		before, after = before[:len(samples)], after[:len(samples)]
		for i := range samples {
			// The conversion keeps any processor from fusing the two operations, which would round otherwise.
			samples[i] += float32((before[i] + after[i]) * weight)
		}
	}
}

// newPlane returns a plane of zeros.
func (w *wavelet[T]) newPlane(area image.Rectangle) *plane[T] {
	count := area.Dx() * area.Dy()
	p, _ := w.pool(count).Get().(*plane[T])
	if p == nil || cap(p.values) < count {
		return &plane[T]{area, make([]T, count)}
	}
	p.area, p.values = area, p.values[:count]
	clear(p.values)
	return p
}

func (w *wavelet[T]) recycle(p *plane[T]) { w.pool(len(p.values)).Put(p) }

func (w *wavelet[T]) pool(count int) *sync.Pool { return &w.planes[bits.Len(uint(count))] }

// synthesize turns a plane's subbands and the resolution below it into samples (F.3.2). Each lift down the columns
// follows a row behind the one before it, so that all are done while their rows are in the cache.
func (w *wavelet[T]) synthesize(p, lower *plane[T]) {
	if p.area.Empty() {
		return
	}
	top, bottom := p.area.Min.Y, p.area.Max.Y-1
	split := make([]T, p.area.Dx())
	for y := top; y <= bottom+len(w.lifts); y++ {
		if y <= bottom {
			copy(split, p.row(y))
			if y%2 == 0 {
				copy(split, lower.row(y/2))
			}
			w.synthesizeRow(p.row(y), split, lower.area.Dx(), p.area.Min.X%2)
			w.scale(p.row(y), y%2, top == bottom)
		}
		for i, lift := range w.lifts {
			at := y - 1 - i
			if at >= top && at <= bottom && at%2 == i%2 && top < bottom {
				lift(p.row(at), p.row(mirror(at-1, top, bottom)), p.row(mirror(at+1, top, bottom)))
			}
		}
	}
}

// mirror extends a signal symmetrically by one sample (F.3.7).
func mirror(at, first, last int) int {
	switch {
	case at < first:
		return at + 2
	case at > last:
		return at - 2
	}
	return at
}

// scale applies the gain of even or odd samples, which may each be alone in their signal.
func (w *wavelet[T]) scale(samples []T, parity int, isAlone bool) {
	switch gain := w.gains[parity]; {
	case isAlone && parity == 1:
		for i, value := range samples {
			samples[i] = w.lone(value)
		}
	case !isAlone && gain != 1:
		for i := range samples {
			samples[i] *= gain
		}
	}
}

// synthesizeRow fills dst from split, which has the even samples and then the odd ones. It overwrites split.
func (w *wavelet[T]) synthesizeRow(dst, split []T, evenCount, firstParity int) {
	halves := [2][]T{split[:evenCount], split[evenCount:]}
	for parity, half := range halves {
		w.scale(half, parity, len(dst) == 1)
	}
	for i := 0; i < len(w.lifts) && len(dst) > 1; i++ {
		lift, own, other := w.lifts[i], halves[i%2], halves[1-i%2]
		if i%2 == firstParity {
			lift(own[:1], other, other)
			own = own[1:]
		}
		// Now each of own follows the one of other that has its index. The last may have none after it.
		inner := len(other) - 1
		lift(own[:inner], other, other[1:])
		lift(own[inner:], other[inner:], other[inner:])
	}
	leading, trailing := halves[firstParity], halves[1-firstParity]
	dst[2*len(leading)-2] = leading[len(leading)-1]
	for i, value := range trailing {
		pair := dst[2*i : 2*i+2 : 2*i+2]
		pair[0], pair[1] = leading[i], value
	}
}
