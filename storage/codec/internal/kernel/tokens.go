package kernel

import "encoding/binary"

// The number of input bits that index each of the tables.
const (
	LitLenBits   = 11
	DistanceBits = 10
)

// Tables decodes one DEFLATE block. Assembly relies on the order of its fields.
type Tables struct {
	LitLen   [1 << LitLenBits]Entry
	Distance [1 << DistanceBits]Entry
	// MostlyBytes says that nearly every token is a literal with a code of 8 bits,
	// as in noise. It affects only speed.
	MostlyBytes bool
}

// Entry describes the code that the input starts with. From the lowest byte up:
//
//	0: the bits to consume, code and extra bits together
//	1: the index bits of the table that comes next
//	2: a literal, a match length less MinMatch, or a distance symbol
//	3: the bits of the code alone, and two flags
//
// Bytes 0 and 1 are the operand with which one BEXTR yields the next index, which
// shortens the chain of dependent instructions that bounds Huffman decoding.
type Entry uint32

const (
	literalFlag Entry = 1 << 31
	// Unusual marks what [DecodeTokens] leaves to its caller: the end of a block, a
	// code longer than the index, or an invalid one.
	Unusual Entry = 1<<30 | noDistance<<16

	// MinMatch is the length of the shortest match.
	MinMatch   = 3
	noDistance = 30
)

// LiteralEntry describes a literal.
func LiteralEntry(value byte) Entry { return literalFlag | Entry(value)<<16 | LitLenBits<<8 }

// LengthEntry describes the match lengths from base up that extra bits choose among.
func LengthEntry(base, extra int) Entry { return Entry((base-MinMatch)<<16 | DistanceBits<<8 | extra) }

// DistanceEntry describes a distance symbol below 30.
func DistanceEntry(symbol int) Entry { return Entry(symbol<<16 | LitLenBits<<8 | max(symbol/2-1, 0)) }

// WithCode completes an entry with the length of its code.
func (e Entry) WithCode(bits int) Entry { return e + Entry(bits<<24|bits) }

// IsLiteral reports whether e came from LiteralEntry.
func (e Entry) IsLiteral() bool { return e&literalFlag != 0 }

// IsUnusual reports whether e came from Unusual.
func (e Entry) IsUnusual() bool { return e&(1<<30) != 0 }

// Bits is how much input e consumes.
func (e Entry) Bits() uint { return uint(e & 63) }

// Literal is the value of a literal entry.
func (e Entry) Literal() byte { return byte(e >> 16) }

// Length decodes a match length from input that starts with e's code.
func (e Entry) Length(input uint64) int { return MinMatch + int(e.Literal()) + e.extra(input) }

// Distance decodes a distance from input that starts with e's code. That of an
// unusual entry reaches before the start of any buffer.
func (e Entry) Distance(input uint64) uint64 {
	return distanceBases[e>>16&31] + uint64(e.extra(input))
}

func (e Entry) extra(input uint64) int { return int(input & (1<<e.Bits() - 1) >> (e >> 24 & 63)) }

var distanceBases = [32]uint64{
	1, 2, 3, 4, 5, 7, 9, 13, 17, 25, 33, 49, 65, 97, 129, 193, 257, 385, 513, 769,
	1025, 1537, 2049, 3073, 4097, 6145, 8193, 12289, 16385, 24577, noDistance: 1 << 62,
}

// The loops check their buffers once for each round, and so stop this many bytes
// before the ends: a round may write some literals and the longest match, rounded
// up to whole vectors, and refill its bits twice.
const (
	outputMargin = 8 + 258 + 64
	inputMargin  = 32
)

// DecodeTokens decodes literals and matches from bit position pos of src to dst[out:],
// and returns the new positions. It stops before a token that is unusual, reaches
// before dst or is near the end of either buffer. It may scribble on dst[out:].
func DecodeTokens(t *Tables, dst []byte, out int, src []byte, pos uint) (int, uint) {
	switch {
	case out < 0 || out+outputMargin > len(dst) || pos/8+inputMargin > uint(len(src)):
		return out, pos
	case accelerated:
		return decodeTokensAVX2(t, dst, out, src, pos)
	}
	return decodeTokensPortable(t, dst, out, src, pos)
}

func decodeTokensPortable(t *Tables, dst []byte, out int, src []byte, pos uint) (int, uint) {
	for out+outputMargin <= len(dst) && pos/8+inputMargin <= uint(len(src)) {
		input := binary.LittleEndian.Uint64(src[pos/8:]) >> (pos % 8) // 57 bits or more
		first := t.LitLen[input%(1<<LitLenBits)]
		if first.IsLiteral() {
			for end := out + 57/LitLenBits; first.IsLiteral() && out < end; out++ {
				dst[out] = first.Literal()
				input, pos = input>>first.Bits(), pos+first.Bits()
				first = t.LitLen[input%(1<<LitLenBits)]
			}
			continue
		}
		rest := input >> first.Bits()
		second := t.Distance[rest%(1<<DistanceBits)]
		length, distance := first.Length(input), second.Distance(rest)
		if first.IsUnusual() || distance > uint64(out) {
			break
		}
		if from := out - int(distance); length <= 16 && length <= int(distance) {
			*(*[16]byte)(dst[out:]) = [16]byte(dst[from:])
		} else {
			Extend(dst[from:out+length], int(distance))
		}
		out, pos = out+length, pos+first.Bits()+second.Bits()
	}
	return out, pos
}

// Extend repeats the first period bytes of buf over the rest of it.
func Extend(buf []byte, period int) {
	for 0 < period && period < len(buf) {
		period += copy(buf[period:], buf[:period])
	}
}
