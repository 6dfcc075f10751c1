package codec

import (
	"encoding/binary"
	"slices"
)

// Fletcher32 is HDF5's checksum of a chunk, which sums big-endian words in one's complement.
type Fletcher32 struct{ low, high uint64 }

// Write takes an even number of bytes, except at the end.
func (f *Fletcher32) Write(data []byte) (int, error) {
	const blockSize = 1 << 20 // the sums of this many bytes fit in 64 bits
	for block := range slices.Chunk(data, blockSize) {
		low, high := f.low, f.high
		for ; len(block) >= 2; block = block[2:] {
			low += uint64(binary.BigEndian.Uint16(block))
			high += low
		}
		if len(block) == 1 {
			low += uint64(block[0]) << 8
			high += low
		}
		f.low, f.high = foldCarries(low), foldCarries(high)
	}
	return len(data), nil
}

// Sum32 returns the checksum of what was written.
func (f *Fletcher32) Sum32() uint32 { return uint32(f.high<<16 | f.low) }

func foldCarries(sum uint64) uint64 {
	for sum > 0xffff {
		sum = sum&0xffff + sum>>16
	}
	return sum
}
