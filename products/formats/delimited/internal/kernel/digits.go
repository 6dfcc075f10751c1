package kernel

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// The fast paths for numbers read eight digits at a time, and may look up to 32 bytes past a cell.

var (
	powers      = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}
	floatPowers = [32]float64{
		1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
		-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8, -1e9, -1e10, -1e11, -1e12, -1e13, -1e14, -1e15,
	}
)

// digitsAt loads eight characters, in which a digit becomes its value.
func digitsAt(text *[32]byte, i int) uint64 {
	return binary.LittleEndian.Uint64(text[i:]) ^ 0x3030303030303030
}

// firstDigits keeps a word's first n characters, from 1 to 8, behind leading zeros.
func firstDigits(word uint64, n int) uint64 { return word << (uint(-8*n) & 63) }

func nonDigits(word uint64) uint64 { return (word + 0x7676767676767676 | word) & 0x8080808080808080 }

// valueOf is the number that eight digits spell.
func valueOf(word uint64) uint64 {
	word = word * (1 + 10<<8) >> 8 & 0x00ff00ff00ff00ff
	word = word * (1 + 100<<16) >> 16 & 0x0000ffff0000ffff
	return word * (1 + 10000<<32) >> 32
}

func isMinus(c byte) int { return OneIf(c == '-') }

// Ints parses cells from row on, while they are plain integers of at most that size.
// Like Floats and Stencil.Fill, it returns the first row that it leaves.
func Ints(text []byte, cells []Cell, values []int64, row int, limit int64) int {
	for ; ; row++ {
		row = fastInts(text, cells, values, row)
		if row == len(cells) {
			return row
		}
		value, ok := longInt(text, cells[row])
		values[row] = value
		if !ok || max(value, -value) > limit {
			return row
		}
	}
}

// Floats parses cells from row on, while they are spelled with that mark, at least so many decimals
// and no further trailing zero.
func Floats(text []byte, cells []Cell, values []float64, row int, mark byte, decimals int) int {
	for ; ; row++ {
		if row < len(cells) && cells[row].End-cells[row].Start < 18 {
			row = fastFloats(text, cells, values, row, mark, decimals)
		}
		if row == len(cells) {
			return row
		}
		value, ok := longFloat(text, cells[row], mark, decimals)
		values[row] = value
		if !ok {
			return row
		}
	}
}

// fastInts parses cells from row on, while they are plain integers of up to 15 digits.
func fastInts(text []byte, cells []Cell, values []int64, row int) int {
	for values = values[:len(cells)]; row < len(cells); row++ {
		c := cells[row]
		minus := isMinus(text[c.Start])
		start := int(c.Start) + minus
		digits, n := (*[32]byte)(text[start:start+32]), int(c.End)-start
		if uint(n-1) >= 15 || OneIf(digits[0] == '0')&OneIf(n+minus > 1) != 0 {
			break
		}
		word := firstDigits(digitsAt(digits, 0), min(n, 8))
		value, wrong := valueOf(word), nonDigits(word)
		if n > 8 {
			word = firstDigits(digitsAt(digits, 8), n-8)
			value, wrong = value*powers[(n-8)&15]+valueOf(word), wrong|nonDigits(word)
		}
		if wrong != 0 {
			break
		}
		values[row] = int64(value) ^ -int64(minus) + int64(minus)
	}
	return row
}

// fastFloats parses cells from row on, while they have at most 15 digits and are
// spelled with at least the given decimals and no further trailing zero. Digits
// and power are then exact as floats, so one division rounds correctly.
func fastFloats(text []byte, cells []Cell, values []float64, row int, mark byte, decimals int) int {
	for row < len(cells) {
		row += floatsVector(text, cells[row:], values[row:], mark, decimals)
		end := min(row+32, len(cells))
		row = floatsPortable(text, cells[:end], values, row, mark, decimals)
		if row < end {
			break
		}
	}
	return row
}

