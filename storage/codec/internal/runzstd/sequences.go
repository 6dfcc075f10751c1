package runzstd

import "math/bits"

// lengthCode is the symbol for a length, and the extra bits that complete it. Every
// symbol's range starts at a multiple of its size, so those are the length's low bits.
type lengthCode struct{ symbol, extra byte }

const shortestMatch = 3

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
func (e *encoder) appendSequences(dst []byte, sequences []sequence) []byte {
	n := len(sequences)
	if n >= 128 { // and, with blocks this small, below the form of three bytes
		dst = append(dst, byte(n>>8|128))
	}
	if dst = append(dst, byte(n)); n == 0 {
		return dst
	}
	var literalCounts, matchCounts [fseSymbols]uint32
	for _, s := range sequences {
		literalCounts[literalCodes.of(s.literals).symbol%fseSymbols]++
		matchCounts[matchCodes.of(s.repeats-shortestMatch).symbol%fseSymbols]++
	}
	const repeatOffset = 0
	modes := len(dst)
	dst, literalMode := e.fse[0].appendTable(append(dst, 0), &literalCounts, n)
	dst, matchMode := e.fse[1].appendTable(append(dst, repeatOffset), &matchCounts, n)
	dst[modes] = literalMode<<6 | rle<<4 | matchMode<<2
	return appendLengths(dst, sequences, &e.fse[0], &e.fse[1])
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

// appendLengths writes the sequences last first, because a decoder reads backwards.
func appendLengths(dst []byte, sequences []sequence, literalTable, matchTable *fseTable) []byte {
	w := bitWriter{at: len(dst)}
	var literalState, matchState uint32
	for i := len(sequences) - 1; i >= 0; i-- {
		literals, repeats := sequences[i].literals, sequences[i].repeats-shortestMatch
		literal, match := literalCodes.of(literals), matchCodes.of(repeats)
		if i == len(sequences)-1 {
			literalState, matchState = literalTable.start(literal.symbol), matchTable.start(match.symbol)
		} else {
			var value uint64
			var width uint
			matchState, value, width = matchTable.encode(matchState, match.symbol)
			w = w.add(value, width)
			literalState, value, width = literalTable.encode(literalState, literal.symbol)
			w = w.add(value, width)
		}
		w = w.add(uint64(literals)&(1<<(literal.extra&63)-1), uint(literal.extra))
		w = w.add(uint64(repeats)&(1<<(match.extra&63)-1), uint(match.extra)).flush(dst)
	}
	return literalTable.finish(matchTable.finish(w, matchState), literalState).end(dst)
}
