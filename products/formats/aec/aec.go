// Package aec decodes adaptive entropy coding (CCSDS 121.0-B), the Rice coder
// behind GRIB's CCSDS packing and HDF5's szip filter.
package aec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/firecube/firecube/storage/codec"
)

// Options are the coder's settings, which the stream does not hold.
type Options struct {
	// Bits is the width of a sample, from 1 to 32.
	Bits int
	// BlockSize is the samples in a block, and Interval the blocks from one reference sample to the next.
	BlockSize, Interval int
	// Preprocess says that the stream holds differences between neighbours.
	Preprocess bool
	// Signed says that samples are in two's complement. They are not sign-extended.
	Signed bool
	// Restricted selects the short set of codes for samples of up to four bits.
	Restricted bool
	// PadInterval says that each interval ends on a byte boundary.
	PadInterval bool
}

const (
	maxBlockSize = 64
	maxInterval  = 4096
	// slack lets one block be read past the end before that is noticed.
	slack = maxBlockSize*4 + 2*codec.UnpackSlack
)

var errCorrupt = errors.New("the CCSDS stream is corrupt or cut short")

// Decode passes the first count samples of a stream to emit, an interval at a
// time. The slice is valid only during the call.
func Decode(src []byte, count int, o Options, emit func(samples []uint32)) error {
	if !o.areValid() {
		return fmt.Errorf("CCSDS coding with %d bits, blocks of %d and intervals of %d is not valid",
			o.Bits, o.BlockSize, o.Interval)
	}
	d := decoder{Options: o, src: codec.Buffer(len(src) + slack), end: uint(len(src)) * 8, idBits: o.idBits()}
	defer codec.Recycle(d.src)
	clear(d.src[copy(d.src, src):])

	interval := make([]uint32, o.BlockSize*o.Interval, o.BlockSize*o.Interval+8)
	for count > 0 {
		samples := interval[:min(count, len(interval))]
		for done := 0; done < len(samples); {
			done += d.block(interval[done:], done/o.BlockSize)
			if d.at > d.end {
				return errCorrupt
			}
		}
		if o.PadInterval {
			d.at = (d.at + 7) &^ 7
		}
		if o.Preprocess {
			d.undoDifferences(samples)
		}
		emit(samples)
		count -= len(samples)
	}
	return nil
}

func (o Options) areValid() bool {
	return o.Bits >= 1 && o.Bits <= 32 &&
		o.BlockSize >= 2 && o.BlockSize <= maxBlockSize && o.BlockSize%2 == 0 &&
		o.Interval >= 1 && o.Interval <= maxInterval
}

func (o Options) idBits() uint {
	switch {
	case o.Bits > 16:
		return 5
	case o.Bits > 8:
		return 4
	case o.Restricted && o.Bits <= 2:
		return 1
	case o.Restricted && o.Bits <= 4:
		return 2
	}
	return 3
}

type decoder struct {
	Options
	src    []byte
	idBits uint
	// at counts bits. It passes end when the stream is corrupt.
	at, end uint
}

// window returns the bits from a position, of which at least 57 are the stream's.
func window(src []byte, at uint) uint64 { return binary.BigEndian.Uint64(src[at>>3:]) << (at & 7) }

func (d *decoder) take(width uint) uint32 {
	value := window(d.src, d.at) >> (64 - width)
	d.at += width
	return uint32(value)
}

// block decodes into the rest of an interval the block at that index, or a run of
// zero blocks, and returns the number of samples.
func (d *decoder) block(rest []uint32, index int) int {
	id := d.take(d.idBits)
	block := rest[:d.BlockSize]
	if id == 1<<d.idBits-1 {
		clear(block)
		d.lowBits(block, uint(d.Bits))
		return len(block)
	}
	paired := id == 0 && d.take(1) == 1
	first := 0
	if d.Preprocess && index == 0 {
		block[0], first = d.take(uint(d.Bits)), 1
	}
	switch {
	case paired:
		d.secondExtension(block, first)
	case id == 0:
		return d.zeroBlocks(rest, index, first)
	default:
		d.unary(block[first:])
		if id > 1 && d.at <= d.end {
			d.lowBits(block[first:], uint(id-1))
		}
	}
	return len(block)
}

// unary reads fundamental sequences: each value is the zeros before a one.
func (d *decoder) unary(values []uint32) {
	const span = 56
	var zeros uint // since the last one
	for len(values) > 0 && d.at <= d.end {
		// Reversed, the next one is the lowest, which a single operation clears.
		ones := bits.Reverse64(window(d.src, d.at)) & (1<<span - 1)
		count := min(bits.OnesCount64(ones), len(values))
		after := gaps(values[:count], ones, zeros)
		values, zeros = values[count:], span-after
		if len(values) == 0 {
			d.at += after
		} else {
			d.at += span
		}
	}
}

// gaps fills values with the zeros before each one, and returns the position after the last.
// Inlined, it would run out of registers.
//
//go:noinline
func gaps(values []uint32, ones uint64, zerosBefore uint) uint {
	after := -zerosBefore
	for i := range values {
		one := uint(bits.TrailingZeros64(ones | 1<<63))
		values[i], after = uint32(one-after), one+1
		ones &= ones - 1
	}
	return after
}

// lowBits shifts width bits of the stream into each value.
func (d *decoder) lowBits(values []uint32, width uint) {
	codec.UnpackBits(values, d.src, d.at, width, width, 0)
	d.at += width * uint(len(values))
}

// secondExtension reads values that are coded in pairs (section 3.4).
func (d *decoder) secondExtension(block []uint32, first int) {
	var codes [maxBlockSize / 2]uint32
	d.unary(codes[:len(block)/2])
	for i, code := range codes[:len(block)/2] {
		sum := uint32((math.Sqrt(8*float64(code)+1) - 1) / 2)
		second := code - sum*(sum+1)/2
		if 2*i >= first {
			block[2*i] = sum - second
		}
		block[2*i+1] = second
	}
}

func (d *decoder) zeroBlocks(rest []uint32, index, first int) int {
	const segment, restOfSegment = 64, 5
	var code [1]uint32
	d.unary(code[:])
	blocks := int(code[0]) + 1
	switch {
	case blocks == restOfSegment:
		blocks = min(d.Interval-index, segment-index%segment)
	case blocks > restOfSegment:
		blocks--
	}
	if blocks > d.Interval-index {
		d.at = d.end + 1
		return 0
	}
	clear(rest[first : blocks*d.BlockSize])
	return blocks * d.BlockSize
}

// undoDifferences inverts the prediction error mapper (section 4.4). Signed
// samples map alike once their top bit is flipped.
func (d *decoder) undoDifferences(samples []uint32) {
	if !d.Signed {
		unmap(samples, 1<<d.Bits-1)
		return
	}
	samples[0] ^= 1 << (d.Bits - 1)
	unmap(samples, 1<<d.Bits-1)
	for i := range samples {
		samples[i] ^= 1 << (d.Bits - 1)
	}
}

func unmap(samples []uint32, largest uint64) {
	value := uint64(samples[0])
	for i := 1; i < len(samples); i++ {
		mapped := uint64(samples[i])
		step := mapped>>1 ^ -(mapped & 1)
		switch {
		case (value+step)|(value-step) <= largest: // as far could be gone either way
			value += step
		case value > largest/2:
			value = largest ^ mapped
		default:
			value = mapped
		}
		samples[i] = uint32(value)
	}
}
