package hdf5

import (
	"encoding/binary"
	"math/bits"

	"github.com/firecube/firecube/storage/codec"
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

// fletcher32 guards chunks.
type fletcher32 struct{ codec.Fletcher32 }

func (f *fletcher32) verify(field []byte) error {
	stored, sum := binary.LittleEndian.Uint32(field), f.Sum32()
	// Before 1.6.3 the library swapped the bytes of each half.
	if stored != sum && stored != bits.RotateLeft32(bits.ReverseBytes32(sum), 16) {
		return corruptf("the chunk fails its Fletcher-32 checksum")
	}
	return nil
}
