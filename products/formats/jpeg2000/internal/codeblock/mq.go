package codeblock

import "math/bits"

// A state is a context's estimate: the probability Qe in its top 16 bits, and its number in its lowest byte.
// The number is twice the row of table C.2, plus the more probable symbol.
type state = uint64

const (
	probabilityShift = 48
	// wordBits is how much of a segment the arithmetic decoder takes in at once.
	wordBits = 32
)

// estimates is table C.2: Qe, and the rows that follow a more and a less probable symbol.
var estimates = [...]struct{ qe, likely, unlikely int }{
	{0x5601, 1, 1}, {0x3401, 2, 6}, {0x1801, 3, 9}, {0x0ac1, 4, 12}, {0x0521, 5, 29}, {0x0221, 38, 33},
	{0x5601, 7, 6}, {0x5401, 8, 14}, {0x4801, 9, 14}, {0x3801, 10, 14}, {0x3001, 11, 17}, {0x2401, 12, 18},
	{0x1c01, 13, 20}, {0x1601, 29, 21}, {0x5601, 15, 14}, {0x5401, 16, 14}, {0x5101, 17, 15}, {0x4801, 18, 16},
	{0x3801, 19, 17}, {0x3401, 20, 18}, {0x3001, 21, 19}, {0x2801, 22, 19}, {0x2401, 23, 20}, {0x2201, 24, 21},
	{0x1c01, 25, 22}, {0x1801, 26, 23}, {0x1601, 27, 24}, {0x1401, 28, 25}, {0x1201, 29, 26}, {0x1101, 30, 27},
	{0x0ac1, 31, 28}, {0x09c1, 32, 29}, {0x08a1, 33, 30}, {0x0521, 34, 31}, {0x0441, 35, 32}, {0x02a1, 36, 33},
	{0x0221, 37, 34}, {0x0141, 38, 35}, {0x0111, 39, 36}, {0x0085, 40, 37}, {0x0049, 41, 38}, {0x0025, 42, 39},
	{0x0015, 43, 40}, {0x0009, 44, 41}, {0x0005, 45, 42}, {0x0001, 45, 43}, {0x5601, 46, 46},
}

func stateOf(row, symbol int) state {
	return uint64(estimates[row].qe)<<probabilityShift | uint64(2*row+symbol)
}

// transitions returns the states that follow each state, by its number.
func transitions() (afterLikely, afterUnlikely [256]state) {
	for row, estimate := range estimates {
		switches := 0
		if row == 0 || row == 6 || row == 14 {
			switches = 1
		}
		for symbol := range 2 {
			afterLikely[2*row+symbol] = stateOf(estimate.likely, symbol)
			afterUnlikely[2*row+symbol] = stateOf(estimate.unlikely, symbol^switches)
		}
	}
	return afterLikely, afterUnlikely
}

// initialStates is table D.7.
var initialStates = func() (states [32]state) {
	for context := range states {
		states[context] = stateOf(0, 0)
	}
	states[0], states[runContext], states[uniformContext] = stateOf(4, 0), stateOf(3, 0), stateOf(46, 0)
	return states
}()

// startArithmetic begins a segment of the MQ coder (annex C). It takes the stuffed bits out beforehand, so that
// a decision need not look for them. A stuffed bit may hold a carry, which makes a word longer than wordBits.
func (d *Decoder) startArithmetic(segment []byte) {
	const ones = 1<<wordBits - 1
	words := d.words[:0]
	var pending uint64
	var count, previous uint
	for _, b := range segment {
		width := uint(8)
		if previous == 0xff {
			if b > 0x8f { // a marker ends the data
				break
			}
			width = 7
		}
		pending, count, previous = pending<<width+uint64(b), count+width, uint(b)
		if count >= wordBits {
			count -= wordBits
			words = append(words, pending>>(count&63))
			pending &= 1<<(count&63) - 1
		}
	}
	// Past its end a segment reads as ones.
	d.words = append(words, pending<<(wordBits-count)|ones>>count, ones)
	d.nextWord, d.lastWord = 1, len(d.words)-1
	// The first 15 bits go below the top bit of the code register, and the others wait behind them.
	d.interval, d.code, d.spare = 1<<63, d.words[0]<<31, wordBits-15
	d.isRaw = false
}

// decide decodes one decision. It is figure C.15 with its exchanges folded into two comparisons.
func (d *Decoder) decide(context uint8) uint32 {
	current := d.states[context%32]
	qe := current >> probabilityShift << probabilityShift
	interval, code := d.interval-qe, d.code
	isExchanged, isLower := oneIf(interval < qe), oneIf(code < qe)
	lowerMask := -isLower
	interval ^= (interval ^ qe) & lowerMask
	code -= qe &^ lowerMask
	isUnlikely := isExchanged ^ isLower

	next := d.successors[isUnlikely&1][uint8(current)]
	shift := bits.LeadingZeros64(interval|1) & 63
	if shift == 0 {
		next = current
	}
	d.states[context%32] = next
	d.interval, d.code, d.spare = interval<<shift, code<<shift, d.spare-shift
	if d.spare < 0 {
		d.code += d.words[d.nextWord] << (probabilityShift - wordBits - d.spare)
		d.nextWord, d.spare = min(d.nextWord+1, d.lastWord), d.spare+wordBits
	}
	return uint32((current ^ isUnlikely) & 1)
}

// oneIf compiles to no branch.
func oneIf(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}

// startRaw begins a segment that bypasses the arithmetic coder (D.6).
func (d *Decoder) startRaw(segment []byte) {
	d.raw, d.code, d.spare, d.isRaw = segment, 0, 0, true
}

func (d *Decoder) rawBit() uint32 {
	if d.spare == 0 {
		d.spare = 8
		if d.code == 0xff {
			d.spare = 7
		}
		d.code = 0xff
		if len(d.raw) > 0 {
			d.code, d.raw = uint64(d.raw[0]), d.raw[1:]
		}
	}
	d.spare--
	return uint32(d.code >> d.spare & 1)
}
