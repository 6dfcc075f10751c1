package singles

import "golang.org/x/sys/cpu"

func narrowVectors(dst []float32, values []float64) (done int) {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	return narrowAVX2(dst, values)
}

func roundVectors(floats []uint32, dropped int) (done int) {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	return roundAVX2(floats, dropped)
}

// narrowAVX2 converts eight values at a time, up to the first eight with an infinite result.
//
//go:noescape
func narrowAVX2(dst []float32, values []float64) (done int)

// roundAVX2 rounds eight values at a time.
//
//go:noescape
func roundAVX2(floats []uint32, dropped int) (done int)
