// Package inflate decodes a whole zlib stream (RFC 1950 and 1951) into a buffer.
//
// With all input and output in memory, there is no window to keep and no state to
// suspend: the decoder is a bit position and a byte position. kernel.DecodeTokens
// does nearly all the work, with one table lookup for each code and few checks. It
// stops at anything rare (a long code, the end of a block or buffer, an error), and
// this package then decodes a single token with every check. So the tables need no
// second level, and are quick to build for small chunks.
package inflate

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/firecube/firecube/storage/codec/internal/kernel"
)

// ErrFull means that the stream holds more than the buffer.
var ErrFull = errors.New("more data than expected")

var (
	errHeader   = errors.New("invalid header")
	errShort    = errors.New("cut short")
	errBlock    = errors.New("invalid block")
	errCode     = errors.New("invalid Huffman code")
	errDistance = errors.New("a match reaches before the start")
	errChecksum = errors.New("wrong checksum")
)

type decoder struct {
	src, dst []byte
	pos      uint // in bits of src
	out      int

	tables           kernel.Tables
	litLen, distance code
	hasFixedCodes    bool
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Zlib decodes the stream that src starts with, checks its Adler-32 and returns its
// length in dst. It may scribble on the rest of dst.
func Zlib(dst, src []byte) (int, error) {
	const deflateMethod, largestWindow, presetDictionary = 8, 7, 1 << 5
	if len(src) < 2 {
		return 0, errShort
	}
	if src[0]&15 != deflateMethod || src[0]>>4 > largestWindow || src[1]&presetDictionary != 0 || binary.BigEndian.Uint16(src)%31 != 0 {
		return 0, errHeader
	}
	d := decoders.Get().(*decoder)
	d.src, d.dst, d.pos, d.out = src, dst, 16, 0
	err := d.stream()
	n := d.out
	d.src, d.dst = nil, nil
	decoders.Put(d)
	return n, err
}

func (d *decoder) stream() error {
	for last := false; !last; {
		last = d.take(1) == 1
		if err := d.block(); d.overran() {
			return errShort
		} else if err != nil {
			return err
		}
	}
	checksum, err := d.bytes(4)
	if err == nil && binary.BigEndian.Uint32(checksum) != kernel.Adler32(d.dst[:d.out]) {
		return errChecksum
	}
	return err
}

func (d *decoder) block() error {
	switch d.take(2) {
	case 0:
		return d.storedBlock()
	case 1:
		d.useFixedCodes()
	case 2:
		if err := d.readCodes(); err != nil {
			return err
		}
	default:
		return errBlock
	}
	for !d.overran() {
		d.out, d.pos = kernel.DecodeTokens(&d.tables, d.dst, d.out, d.src, d.pos)
		if ended, err := d.token(); ended || err != nil {
			return err
		}
	}
	return errShort
}

func (d *decoder) storedBlock() error {
	header, err := d.bytes(4)
	if err != nil {
		return err
	}
	length := binary.LittleEndian.Uint16(header)
	if length != ^binary.LittleEndian.Uint16(header[2:]) {
		return errBlock
	}
	data, err := d.bytes(uint(length))
	if len(data) > len(d.dst)-d.out {
		return ErrFull
	}
	d.out += copy(d.dst[d.out:], data)
	return err
}

// token decodes one literal, match or end of block.
func (d *decoder) token() (ended bool, err error) {
	input := d.peek()
	first := d.litLen.lookUp(d.tables.LitLen[:], input)
	d.pos += first.Bits()
	switch {
	case first.IsUnusual() && first.Literal() == endOfBlock.Literal():
		return true, nil
	case first.IsUnusual():
		return false, errCode
	case d.out == len(d.dst):
		return false, ErrFull
	case first.IsLiteral():
		d.dst[d.out] = first.Literal()
		d.out++
		return false, nil
	}
	rest := input >> first.Bits()
	second := d.distance.lookUp(d.tables.Distance[:], rest)
	d.pos += second.Bits()
	length, distance := first.Length(input), second.Distance(rest)
	switch {
	case distance > uint64(d.out):
		return false, errDistance
	case length > len(d.dst)-d.out:
		return false, ErrFull
	}
	kernel.Extend(d.dst[d.out-int(distance):d.out+length], int(distance))
	d.out += length
	return false, nil
}

// peek returns at least 57 bits of input, with zeros past its end.
func (d *decoder) peek() uint64 {
	at := d.pos / 8
	if at+8 <= uint(len(d.src)) {
		return binary.LittleEndian.Uint64(d.src[at:]) >> (d.pos % 8)
	}
	var tail [8]byte
	copy(tail[:], d.src[min(at, uint(len(d.src))):])
	return binary.LittleEndian.Uint64(tail[:]) >> (d.pos % 8)
}

func (d *decoder) take(bits uint) int {
	value := d.peek() & (1<<bits - 1)
	d.pos += bits
	return int(value)
}

// bytes skips to the next whole byte and takes n from there.
func (d *decoder) bytes(n uint) ([]byte, error) {
	start := (d.pos + 7) / 8
	if d.pos = 8 * (start + n); d.overran() {
		return nil, errShort
	}
	return d.src[start : start+n], nil
}

func (d *decoder) overran() bool { return d.pos > 8*uint(len(d.src)) }
