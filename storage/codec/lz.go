package codec

import (
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

// AppendUnLZ4 decodes one LZ4 block of at most limit bytes.
func AppendUnLZ4(dst, src []byte, limit int) ([]byte, error) {
	const greatestRatio = 255
	room := min(limit, greatestRatio*len(src))
	dst = slices.Grow(dst, room)
	n, err := lz4.UncompressBlock(src, dst[len(dst):][:room:room])
	if err != nil {
		return dst, corrupt("lz4", err)
	}
	return dst[:len(dst)+n], nil
}

func appendLZ4(dst, src []byte) []byte {
	room := lz4.CompressBlockBound(len(src))
	dst = slices.Grow(dst, room)
	n, _ := lz4.CompressBlock(src, dst[len(dst):][:room], nil) // only a smaller buffer can fail
	return dst[:len(dst)+n]
}

func unLZ4(dst, src []byte) error {
	return exactly(dst, src, AppendUnLZ4)
}

func unsnappy(dst, src []byte) error {
	if n, err := snappy.DecodedLen(src); err != nil || n != len(dst) {
		return corrupt("snappy", "wrong size")
	}
	if _, err := snappy.Decode(dst[:len(dst):len(dst)], src); err != nil {
		return corrupt("snappy", err)
	}
	return nil
}

// unBloscLZ decodes Blosc's own variant of FastLZ. An instruction's top three bits
// are a match length, or zero for a run of literals.
func unBloscLZ(dst, src []byte) error {
	const longMatch, farMatch = 7, 1<<13 - 1
	in, out := 0, 0
	next := func() int { // zero past the end, which the caller then notices
		if in++; in > len(src) {
			return 0
		}
		return int(src[in-1])
	}
	for instruction := next() & 31; in <= len(src); instruction = next() {
		length, low := instruction>>5, instruction&31
		if length == 0 {
			if low >= len(src)-in || low >= len(dst)-out {
				return corrupt("blosclz", "literals out of range")
			}
			out += copy(dst[out:], src[in:in+low+1])
			in += low + 1
			continue
		}
		for more := length == longMatch; more; {
			extra := next()
			length, more = length+extra, extra == 255
		}
		distance := low<<8 + next()
		if distance == farMatch {
			distance += next() << 8
			distance += next()
		}
		length, distance = length+2, distance+1
		if in > len(src) || distance > out || length > len(dst)-out {
			return corrupt("blosclz", "match out of range")
		}
		Fill(dst[out:out+length], dst[out-distance:out])
		out += length
	}
	if out != len(dst) {
		return corrupt("blosclz", "wrong size")
	}
	return nil
}
