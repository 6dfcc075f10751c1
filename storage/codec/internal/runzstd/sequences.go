package runzstd

import "math/bits"

// lengthCode is the symbol for a length, and the extra bits that complete it. Every
// symbol's range starts at a multiple of its size, so those are the length's low bits.
type lengthCode struct{ symbol, extra byte }

const (
	shortestMatch = 3
	// Offsets are stored after the numbers of those that can be repeated.
	repeatedOffsets = 3
	repeatSymbol    = 0
)

// The tables, in the order in which a block describes them.
const (
	literalTable = iota
	offsetTable
	matchTable
)

// offsetSymbol is also the number of extra bits.
func offsetSymbol(offset uint32) byte { return byte(bits.Len32(offset+repeatedOffsets)-1) % 32 }

// The codes of the lengths below 128 (RFC 8878, 3.1.1.3.2.1.1). From there on, each
// power of two has one.
var (
	literalCodes = shortCodes(16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6)
	matchCodes   = shortCodes(32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5)
)

type lengthCodes [128]lengthCode

func shortCodes(exact int, extras ...byte) (codes lengthCodes) {
	rest := codes[:]
	for symbol, extra := range append(make([]byte, exact), extras...) {
		for range 1 << extra {
			rest[0], rest = lengthCode{byte(symbol), extra}, rest[1:]
		}
	}
	return codes
}

func (c *lengthCodes) of(length uint16) lengthCode {
	if int(length) < len(c) {
		return c[length]
	}
	extra := byte(bits.Len16(length) - 1)
	return lengthCode{c[len(c)-1].symbol + extra - 6, extra}
}

// appendSequences writes the second section of a block (RFC 8878, 3.1.1.3.2).
func (e *encoder) appendSequences(dst []byte, p parsed) []byte {
	n := len(p.sequences)
	if n >= 128 { // and, with blocks this small, below the form of three bytes
		dst = append(dst, byte(n>>8|128))
	}
	if dst = append(dst, byte(n)); n == 0 {
		return dst
	}
	var counts [len(e.fse)][fseSymbols]uint32
	coded := e.coded[:n]
	for i, s := range p.sequences {
		length := s.length - shortestMatch
		literal, match := literalCodes.of(s.literals), matchCodes.of(length)
		counts[literalTable][literal.symbol%fseSymbols]++
		counts[matchTable][match.symbol%fseSymbols]++
		extra := bitWriter{}.addLow(uint64(s.literals), literal.extra).addLow(uint64(length), match.extra)
		coded[i] = codedSequence{uint32(extra.pending), byte(extra.count), literal.symbol, match.symbol}
	}
	for _, offset := range p.offsets {
		counts[offsetTable][offsetSymbol(offset)]++
	}
	if p.offsets == nil {
		counts[offsetTable][repeatSymbol] = uint32(n)
	}
	modes := len(dst)
	dst = append(dst, 0)
	for i := range e.fse {
		var mode byte
		dst, mode = e.fse[i].appendTable(dst, &counts[i], n)
		dst[modes] |= mode << (6 - 2*i)
	}
	return appendSequenceBits(dst, coded, p.offsets, &e.fse)
}

func (t *fseTable) appendTable(dst []byte, counts *[fseSymbols]uint32, total int) (_ []byte, mode byte) {
	for symbol, count := range counts {
		if int(count) == total {
			t.only(byte(symbol))
			return append(dst, byte(symbol)), rle
		}
	}
	t.build(counts, total, 8)
	return t.appendDescription(dst), compressed
}

// codedSequence is the symbols of a sequence's two lengths, and the extra bits of both.
type codedSequence struct {
	extra                 uint32
	width, literal, match byte
}

// appendSequenceBits writes the sequences last first, because a decoder reads backwards.
func appendSequenceBits(dst []byte, sequences []codedSequence, offsets []uint32, tables *[3]fseTable) []byte {
	w, last := bitWriter{at: len(dst)}, len(sequences)-1
	s := sequences[last]
	literal, offset, match := tables[literalTable].start(s.literal), tables[offsetTable].start(repeatSymbol), tables[matchTable].start(s.match)
	w = w.add(uint64(s.extra), uint(s.width)).flush(dst)
	if offsets == nil {
		w, literal, match = addSequences(dst, w, sequences[:last], tables, literal, match)
	} else {
		offset = tables[offsetTable].start(offsetSymbol(offsets[last]))
	}
	for i := len(offsets) - 1; i >= 0; i-- {
		symbol := offsetSymbol(offsets[i])
		if i < last {
			next, value, width := tables[offsetTable].encode(offset, symbol)
			offset = next
			w, literal, match = addSequences(dst, w.add(value, width), sequences[i:i+1], tables, literal, match)
		}
		w = w.addLow(uint64(offsets[i]+repeatedOffsets), symbol).flush(dst)
	}
	w = tables[offsetTable].finish(tables[matchTable].finish(w, match), offset)
	return tables[literalTable].finish(w, literal).end(dst)
}

// addSequences writes the lengths of sequences, and moves on the states of their two tables.
func addSequences(dst []byte, w bitWriter, sequences []codedSequence, tables *[3]fseTable, literal, match uint32) (_ bitWriter, _, _ uint32) {
	for i := len(sequences) - 1; i >= 0; i-- {
		s := &sequences[i]
		var value uint64
		var width uint
		match, value, width = tables[matchTable].encode(match, s.match)
		w = w.add(value, width)
		literal, value, width = tables[literalTable].encode(literal, s.literal)
		w = w.add(value, width).add(uint64(s.extra), uint(s.width)).flush(dst)
	}
	return w, literal, match
}
