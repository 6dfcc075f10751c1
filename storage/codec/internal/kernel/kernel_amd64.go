//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// vector is the bytes in a register, and so the elements in one round of a shuffle.
const vector = 32

func adler32Vector(data []byte) uint32 {
	const (
		modulus = 65521
		stretch = 5552 / (2 * vector) * (2 * vector) // zlib's bound for sums of 32 bits
	)
	low, high := uint64(1), uint64(0)
	for len(data) >= 2*vector {
		n := min(stretch, len(data)&^(2*vector-1))
		sum, weighted := adlerSumsAVX2(&data[0], n)
		low, high = (low+uint64(sum))%modulus, (high+low*uint64(n)+uint64(weighted))%modulus
		data = data[n:]
	}
	for _, b := range data {
		low += uint64(b)
		high += low
	}
	return uint32(high%modulus<<16 | low%modulus)
}

// findRunsVector returns the number of edges that it has found, and in how many bytes.
func findRunsVector(edges *RunEdges, src []byte) (n, done int) {
	done = (len(src) - ShortestRun) &^ (2*vector - 1)
	if !accelerated || done <= 0 {
		return 0, 0
	}
	return findRunsAVX2(edges, &src[0], done), done
}

// shuffleVector returns the number of elements that it has shuffled.
func shuffleVector(dst, src []byte, size int) int {
	count := vectorElements(dst[:len(src)], size)
	if count > 0 {
		shuffleAVX2(&dst[0], &src[0], size, count, len(src)/size)
	}
	return count
}

func unshuffleVector(dst, src []byte, size int) int {
	count := vectorElements(dst[:len(src)], size)
	if count > 0 {
		unshuffleAVX2(&src[0], &dst[0], size, count, len(src)/size)
	}
	return count
}

// swapVector returns the number of bytes that it has swapped.
func swapVector(buf []byte, size int) int {
	n := vectorElements(buf, size) * size
	if n > 0 {
		var order [16]byte
		for i := range order {
			order[i] = byte(i ^ (size - 1))
		}
		permuteAVX2(&buf[0], n, &order)
	}
	return n
}

// vectorElements is the number of buf's elements that whole rounds of assembly cover.
func vectorElements(buf []byte, size int) int {
	if !accelerated || size != 2 && size != 4 && size != 8 {
		return 0
	}
	return len(buf) / size &^ (vector - 1)
}

// period repeats the bytes at a short distance: lanes picks them for a whole vector,
// and stride is the largest multiple of the distance that a vector holds.
//
//nolint:unused // read by assembly
type period struct {
	lanes  [vector]byte
	stride uint64
	_      [24]byte // a power of two in all
}

// periods is indexed by distance. The last one leaves 16 bytes as they are.
//
//nolint:unused // read by assembly
var periods = func() (table [17]period) {
	for distance := 1; distance < len(table); distance++ {
		for i := range vector {
			table[distance].lanes[i] = byte(i % distance)
		}
		table[distance].stride = uint64(vector - vector%distance)
	}
	return table
}()

//go:noescape
func adlerSumsAVX2(data *byte, n int) (sum, weighted uint32)

//go:noescape
func findRunsAVX2(edges *RunEdges, src *byte, n int) int

//go:noescape
func shuffleAVX2(planes, elements *byte, size, count, stride int)

//go:noescape
func unshuffleAVX2(planes, elements *byte, size, count, stride int)

//go:noescape
func permuteAVX2(buf *byte, n int, order *[16]byte)

//go:noescape
func decodeTokensAVX2(t *Tables, dst []byte, out int, src []byte, pos uint) (newOut int, newPos uint)
