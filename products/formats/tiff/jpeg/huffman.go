package jpeg

const lookahead = 9

// huffman is a canonical code (T.81, annex C).
type huffman struct {
	// short maps the next bits to a symbol and its length in the high byte, or to 0 for a longer code.
	short [1 << lookahead]uint16
	// limit is one past the last code of each length, and base leads from a code to its symbol.
	limit, base [17]int
	symbols     []byte
}

func (d *decoder) huffmanTables(body []byte) error {
	for len(body) > 0 {
		if len(body) < 17 {
			return errCorrupt
		}
		h := &d.codes[body[0]>>4&1][body[0]&3]
		*h = huffman{symbols: body[17:]}
		code, index := 0, 0
		for length := 1; length <= 16; length, code = length+1, code<<1 {
			count := int(body[length])
			if code+count > 1<<length || index+count > len(h.symbols) {
				return errCorrupt
			}
			h.limit[length], h.base[length] = code+count, index-code
			if spare := lookahead - length; spare >= 0 {
				for i := range count << spare {
					h.short[code<<spare+i] = uint16(length)<<8 | uint16(h.symbols[index+i>>spare])
				}
			}
			code, index = code+count, index+count
		}
		body = h.symbols[index:]
	}
	return nil
}

// bitReader reads entropy-coded data, and zeros once it meets a marker.
type bitReader struct {
	data    []byte
	pending uint64
	// have counts the bits in pending, of which the last padding are such zeros.
	have, padding int
	invalid       bool
}

func (b *bitReader) failed() bool { return b.invalid || b.padding > b.have }

func (b *bitReader) refill() {
	for ; b.have <= 56; b.have += 8 {
		b.pending <<= 8
		switch {
		case len(b.data) > 0 && b.data[0] != 0xff:
			b.pending, b.data = b.pending|uint64(b.data[0]), b.data[1:]
		case len(b.data) > 1 && b.data[1] == 0:
			b.pending, b.data = b.pending|0xff, b.data[2:]
		default:
			b.padding += 8
		}
	}
}

func (b *bitReader) restart() {
	for len(b.data) > 1 && b.data[1] == 0xff {
		b.data = b.data[1:]
	}
	if len(b.data) < 2 || b.data[0] != 0xff || b.data[1]&0xf8 != 0xd0 {
		b.invalid = true
		return
	}
	*b = bitReader{data: b.data[2:]}
}

func (b *bitReader) peek(count int) int { return int(b.pending>>((b.have-count)&63)) & (1<<count - 1) }

// next reads a symbol, and then the signed value whose size is the symbol's low half.
func (b *bitReader) next(h *huffman) (symbol byte, value int32) {
	if b.have < 32 {
		b.refill()
	}
	entry := h.short[b.peek(lookahead)]
	symbol, length := byte(entry), int(entry>>8)
	for longer := lookahead + 1; length == 0; longer++ {
		if longer > 16 {
			b.invalid = true
			return 0, 0
		}
		if code := b.peek(longer); code < h.limit[longer] {
			symbol, length = h.symbols[code+h.base[longer]], longer
		}
	}
	b.have -= length
	size := int(symbol & 15)
	value = int32(b.peek(size))
	b.have -= size
	if value < 1<<size>>1 {
		value -= 1<<size - 1
	}
	return symbol, value
}

var zigzag = [64]uint8{
	0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5,
	12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6, 7, 14, 21, 28,
	35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51,
	58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
}

func (b *bitReader) block(coefficients *[64]int32, c *coded, quantizer *[64]int32) {
	_, difference := b.next(c.dc)
	c.prediction += difference
	coefficients[0] = c.prediction * quantizer[0]
	for k := 1; k < 64; k++ {
		symbol, value := b.next(c.ac)
		if symbol&15 == 0 && symbol != 0xf0 {
			return
		}
		k += int(symbol >> 4)
		if k > 63 {
			b.invalid = true
			return
		}
		coefficients[zigzag[k]] = value * quantizer[k]
	}
}
