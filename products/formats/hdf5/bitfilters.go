package hdf5

import (
	"errors"
	"math"
	"slices"

	"github.com/firecube/firecube/storage/codec"
)

// bitReader reads numbers from the highest bit of each byte down.
type bitReader struct {
	data []byte
	at   int
}

func (r *bitReader) read(width int) (n uint64) {
	for width > 0 {
		left := 8 - r.at%8
		take := min(left, width)
		n = n<<take | uint64(r.data[r.at/8]>>(left-take))&(1<<take-1)
		r.at, width = r.at+take, width-take
	}
	return n
}

// unpack fills count elements of a size with convert of each number of width bits in src.
func unpack(dst, src []byte, count, size, width int, bigEndian bool, convert func(uint64) uint64) ([]byte, error) {
	if size < 1 || size > 8 || width > 8*size || count*size > len(dst) || count*width > 8*len(src) {
		return nil, errBadStream
	}
	dst, r := dst[:count*size], bitReader{data: src}
	for element := range slices.Chunk(dst, size) {
		putLittleEndian(element, convert(r.read(width)))
	}
	if bigEndian {
		codec.SwapBytes(dst, size)
	}
	return dst, nil
}

// undoNbit puts back the padding around the significant bits of each number.
func undoNbit(f filter, dst, src []byte) ([]byte, error) {
	const unchanged, count, class, size, order, precision, offset = 1, 2, 3, 4, 5, 6, 7 // the parameters
	const atomic = 1
	if f.parameter(unchanged) != 0 {
		return src, nil
	}
	if f.parameter(class) != atomic {
		return nil, errors.New("the n-bit filter is supported for plain numbers only")
	}
	shift := f.parameter(offset)
	return unpack(dst, src, f.parameter(count), f.parameter(size), f.parameter(precision), f.parameter(order) == 1,
		func(n uint64) uint64 { return n << shift })
}

// undoScaleOffset adds the chunk's minimum back to each number. The largest code stands for the fill value.
func undoScaleOffset(f filter, dst, src []byte) ([]byte, error) {
	const factor, count, class, size, order, hasFill, fill = 1, 2, 3, 4, 6, 7, 8 // the parameters
	const prefixSize, floatClass = 21, 1
	elementBits, isFloat := 8*f.parameter(size), f.parameter(class) == floatClass
	if !isFloat && f.parameter(factor) == elementBits {
		return src, nil
	}
	if len(src) < prefixSize {
		return nil, errBadStream
	}
	width, minimum, src := int(littleEndian(src[:4])), littleEndian(src[5:][:min(src[4], 8)]), src[prefixSize:]
	if width == elementBits { // nothing was saved, and the numbers are whole and little-endian
		dst = dst[:copy(dst, src[:min(len(src), f.parameter(count)*f.parameter(size))])]
		if f.parameter(order) == 1 {
			codec.SwapBytes(dst, f.parameter(size))
		}
		return dst, nil
	}
	restore := func(n uint64) uint64 { return n + minimum }
	switch scale := math.Pow10(int(int32(f.parameter(factor)))); {
	case isFloat && elementBits == 32:
		restore = func(n uint64) uint64 {
			return uint64(math.Float32bits(float32(n)/float32(scale) + math.Float32frombits(uint32(minimum))))
		}
	case isFloat:
		restore = func(n uint64) uint64 { return math.Float64bits(float64(n)/scale + math.Float64frombits(minimum)) }
	}
	filled, fillValue := f.parameter(hasFill) == 1, uint64(f.parameter(fill))|uint64(f.parameter(fill+1))<<32
	isBigEndian := f.parameter(order) == 1
	return unpack(dst, src, f.parameter(count), f.parameter(size), width, isBigEndian, func(n uint64) uint64 {
		if filled && n == 1<<width-1 {
			return fillValue
		}
		return restore(n)
	})
}