func floatsPortable(text []byte, cells []Cell, values []float64, row int, mark byte, decimals int) int {
	for values = values[:len(cells)]; row < len(cells); row++ {
		c := cells[row]
		minus := isMinus(text[c.Start])
		start := int(c.Start) + minus
		digits, n := (*[32]byte)(text[start:start+32]), int(c.End)-start
		word := digitsAt(digits, 0)
		// Of digits and marks, only the marks have this bit.
		marks := word & 0x1010101010101010
		whole := bits.TrailingZeros64(marks) >> 3
		places := n - whole - 1
		if places < 0 {
			whole, places = n, 0
		} else if digits[whole&15] != mark || mark == 0 || places == 0 {
			break
		} else if OneIf(digits[(n-1)&31] == '0')&OneIf(places != decimals) != 0 {
			break
		}
		n = whole + places
		if uint(n-1) >= 15 || whole == 0 || places < decimals || OneIf(byte(word) == 0)&OneIf(whole > 1) != 0 {
			break
		}
		before := marks&-marks>>4 - 1
		word = firstDigits(word&before|digitsAt(digits, 1)&^before, min(n, 8))
		value, wrong := valueOf(word), nonDigits(word)
		if n > 8 {
			word = firstDigits(digitsAt(digits, 9), n-8)
			value, wrong = value*powers[(n-8)&15]+valueOf(word), wrong|nonDigits(word)
		}
		if wrong != 0 {
			break
		}
		values[row] = float64(int64(value)) / floatPowers[(places|minus<<4)&31]
	}
	return row
}

// appendDigits continues a number with the digits from start up to end.
func appendDigits(value uint64, text []byte, start, end int) (_ uint64, ok bool) {
	var wrong uint64
	for ; start < end; start += 8 {
		n := min(end-start, 8)
		word := firstDigits(binary.LittleEndian.Uint64(text[start:])^0x3030303030303030, n)
		wrong |= nonDigits(word) | uint64(OneIf(value > math.MaxInt64/powers[n]))
		value = value*powers[n] + valueOf(word)
	}
	return value, wrong == 0 && value <= math.MaxInt64
}

// longInt parses a plain integer of any length.
func longInt(text []byte, c Cell) (int64, bool) {
	minus := isMinus(text[c.Start])
	start := int(c.Start) + minus
	value, ok := appendDigits(0, text, start, int(c.End))
	return int64(value) * int64(1-2*minus), ok && start < int(c.End) && text[start] != '0'
}

// longFloat parses a number of 16 or 17 digits if it is the shortest that gives its
// float, as programs print them. That is far quicker than parsing and printing it.
func longFloat(text []byte, c Cell, mark byte, decimals int) (float64, bool) {
	minus := isMinus(text[c.Start])
	start, end := int(c.Start)+minus, int(c.End)
	if end-start < 16 {
		return 0, false
	}
	whole := bytes.IndexByte(text[start:end], mark)
	places := end - start - whole - 1
	hasSpareZero := whole > 1 && text[start] == '0' || text[end-1] == '0'
	if whole < 1 || mark == 0 || hasSpareZero || places < max(decimals, 1) || places > 22 {
		return 0, false
	}
	digits, wholeOK := appendDigits(0, text, start, start+whole)
	digits, ok := appendDigits(digits, text, end-places, end)
	value := float64(digits) / math.Pow10(places)
	if ok = ok && wholeOK && digits < 1e17; ok && digits >= 1e15 {
		value, ok = shortestOf(digits, places, value)
	}
	return value * float64(1-2*minus), ok
}

// shortestOf corrects an estimate of digits/10^places, and reports whether no
// shorter or nearer decimal gives the same float. It counts in whole numbers, in
// which the floats lie 5^places apart and the decimals 2^shift.
func shortestOf(digits uint64, places int, estimate float64) (float64, bool) {
	const implicit = 1 << 52
	pattern := math.Float64bits(estimate)
	mantissa, shift := pattern&(implicit-1)|implicit, 1075-int(pattern>>52)-places
	if shift < 0 || shift > 58 || mantissa < implicit+4 || mantissa > 2*implicit-4 {
		return 0, false
	}
	gap, step := int64(math.Pow10(places)/float64(int64(1)<<places)), int64(1)<<shift
	// Both products overflow, but their small difference is exact.
	above := int64(digits<<shift - mantissa*uint64(gap))
	correction := int64(math.RoundToEven(float64(above) / float64(gap)))
	above -= correction * gap
	last := int64(digits % 10)
	ok := 2*max(above, -above) < min(gap, step) && 2*(last*step-above) > gap && 2*((10-last)*step+above) > gap
	return math.Float64frombits(pattern + uint64(correction)), ok
}
