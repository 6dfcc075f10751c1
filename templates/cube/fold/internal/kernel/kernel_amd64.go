//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// vectorised is how many of some values the loops with AVX2 take, four at a time.
func vectorised(values []float64) int {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	return len(values) &^ 3
}

func digestVector(values []float64, keys []uint32) (done int, digest uint64) {
	if done = vectorised(values); done > 0 {
		digest = digestAVX2(&values[0], &keys[0], done)
	}
	return done, digest
}

func addVector(sums []float64, counts []uint32, values []float64, keys []uint32) (done int, digest uint64) {
	if done = vectorised(values); done > 0 {
		digest = addAVX2(&values[0], &keys[0], done, &sums[0], &counts[0])
	}
	return done, digest
}

func resultsVector(dst, values []float64, counts []uint32, divide bool) (done int) {
	if done = vectorised(values); done > 0 {
		resultsAVX2(&dst[0], &values[0], &counts[0], done, divide)
	}
	return done
}

func remaindersVector(published, sums []float64, counts []uint32, isMean bool) (done int) {
	if done = vectorised(sums); done > 0 {
		remaindersAVX2(&published[0], &sums[0], &counts[0], done, isMean)
	}
	return done
}

func narrowVector(dst []float32, values []float64, fill float32) (done int) {
	if done = vectorised(values); done > 0 {
		narrowAVX2(&dst[0], &values[0], done, fill)
	}
	return done
}

//go:noescape
func digestAVX2(values *float64, keys *uint32, n int) uint64

//go:noescape
func addAVX2(values *float64, keys *uint32, n int, sums *float64, counts *uint32) uint64

//go:noescape
func resultsAVX2(dst, values *float64, counts *uint32, n int, divide bool)

//go:noescape
func remaindersAVX2(published, sums *float64, counts *uint32, n int, isMean bool)

//go:noescape
func narrowAVX2(dst *float32, values *float64, n int, fill float32)
