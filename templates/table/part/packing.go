package part

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

func indexWidth(entries int) int { return max(1, bits.Len(uint(entries-1))) }

// appendPacked packs values of width bits, lowest bit first, and pads them with zeros to count.
func appendPacked[T uint32 | uint64](dst []byte, values []T, width, count int) []byte {
	start, size := len(dst), count*width/8
	dst = slices.Grow(dst, size+8)[:start+size+8]
	out, at := dst[start:], 0
	var pending uint64
	used, step := uint(0), uint(width)
	for _, value := range values {
		pending |= uint64(value) << (used & 63)
		if used += step; used >= 64 {
			binary.LittleEndian.PutUint64(out[at:], pending)
			at, used = at+8, used-64
			pending = uint64(value) >> (step - used)
		}
	}
	clear(out[at:])
	binary.LittleEndian.PutUint64(out[at:], pending)
	return dst[:start+size]
}

// appendHybrid writes Parquet's mix of repeated and bit-packed runs.
func appendHybrid(dst []byte, values []uint32, width int) []byte {
	const shortestRun = 16
	packed := 0
	flush := func(end int) {
		if groups := (end - packed + 7) / 8; groups > 0 {
			dst = appendPacked(binary.AppendUvarint(dst, uint64(groups)<<1|1), values[packed:end], width, groups*8)
		}
	}
	for i := 0; i+shortestRun <= len(values); {
		first, end := values[i], i
		if (values[i+3]^first)|(values[i+7]^first)|(values[i+11]^first)|(values[i+15]^first) == 0 {
			for end < len(values) && values[end] == first {
				end++
			}
		}
		if end-i < shortestRun {
			i += 8 // only a page's last packed run may be padded
			continue
		}
		flush(i)
		dst = binary.AppendUvarint(dst, uint64(end-i)<<1)
		dst = binary.LittleEndian.AppendUint32(dst, first)[:len(dst)+(width+7)/8]
		i, packed = end, end
	}
	flush(len(values))
	return dst
}

// appendDeltas writes DELTA_BINARY_PACKED. No difference may overflow.
func appendDeltas[T word](dst []byte, values []T) []byte {
	const block, miniblocks, miniblock = 256, 4, 64
	dst = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(dst, block), miniblocks), uint64(len(values)))
	if len(values) == 0 {
		return append(dst, 0)
	}
	previous := int64(values[0])
	dst = binary.AppendVarint(dst, previous)
	var buffer [block]uint64
	for next := range slices.Chunk(values[1:], block) {
		deltas, least := buffer[:len(next)], int64(math.MaxInt64)
		for i, value := range next {
			deltas[i], least, previous = uint64(int64(value)-previous), min(least, int64(value)-previous), int64(value)
		}
		dst = append(binary.AppendVarint(dst, least), make([]byte, miniblocks)...)
		widths := len(dst) - miniblocks
		for mini := range slices.Chunk(deltas, miniblock) {
			var all uint64
			for i := range mini {
				mini[i] -= uint64(least)
				all |= mini[i]
			}
			dst[widths] = byte(bits.Len64(all))
			dst, widths = appendPacked(dst, mini, bits.Len64(all), miniblock), widths+1
		}
	}
	return dst
}
