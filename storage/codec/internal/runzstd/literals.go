package runzstd

import "encoding/binary"

// Huffman coding must save this part of the literals to be worth its time, which
// readers pay as well.
const leastSaving = 1.0 / 32

func appendRawLiterals(dst, literals []byte) []byte {
	const rawWithSizeIn20Bits = 3 << 2
	return append(appendUint(dst, uint64(len(literals)<<4|rawWithSizeIn20Bits), 3), literals...)
}

// appendHuffmanLiterals writes the first section of a block as four Huffman streams
// (RFC 8878, 3.1.1.3.1), or nothing if that does not pay.
func (e *encoder) appendHuffmanLiterals(dst, literals []byte) []byte {
	const fewest, headerSize, sizesIn18Bits = 64, 5, 3 << 2
	if len(literals) < fewest || looksLikeNoise(literals) {
		return dst
	}
	code := &e.huffman
	size := code.build(histogram(literals)) / 8
	out, ok := code.appendDescription(append(dst, make([]byte, headerSize)...), &e.fse[0])
	if !ok || float64(len(out)-len(dst)+size) > (1-leastSaving)*float64(len(literals)) {
		return dst
	}
	jumps := len(out)
	out = append(out, make([]byte, 6)...)
	quarter := (len(literals) + 3) / 4
	for i := range 4 {
		start := len(out)
		out = appendCodes(out, literals[i*quarter:min((i+1)*quarter, len(literals))], &code.prefixCode)
		if i < 3 {
			binary.LittleEndian.PutUint16(out[jumps+2*i:], uint16(len(out)-start))
		}
	}
	var header [8]byte
	sizes := uint64(len(out)-len(dst)-headerSize)<<18 | uint64(len(literals))
	copy(out[len(dst):], appendUint(header[:0], sizes<<4|sizesIn18Bits|compressed, headerSize))
	return out
}

// looksLikeNoise judges from a sample whether all bytes are about equally common. The
// chance that two are equal bounds their entropy from below.
func looksLikeNoise(literals []byte) bool {
	const sample = 1024
	if len(literals) < 2*sample {
		return false
	}
	var counts [256]uint16
	pairs := 0
	step := (len(literals)/sample - 1) | 1 // odd, to meet every byte of unshuffled elements
	for i := range sample {
		b := literals[i*step]
		pairs += int(counts[b])
		counts[b]++
	}
	const evenPairs = sample * (sample - 1) / 2 / 256
	return pairs < evenPairs*6/5 // 2^(8*leastSaving)
}

// histogram counts a quarter of the data first. If nearly every byte occurs in that,
// it stands for the whole, with a count for the others too.
func histogram(data []byte) [256]uint32 {
	const stripes, stripe, leastSampled, mostUnseen = 4, 256, 32 << 10, 16
	var t tally
	for first := range stripes {
		for at := first * stripe; at < len(data); at += stripes * stripe {
			t.add(data[at:min(at+stripe, len(data))])
		}
		if first > 0 || len(data) < leastSampled {
			continue
		}
		counts, unseen := t.sums(), 0
		for b, count := range &counts {
			if counts[b] = max(stripes*count, 1); count == 0 {
				unseen++
			}
		}
		if unseen <= mostUnseen {
			return counts
		}
	}
	return t.sums()
}

// tally counts in four tables, so that equal neighbours do not wait for each other.
type tally [4][256]uint32

func (t *tally) add(data []byte) {
	for ; len(data) >= 8; data = data[8:] {
		t[0][data[0]]++
		t[1][data[1]]++
		t[2][data[2]]++
		t[3][data[3]]++
		t[0][data[4]]++
		t[1][data[5]]++
		t[2][data[6]]++
		t[3][data[7]]++
	}
	for _, b := range data {
		t[0][b]++
	}
}

func (t *tally) sums() (counts [256]uint32) {
	for b := range counts {
		counts[b] = t[0][b] + t[1][b] + t[2][b] + t[3][b]
	}
	return counts
}
