// Package singles has the loops that make float32 values, with vector instructions where the CPU has them.
package singles

import "math"

// Narrow converts values, with Zarr's fill value for every NaN. It returns how many it has
// converted, and stops at the first that would become infinite.
func Narrow(dst []float32, values []float64) int {
	dst = dst[:len(values)]
	done := narrowVectors(dst, values)
	return done + narrow(dst[done:], values[done:])
}

func narrow(dst []float32, values []float64) int {
	const nan = 0x7fc00000
	for i, value := range values {
		single := float32(value)
		switch {
		case math.IsNaN(value):
			single = math.Float32frombits(nan)
		case math.IsInf(float64(single), 0) && !math.IsInf(value, 0):
			return i
		}
		dst[i] = single
	}
	return len(values)
}

// Round is RoundBits for the bits of float32 values.
func Round(floats []uint32, dropped int) {
	const exponent = 0xff << 23
	RoundBits(floats[roundVectors(floats, dropped):], dropped, exponent)
}

// RoundBits clears at least one of the lowest bits of floats, to the nearest and a tie to the even one.
// A carry out of the mantissa rightly raises the exponent, whose bits are given.
func RoundBits[T uint32 | uint64](floats []T, dropped int, exponent T) {
	lowestKept := T(1) << dropped
	kept, belowHalf := ^(lowestKept - 1), lowestKept/2-1
	for i, bits := range floats {
		rounded := bits + belowHalf + bits>>dropped&1
		switch {
		case bits&exponent == exponent: // NaN and infinity stay
		case rounded&exponent == exponent: // the largest numbers stay finite
			floats[i] = bits & kept
		default:
			floats[i] = rounded & kept
		}
	}
}
