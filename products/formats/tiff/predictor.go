package tiff

import (
	"encoding/binary"
	"slices"

	"github.com/firecube/firecube/storage/codec"
)

const predictIntegers, predictFloats = 2, 3

// undoDifferences adds to each little-endian sample that of the pixel before it (TIFF 6.0, section 14).
func undoDifferences(values []byte, rowBytes, bands, size int) {
	le, stride := binary.LittleEndian, bands*size
	for row := range slices.Chunk(values, rowBytes) {
		if stride == 1 {
			codec.SumBytes(row, row, 0)
			continue
		}
		if stride == 2 && size == 2 && len(row)%8 == 0 {
			sumWords(row)
			continue
		}
		for first := 0; first < stride; first += size {
			switch size {
			case 1:
				for i, sum := first, byte(0); i < len(row); i += stride {
					sum += row[i]
					row[i] = sum
				}
			case 2:
				for i, sum := first, uint16(0); i < len(row); i += stride {
					sum += le.Uint16(row[i : i+2])
					le.PutUint16(row[i:i+2], sum)
				}
			case 4:
				for i, sum := first, uint32(0); i < len(row); i += stride {
					sum += le.Uint32(row[i : i+4])
					le.PutUint32(row[i:i+4], sum)
				}
			case 8:
				for i, sum := first, uint64(0); i < len(row); i += stride {
					sum += le.Uint64(row[i : i+8])
					le.PutUint64(row[i:i+8], sum)
				}
			}
		}
	}
}

// undoFloatDifferences follows Adobe's Technical Note 3: a row is split into byte
// planes, the most significant first, and then its bytes are differenced.
func undoFloatDifferences(values []byte, rowBytes, bands, size int) {
	planes := codec.Buffer(rowBytes)
	defer codec.Recycle(planes)
	count := rowBytes / size
	for row := range slices.Chunk(values, rowBytes) {
		if bands > 1 {
			undoDifferences(row, rowBytes, bands, 1)
			for i := range size {
				copy(planes[(size-1-i)*count:][:count], row[i*count:])
			}
		} else {
			sumPlanes(planes, count, row, size)
		}
		codec.Unshuffle(row, planes, size)
	}
}

// sumPlanes writes a row of one band to planes that lie stride apart, the least significant first.
func sumPlanes(planes []byte, stride int, row []byte, size int) {
	var sum byte
	for i, count := 0, len(row)/size; i < size; i++ {
		sum = codec.SumBytes(planes[(size-1-i)*stride:], row[i*count:][:count], sum)
	}
}

// sumWords turns differences of 16 bits into their running sums, four at a time.
func sumWords(row []byte) {
	var sum uint64 // only its low 16 bits count
	for ; len(row) >= 8; row = row[8:] {
		four := binary.LittleEndian.Uint64(row)
		a := sum + four
		b := a + four>>16
		c := b + four>>32
		sum = c + four>>48
		binary.LittleEndian.PutUint64(row, a&0xffff|b&0xffff<<16|c&0xffff<<32|sum<<48)
	}
}
