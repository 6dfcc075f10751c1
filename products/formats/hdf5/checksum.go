package hdf5

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// lookup3 is Bob Jenkins' hash, which guards the newer structures.
func lookup3(data []byte) uint32 {
	le := binary.LittleEndian
	a := 0xdeadbeef + uint32(len(data))
	b, c := a, a
	if len(data) == 0 {
		return c
	}
	for ; len(data) > 12; data = data[12:] {
		a, b, c = a+le.Uint32(data), b+le.Uint32(data[4:]), c+le.Uint32(data[8:])
		a, c = (a-c)^bits.RotateLeft32(c, 4), c+b
		b, a = (b-a)^bits.RotateLeft32(a, 6), a+c
		c, b = (c-b)^bits.RotateLeft32(b, 8), b+a
		a, c = (a-c)^bits.RotateLeft32(c, 16), c+b
		b, a = (b-a)^bits.RotateLeft32(a, 19), a+c
		c, b = (c-b)^bits.RotateLeft32(b, 4), b+a
	}
	var tail [12]byte
	copy(tail[:], data)
	a, b, c = a+le.Uint32(tail[:]), b+le.Uint32(tail[4:]), c+le.Uint32(tail[8:])
	c = (c ^ b) - bits.RotateLeft32(b, 14)
	a = (a ^ c) - bits.RotateLeft32(c, 11)
	b = (b ^ a) - bits.RotateLeft32(a, 25)
	c = (c ^ b) - bits.RotateLeft32(b, 16)
	a = (a ^ c) - bits.RotateLeft32(c, 4)
	b = (b ^ a) - bits.RotateLeft32(a, 14)
	return (c ^ b) - bits.RotateLeft32(b, 24)
}

// fletcher32 sums big-endian words in one's complement, which guards chunks.
type fletcher32 struct{ low, high uint64 }

// Write takes an even number of bytes, except at the end.
func (f *fletcher32) Write(data []byte) (int, error) {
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

func (f *fletcher32) verify(field []byte) error {
	stored, sum := binary.LittleEndian.Uint32(field), uint32(f.high<<16|f.low)
	// Before 1.6.3 the library swapped the bytes of each half.
	if stored != sum && stored != bits.RotateLeft32(bits.ReverseBytes32(sum), 16) {
		return corruptf("the chunk fails its Fletcher-32 checksum")
	}
	return nil
}

func foldCarries(sum uint64) uint64 {
	for sum > 0xffff {
		sum = sum&0xffff + sum>>16
	}
	return sum
}
