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
	const low7 = 0x7f7f7f7f7f7f7f7f
	for word := binary.LittleEndian.Uint64; i+8+ShortestRun <= len(src); i += 8 {
		s := src[i : i+8+ShortestRun]
		differ := (word(s) ^ word(s[1:])) | (word(s) ^ word(s[2:])) | (word(s) ^ word(s[3:]))
		starts := ^(differ&low7 + low7 | differ | low7) >> 7 // 1 in each byte that was 0
		for changes := starts ^ (starts<<8 | uint64(len(edges)&1)); changes != 0; changes &= changes - 1 {
			edges = append(edges, uint16(i+bits.TrailingZeros64(changes)/8))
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
