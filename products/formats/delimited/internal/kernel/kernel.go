// Package kernel holds the fast paths of package delimited, and all its assembly. Each takes
// values while they are of the plainest kind, and leaves the first other one to its caller.
// On amd64 with AVX2 the parsing of floats has a vector version, whose portable twin defines the result.
package kernel

import (
	"encoding/binary"
	"slices"
)

// Slack is how far past a text a fast path may load.
const Slack = 64

// Cell is where a value lies in its text.
type Cell struct{ Start, End int32 }

// In returns the value.
func (c Cell) In(text []byte) []byte { return text[c.Start:c.End] }

// OneIf compiles to no branch.
func OneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// MarkStops sets a bit for each delimiter, quote and control character up to CR.
func MarkStops(stops []uint64, text []byte, delimiter byte) []uint64 {
	words := (len(text) + 63) / 64
	stops, text = slices.Grow(stops[:0], words)[:words], text[:words*64]
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	delimiters := ones * uint64(delimiter)
	for i := range stops {
		group, mask := (*[64]byte)(text[i*64:]), uint64(0)
		for at := 0; at <= 56; at += 8 {
			word := binary.LittleEndian.Uint64(group[at:])
			ascii := word & low
			others := ((ascii^delimiters)+low)&((ascii^ones*'"')+low)&(ascii+ones*(0x7f-'\r')) | word
			mask = mask>>8 | (^others&^low)*0x0002040810204081&(0xff<<56)
		}
		stops[i] = mask
	}
	return stops
}
