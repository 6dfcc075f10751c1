package grib

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/firecube/firecube/products/formats/aec"
	"github.com/firecube/firecube/storage/codec"
)

// block is how many integers are unpacked before they become floats, so that they stay in the cache.
const block = 2048

// bitReader reads big-endian integers from data that has slack after it.
type bitReader struct {
	data []byte
	at   uint
}

func (b *bitReader) holds(count, width int) bool {
	return b.at+uint(count)*uint(width) <= 8*uint(len(b.data))
}

// unpack fills dst with integers of at most 32 bits, each added to base. It may
// overwrite spare elements of dst's capacity.
func (b *bitReader) unpack(dst []uint32, width int, base uint32) {
	codec.UnpackBits(dst, b.data[:len(b.data)+slack], b.at, uint(width), 32, base)
	b.at += uint(width * len(dst))
}

func (b *bitReader) next(width int) uint32 {
	word := binary.BigEndian.Uint64(b.data[b.at/8:][:8]) << (b.at % 8)
	b.at += uint(width)
	return uint32(word >> (64 - width))
}

// list passes count integers, whose list ends on a byte, and returns a reader of them.
// The caller has to check that the data reaches so far.
func (b *bitReader) list(count, width int) bitReader {
	start := *b
	b.at = (b.at + uint(count)*uint(width) + 7) &^ 7
	return start
}

// putPacked passes count integers to the output.
func putPacked(out *output, b *bitReader, count, width int) {
	for ; count > 0; count -= block {
		part := out.scratch[:min(count, block)]
		b.unpack(part, width, 0)
		out.put(part)
	}
}

func unpackSimple(p *packing, data []byte, out *output) error {
	b := bitReader{data: data}
	if p.bits == 0 {
		return out.constant()
	}
	if !b.holds(out.left(), p.bits) {
		return errShortData
	}
	putPacked(out, &b, out.left(), p.bits)
	return nil
}

func unpackIEEE(p *packing, data []byte, out *output) error {
	if p.bits != 32 && p.bits != 64 {
		return fmt.Errorf("floats of %d bits are not supported", p.bits)
	}
	if len(data) < out.left()*p.bits/8 {
		return errShortData
	}
	for i := range out.left() {
		var value float64
		if p.bits == 32 {
			value = float64(math.Float32frombits(binary.BigEndian.Uint32(data[4*i:])))
		} else {
			value = math.Float64frombits(binary.BigEndian.Uint64(data[8*i:]))
		}
		if out.size == 4 {
			binary.LittleEndian.PutUint32(out.dst[4*i:], math.Float32bits(float32(value)))
		} else {
			binary.LittleEndian.PutUint64(out.dst[8*i:], math.Float64bits(value))
		}
	}
	return nil
}

func unpackCCSDS(p *packing, data []byte, out *output) error {
	if p.bits == 0 || len(data) == 0 {
		return out.constant()
	}
	flags := p.template.uint(22, 1) // as libaec numbers them
	options := aec.Options{
		Bits: p.bits, BlockSize: p.template.uint(23, 1), Interval: p.template.uint(24, 2),
		Signed: flags&1 != 0, Preprocess: flags&8 != 0, Restricted: flags&16 != 0, PadInterval: flags&32 != 0,
	}
	return aec.Decode(data, out.left(), options, out.put)
}

// unpackRunLength reads template 5.200: each level, 0 for missing, is followed by
// the digits of its repeats, which are the codes above the highest level.
func unpackRunLength(p *packing, data []byte, out *output) error {
	highest, levels := int64(p.template.uint(13, 2)), p.template.uint(15, 2)
	radix := int64(1)<<p.bits - 1 - highest
	if p.bits == 0 || radix < 1 || int(highest) > levels || len(p.template) < 17+2*levels {
		return errors.New("the run-length levels are corrupt")
	}
	elements, factor := [][]byte{out.missing}, decimalFactor(p.template.int(17, 1))
	for i := range levels {
		elements = append(elements, out.element(float64(p.template.uint(18+2*i, 2))*factor))
	}
	b := bitReader{data: data}
	element, weight := out.missing, int64(1)
	for out.left() > 0 {
		if !b.holds(1, p.bits) {
			return errShortData
		}
		code, count := int64(b.next(p.bits)), int64(1)
		if code <= highest {
			element, weight = elements[code], 1
		} else {
			count, weight = (code-highest-1)*weight, min(weight*radix, maxPoints)
		}
		if count > int64(out.left()) {
			return errors.New("a run is longer than the grid")
		}
		out.repeat(element, int(count))
	}
	return nil
}
