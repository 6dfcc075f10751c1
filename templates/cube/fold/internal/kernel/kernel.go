// Package kernel is the inner loops of folding, and its only unsafe code. Each loop has
// a portable form, which also finishes what a vectorised one leaves over.
package kernel

import (
	"math"
	"unsafe"
)

// As shows bytes as elements. Like the buffers that it is given, it is for little-endian machines.
func As[T any](raw []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/int(unsafe.Sizeof(*new(T))))
}

// Bytes is the reverse of As.
func Bytes[T any](elements []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), len(elements)*int(unsafe.Sizeof(*new(T))))
}

// A digest is a weighted sum over the values that are not missing, so it can be worked out in any order.
// Digests are stored, so none of these numbers may change.
const (
	// Keys is how many neighbouring values have keys of their own. Each such run has another Weight.
	Keys = 2048
	// salt tells a zero from a missing value.
	salt = 0x9e3779b9
)

var keys = func() (keys [Keys]uint32) {
	for i := range keys {
		keys[i] = uint32(Weight(-1-i)>>32) | 1
	}
	return keys
}()

// KeysFrom returns the keys from a place in a run to its end.
func KeysFrom(place int) []uint32 { return keys[place:] }

// Weight is the odd factor of a run, from the mixing function of SplitMix64.
func Weight(run int) uint64 {
	x := uint64(run+1<<32) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31 | 1
}

func term(value float64, key uint32) uint64 {
	bits := math.Float64bits(value)
	return uint64(uint32(bits>>32)^uint32(bits)^salt) * uint64(key)
}

// Digest returns the sum of the terms of some values.
func Digest(values []float64, keys []uint32) uint64 {
	done, digest := digestVector(values, keys[:len(values)])
	return digest + digestPortable(values[done:], keys[done:])
}

func digestPortable(values []float64, keys []uint32) (digest uint64) {
	for i, value := range values {
		if !math.IsNaN(value) {
			digest += term(value, keys[i])
		}
	}
	return digest
}

// Add adds each value that is not NaN to its sum and counts it. It returns their Digest.
func Add(sums []float64, counts []uint32, values []float64, keys []uint32) uint64 {
	done, digest := addVector(sums[:len(values)], counts[:len(values)], values, keys[:len(values)])
	return digest + addPortable(sums[done:], counts[done:], values[done:], keys[done:])
}

func addPortable(sums []float64, counts []uint32, values []float64, keys []uint32) (digest uint64) {
	for i, value := range values {
		if !math.IsNaN(value) {
			sums[i] += value
			counts[i]++
			digest += term(value, keys[i])
		}
	}
	return digest
}

// Results copies values, or divides them by their counts. It gives NaN where the count is zero.
func Results(dst, values []float64, counts []uint32, divide bool) {
	done := resultsVector(dst[:len(values)], values, counts[:len(values)], divide)
	resultsPortable(dst[done:], values[done:], counts[done:], divide)
}

func resultsPortable(dst, values []float64, counts []uint32, divide bool) {
	for i, value := range values {
		switch {
		case counts[i] == 0:
			value = math.NaN()
		case divide:
			value /= float64(counts[i])
		}
		dst[i] = value
	}
}

// Remainders replaces each published value by what its sum has beyond the Shown one.
func Remainders(published, sums []float64, counts []uint32, isMean bool) {
	done := remaindersVector(published[:len(sums)], sums, counts[:len(sums)], isMean)
	remaindersPortable(published[done:], sums[done:], counts[done:], isMean)
}

func remaindersPortable(published, sums []float64, counts []uint32, isMean bool) {
	for i, sum := range sums {
		published[i] = sum - Shown(published[i], counts[i], isMean)
	}
}

// Shown is as much of a sum as its published value tells.
func Shown(published float64, count uint32, isMean bool) float64 {
	if isMean {
		published = float64(published * float64(count)) // the conversion forbids a fused multiply-add
	}
	if isFinite := math.Abs(published) <= math.MaxFloat64; !isFinite {
		return 0
	}
	return published
}

// Narrow rounds values to float32, and puts fill in the place of NaN.
func Narrow(dst []float32, values []float64, fill float32) {
	done := narrowVector(dst[:len(values)], values, fill)
	narrowPortable(dst[done:], values[done:], fill)
}

func narrowPortable(dst []float32, values []float64, fill float32) {
	for i, value := range values {
		if dst[i] = fill; !math.IsNaN(value) {
			dst[i] = float32(value)
		}
	}
}
