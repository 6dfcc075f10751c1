package inflate

import (
	"math/bits"

	"github.com/firecube/firecube/storage/codec/internal/kernel"
)

const (
	longestCode = 15

	// The fixed codes have two more symbols each than a stream may use.
	litLenSymbols, fixedLitLenSymbols     = 286, 288
	distanceSymbols, fixedDistanceSymbols = 30, 32

	endSymbol  = 256
	endOfBlock = kernel.Unusual | 1<<16
)

// What each symbol means (RFC 1951, 3.2.5).
var litLenEntries, distanceEntries = func() (litLen [fixedLitLenSymbols]kernel.Entry, distance [fixedDistanceSymbols]kernel.Entry) {
	for symbol := range endSymbol {
		litLen[symbol] = kernel.LiteralEntry(byte(symbol))
	}
	litLen[endSymbol] = endOfBlock
	for i, base := 0, kernel.MinMatch; i < 28; i++ {
		extra := max(i/4-1, 0)
		litLen[endSymbol+1+i] = kernel.LengthEntry(base, extra)
		base += 1 << extra
	}
	litLen[285], litLen[286], litLen[287] = kernel.LengthEntry(258, 0), kernel.Unusual, kernel.Unusual
	for symbol := range distanceSymbols {
		distance[symbol] = kernel.DistanceEntry(symbol)
	}
	distance[30], distance[31] = kernel.Unusual, kernel.Unusual
	return litLen, distance
}()

// code is a canonical Huffman code: its entries by length, in the order of their codes.
type code struct {
	count   [longestCode + 1]uint16
	entries [longestCode + 1][fixedLitLenSymbols]kernel.Entry
}

// build makes c from the length of each symbol's code, and fills table with the codes
// that fit its index. As in zlib, a code must be complete unless it has a single
// symbol of one bit, or none.
func (c *code) build(table []kernel.Entry, lengths []byte, meanings []kernel.Entry) error {
	c.count = [longestCode + 1]uint16{}
	for symbol, length := range lengths {
		if length &= longestCode; length != 0 {
			c.entries[length][c.count[length]] = meanings[symbol].WithCode(int(length))
			c.count[length]++
		}
	}
	used := 0
	for length, count := range c.count {
		used += int(count) << (longestCode - length)
	}
	if used != 1<<longestCode && used != 0 && (used != 1<<(longestCode-1) || c.count[1] != 1) {
		return errCode
	}
	// Codes arrive lowest bit first, so a table for one more bit starts as two copies.
	table[0] = kernel.Unusual
	for length, next := 1, uint16(0); 1<<length <= len(table); length, next = length+1, next<<1 {
		copy(table[1<<(length-1):], table[:1<<(length-1)])
		for _, entry := range c.entries[length][:c.count[length]] {
			table[bits.Reverse16(next)>>((16-length)&15)] = entry
			next++
		}
	}
	return nil
}

// lookUp finds the code that input starts with, bit by bit if table lacks it.
func (c *code) lookUp(table []kernel.Entry, input uint64) kernel.Entry {
	if entry := table[input&uint64(len(table)-1)]; entry != kernel.Unusual {
		return entry
	}
	rank := 0
	for length := 1; length <= longestCode; length, input = length+1, input>>1 {
		rank = rank<<1 | int(input&1)
		if rank < int(c.count[length]) {
			return c.entries[length][rank]
		}
		rank -= int(c.count[length])
	}
	return kernel.Unusual
}

func (d *decoder) useCodes(litLen, distance []byte) error {
	if err := d.litLen.build(d.tables.LitLen[:], litLen, litLenEntries[:]); err != nil {
		return err
	}
	d.tables.MostlyBytes = d.litLen.count[8] >= 224
	return d.distance.build(d.tables.Distance[:], distance, distanceEntries[:])
}

func (d *decoder) useFixedCodes() {
	if d.hasFixedCodes {
		return
	}
	var lengths [fixedLitLenSymbols + fixedDistanceSymbols]byte
	symbol := 0
	for _, span := range [...]struct{ end, length int }{{144, 8}, {256, 9}, {280, 7}, {fixedLitLenSymbols, 8}, {len(lengths), 5}} {
		for ; symbol < span.end; symbol++ {
			lengths[symbol] = byte(span.length)
		}
	}
	d.hasFixedCodes = d.useCodes(lengths[:fixedLitLenSymbols], lengths[fixedLitLenSymbols:]) == nil
}

// readCodes reads the header of a dynamic block (RFC 1951, 3.2.7).
func (d *decoder) readCodes() error {
	d.hasFixedCodes = false
	litLens, distances := 257+d.take(5), 1+d.take(5)
	if litLens > litLenSymbols || distances > distanceSymbols {
		return errBlock
	}
	order := [...]byte{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	var lengthLengths [len(order)]byte
	for _, symbol := range order[:4+d.take(4)] {
		lengthLengths[symbol] = byte(d.take(3))
	}
	var table [1 << 7]kernel.Entry // its symbols are decoded as literals
	if err := d.litLen.build(table[:], lengthLengths[:], litLenEntries[:]); err != nil {
		return err
	}
	var lengths [litLenSymbols + distanceSymbols]byte
	if err := d.readLengths(lengths[:litLens+distances], &table); err != nil {
		return err
	}
	if lengths[endSymbol] == 0 {
		return errCode
	}
	return d.useCodes(lengths[:litLens], lengths[litLens:][:distances])
}

// readLengths reads run-length coded code lengths into a zeroed slice.
func (d *decoder) readLengths(lengths []byte, table *[1 << 7]kernel.Entry) error {
	for i := 0; i < len(lengths); {
		entry := table[d.peek()%uint64(len(table))]
		d.pos += entry.Bits()
		switch symbol := entry.Literal(); {
		case symbol <= longestCode:
			lengths[i] = symbol
			i++
		case symbol == 16 && i > 0:
			for end := i + 3 + d.take(2); i < end; i++ {
				if i == len(lengths) {
					return errCode
				}
				lengths[i] = lengths[i-1]
			}
		case symbol == 17:
			i += 3 + d.take(3)
		case symbol == 18:
			i += 11 + d.take(7)
		default:
			return errCode
		}
		if i > len(lengths) {
			return errCode
		}
	}
	return nil
}
