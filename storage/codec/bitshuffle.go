package codec

// layout places the eight bytes that hold byte j of a group of eight elements.
type layout struct{ perByte, perGroup, step int }

// bitLayouts describes a block as plain elements and as Blosc's bit shuffle, which
// has one row for each bit of the type, lowest first.
func bitLayouts(groups, size int) (elements, rows layout) {
	return layout{1, 8 * size, size}, layout{8 * groups, 1, groups}
}

// shuffleBits applies Blosc's bit shuffle, or undoes it. Blosc leaves a block as it
// is unless its elements come in whole groups of eight.
func shuffleBits(dst, src []byte, size int, undo bool) {
	copy(dst, src)
	count := len(src) / size
	if count%8 != 0 {
		return
	}
	from, to := bitLayouts(count/8, size)
	if undo {
		from, to = to, from
	}
	for group := range count / 8 {
		for j := range size {
			var square uint64
			for k, at := 0, j*from.perByte+group*from.perGroup; k < 64; k, at = k+8, at+from.step {
				square |= uint64(src[at]) << k
			}
			square = transposeBits(square)
			for k, at := 0, j*to.perByte+group*to.perGroup; k < 64; k, at = k+8, at+to.step {
				dst[at] = byte(square >> k)
			}
		}
	}
}

// transposeBits mirrors an 8×8 matrix of bits by swapping its corners of side 1, 2 and 4.
func transposeBits(x uint64) uint64 {
	swap := func(mask uint64, distance int) {
		differ := (x ^ x>>distance) & mask
		x ^= differ | differ<<distance
	}
	swap(0x00aa00aa00aa00aa, 7)
	swap(0x0000cccc0000cccc, 14)
	swap(0x00000000f0f0f0f0, 28)
	return x
}
