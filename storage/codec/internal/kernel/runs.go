package kernel

import (
	"encoding/binary"
	"math/bits"
)

const (
	// ShortestRun is the fewest equal bytes that count as a run.
	ShortestRun = 4
	// RunsSpan is the most bytes that [FindRuns] takes.
	RunsSpan = 1 << 16
)

// RunEdges has room for the edges of all runs in a span, and for scribbles after them.
type RunEdges [2*RunsSpan/ShortestRun + 64]uint16

// FindRuns lists two positions for each run in src: the first at which ShortestRun
// equal bytes start, and the next at which they do not.
func FindRuns(edges *RunEdges, src []byte) []uint16 {
	src = src[:min(len(src), RunsSpan)]
	n, done := findRunsVector(edges, src)
	return findRunsPortable(edges[:n], src, done)
}

// findRunsPortable goes on from position i, inside a run if the edges so far are odd.
func findRunsPortable(edges []uint16, src []byte, i int) []uint16 {
	for ; i+72 <= len(src); i += 64 {
		starts := runStarts((*[72]byte)(src[i:]))
		for changes := starts ^ (starts<<1 | uint64(len(edges)&1)); changes != 0; changes &= changes - 1 {
			edges = append(edges, uint16(i+bits.TrailingZeros64(changes)))
		}
	}
	for ; i < len(src); i++ {
		s := src[i:]
		starts := len(s) >= ShortestRun && s[0] == s[1] && s[0] == s[2] && s[0] == s[3]
		if starts != (len(edges)%2 == 1) {
			edges = append(edges, uint16(i))
		}
	}
	return edges
}

// runStarts sets a bit for each of 64 positions at which four equal bytes start.
func runStarts(s *[72]byte) uint64 {
	const low7, gather = 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	var same uint64 // a bit for each byte that equals the next
	for k := 0; k < 64; k += 8 {
		differ := binary.LittleEndian.Uint64(s[k:k+8]) ^ binary.LittleEndian.Uint64(s[k+1:k+9])
		zeros := ^(differ&low7 + low7 | differ | low7) // the top bit of each byte that was 0
		same = same>>8 | zeros*gather&(0xff<<56)
	}
	var after uint64
	if s[64] == s[65] {
		after = 1
	}
	if s[65] == s[66] {
		after |= 2
	}
	return same & (same>>1 | after<<63) & (same>>2 | after<<62)
}
