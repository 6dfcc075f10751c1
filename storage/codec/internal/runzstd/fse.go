package runzstd

import "math/bits"

const (
	fseSymbols     = 64
	leastAccuracy  = 5
	greatestStates = 1 << 8
)

// fseTable encodes symbols with finite state entropy (RFC 8878, 4.1). A state is
// held with the table's size added.
type fseTable struct {
	accuracy uint // log2 of the number of states
	shares   [fseSymbols]int
	steps    [fseSymbols]fseStep
	states   [greatestStates]uint16 // grouped by symbol
}

// fseStep leads to a state of one symbol. Such a state is reached with n or n-1 bits,
// and bits is made so that adding the old state carries into bit 16 for n.
type fseStep struct{ bits, group uint32 }

// build divides the states among at least two symbols, by their counts.
func (t *fseTable) build(counts *[fseSymbols]uint32, total int, greatestAccuracy uint) {
	t.accuracy = min(max(uint(bits.Len(uint(total/4))), leastAccuracy+1), greatestAccuracy)
	size := 1 << t.accuracy
	t.share(counts, total, size)

	var symbols [greatestStates]byte
	var next [fseSymbols]int
	position, first := 0, 0
	for symbol, share := range &t.shares {
		if share == 0 {
			continue
		}
		for range share {
			symbols[position] = byte(symbol)
			position = (position + size>>1 + size>>3 + 3) & (size - 1)
		}
		most := int(t.accuracy) + 1 - bits.Len(uint(share))
		t.steps[symbol] = fseStep{uint32(most<<16 - share<<most), uint32(first - share)}
		next[symbol], first = first, first+share
	}
	for state, symbol := range symbols[:size] {
		t.states[next[symbol]] = uint16(size + state)
		next[symbol]++
	}
}

// share gives each symbol that occurs one state, and the rest in proportion.
func (t *fseTable) share(counts *[fseSymbols]uint32, total, size int) {
	spare, commonest := size, 0
	for symbol, count := range counts {
		spare -= int(min(count, 1))
		if count > counts[commonest] {
			commonest = symbol
		}
	}
	left, scale := size, spare<<16/total
	for symbol, count := range counts {
		t.shares[symbol] = int(min(count, 1)) + int(count)*scale>>16
		left -= t.shares[symbol]
	}
	t.shares[commonest] += left
}

// appendDescription writes the shares (RFC 8878, 4.1.1).
func (t *fseTable) appendDescription(dst []byte) []byte {
	w := bitWriter{at: len(dst)}.add(uint64(t.accuracy-leastAccuracy), 4)
	for symbol, left := 0, 1<<t.accuracy; left > 0; {
		share := t.shares[symbol]
		value, width := share+1, uint(bits.Len(uint(left+1)))
		if short := 1<<width - 1 - (left + 1); value < short {
			width--
		} else if value >= 1<<(width-1) {
			value += short
		}
		w = w.add(uint64(value), width).flush(dst)
		symbol, left = symbol+1, left-share
		for more := share == 0; more; {
			zeros := 0
			for ; zeros < 3 && t.shares[symbol] == 0; symbol++ {
				zeros++
			}
			w, more = w.add(uint64(zeros), 2).flush(dst), zeros == 3
		}
	}
	return w.pad(dst)
}

// start is the state of symbol from which a decoder would read the most bits.
func (t *fseTable) start(symbol byte) uint32 {
	return uint32(t.states[byte(t.steps[symbol].group+uint32(t.shares[symbol]))])
}

// encode moves to a state of symbol, and returns the bits that lead back from there.
func (t *fseTable) encode(state uint32, symbol byte) (next uint32, value uint64, width uint) {
	step := t.steps[symbol%fseSymbols]
	width = uint(state+step.bits) >> 16 & 31
	kept := state >> width
	return uint32(t.states[byte(kept+step.group)]), uint64(state - kept<<width), width
}

// finish writes the state that a decoder starts from.
func (t *fseTable) finish(w bitWriter, state uint32) bitWriter {
	return w.addLow(uint64(state), byte(t.accuracy))
}

// only makes t the table of a lone symbol, which takes no bits.
func (t *fseTable) only(symbol byte) {
	t.accuracy, t.steps[symbol] = 0, fseStep{}
	clear(t.states[:])
}
