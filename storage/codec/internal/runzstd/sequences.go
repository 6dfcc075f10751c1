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
	for _, s := range p.sequences {
		counts[literalTable][literalCodes.of(s.literals).symbol%fseSymbols]++
		counts[matchTable][matchCodes.of(s.length-shortestMatch).symbol%fseSymbols]++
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
	return appendSequenceBits(dst, p.sequences, p.offsets, &e.fse)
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

// appendSequenceBits writes the sequences last first, because a decoder reads backwards.
func appendSequenceBits(dst []byte, sequences []sequence, offsets []uint32, tables *[3]fseTable) []byte {
	w := bitWriter{at: len(dst)}
	var states [len(tables)]uint32
	step := func(table int, symbol byte) {
		state, value, width := tables[table].encode(states[table], symbol)
		states[table], w = state, w.add(value, width)
	}
	for i := len(sequences) - 1; i >= 0; i-- {
		literals, length := sequences[i].literals, sequences[i].length-shortestMatch
		literal, match := literalCodes.of(literals), matchCodes.of(length)
		offset := byte(repeatSymbol)
		if offsets != nil {
			offset = offsetSymbol(offsets[i])
		}
		if i == len(sequences)-1 {
			states = [...]uint32{tables[literalTable].start(literal.symbol), tables[offsetTable].start(offset), tables[matchTable].start(match.symbol)}
		} else {
			if offsets != nil {
				step(offsetTable, offset)
			}
			step(matchTable, match.symbol)
			step(literalTable, literal.symbol)
		}
		w = w.addLow(uint64(literals), literal.extra).addLow(uint64(length), match.extra).flush(dst)
		if offsets != nil {
			w = w.addLow(uint64(offsets[i]+repeatedOffsets), offset).flush(dst)
		}
	}
	for _, table := range [...]int{matchTable, offsetTable, literalTable} {
		w = tables[table].finish(w, states[table])
	}
	return w.end(dst)
}
