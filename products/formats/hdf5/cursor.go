package hdf5

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/firecube/firecube/ingestor"
)

const checksumSize = 4

// cursor reads the fields of one structure in order. Errors go to its parser.
type cursor struct {
	*parser
	what string
	data []byte
	at   int
}

func (p *parser) cursor(what string, data []byte) cursor {
	return cursor{parser: p, what: what, data: data}
}

// structure returns a cursor after the signature of the n bytes at an address.
func (p *parser) structure(what, signature string, address uint64, n int) cursor {
	c := p.cursor(what, p.read(address, n))
	if string(c.bytes(len(signature))) != signature {
		p.corrupt("there is no %s at address %d", what, address)
	}
	return c
}

func (c *cursor) left() int { return len(c.data) - c.at }

// more reports whether n more bytes can be read.
func (c *cursor) more(n int) bool { return c.err == nil && c.left() >= n }

func (c *cursor) bytes(n int) []byte {
	if n < 0 || n > c.left() {
		c.corrupt("a %s is cut short", c.what)
	}
	if c.err != nil {
		return nil
	}
	c.at += n
	return c.data[c.at-n : c.at]
}

func (c *cursor) skip(n int) { c.bytes(n) }

// sub returns a cursor over the next n bytes.
func (c *cursor) sub(n int) cursor { return c.cursor(c.what, c.bytes(n)) }

func (c *cursor) unsigned(size int) uint64 {
	if c.more(8) && size <= 8 { // most fields take one load
		n := binary.LittleEndian.Uint64(c.data[c.at:])
		c.at += size
		return n &^ (math.MaxUint64 << (8 * uint(size)))
	}
	return littleEndian(c.bytes(size))
}

func littleEndian(b []byte) (n uint64) {
	for i, digit := range b {
		n |= uint64(digit) << (8 * i)
	}
	return n
}

func (c *cursor) u8() int  { return int(c.unsigned(1)) }
func (c *cursor) u16() int { return int(c.unsigned(2)) }
func (c *cursor) u32() int { return int(c.unsigned(4)) }

// count reads a size or number, small enough that sums of a few cannot overflow.
func (c *cursor) count(size int) int {
	n := c.unsigned(size)
	if n > math.MaxInt/16 {
		c.corrupt("a %s holds the impossible size %d", c.what, n)
		return 0
	}
	return int(n)
}

func (c *cursor) length() int { return c.count(c.lengthSize) }

func (c *cursor) address() uint64 { return c.optional(c.offsetSize) }

// optional reads a number whose bits are all set if it is undefined.
func (c *cursor) optional(size int) uint64 {
	n := c.unsigned(size)
	if bits.OnesCount64(n) == 8*size {
		return undefined
	}
	return n
}

func (c *cursor) version(lowest, highest int) int {
	version := c.u8()
	if version < lowest || version > highest {
		c.corrupt("a %s has the unknown version %d", c.what, version)
	}
	return version
}

// name reads a NUL-terminated string that is padded to a multiple of alignment.
func (c *cursor) name(alignment int) string {
	text := untilNUL(c.data[c.at:])
	c.skip(alignUp(len(text)+1, alignment))
	return string(text)
}

// checksum checks everything before the cursor against the next field.
func (c *cursor) checksum() {
	sum := lookup3(c.data[:c.at])
	if uint64(sum) != c.unsigned(checksumSize) {
		c.corrupt("the checksum of a %s is wrong", c.what)
	}
}

// checksumAtEnd checks and drops the structure's last field, before its content is trusted.
func (c *cursor) checksumAtEnd() {
	rest := *c
	rest.skip(rest.left() - checksumSize)
	rest.checksum()
	if c.err == nil {
		c.data = c.data[:len(c.data)-checksumSize]
	}
}

func untilNUL(b []byte) []byte {
	text, _, _ := bytes.Cut(b, []byte{0})
	return text
}

func alignUp(n, alignment int) int { return ingestor.CeilDiv(n, alignment) * alignment }

func log2(n int) int { return max(bits.Len(uint(n))-1, 0) }

// bytesFor is the size of a field that holds numbers up to limit.
func bytesFor(limit int) int { return log2(limit)/8 + 1 }
