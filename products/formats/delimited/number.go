package delimited

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor/pieces"
)

// maxExact is the largest integer up to which a float64 holds them all.
const maxExact = 1 << 53

// numeral is a number's text, taken apart.
type numeral struct {
	// plain is the number as strconv reads it.
	plain []byte
	// whole and decimals count the digits around the mark; significant leaves out leading zeros.
	whole, decimals, significant int
	hasMark, padded, plus        bool
	exponent                     byte
}

// scanNumeral accepts [sign] digits [mark digits] [exponent], and uses buffer for plain.
func scanNumeral(text []byte, mark byte, buffer []byte) (n numeral, ok bool) {
	if len(text) == 0 || len(text) > 400 {
		return n, false
	}
	n.plain = append(buffer[:0], text...)
	i := oneIf(text[0] == '-')
	if n.plus = text[0] == '+'; n.plus {
		i++
	}
	first := i
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case isDigit(c):
			n.significant += oneIf(c != '0' || n.significant > 0)
			n.decimals += oneIf(n.hasMark)
			n.whole += oneIf(!n.hasMark)
		case c == mark && !n.hasMark:
			n.hasMark, n.plain[i] = true, '.'
		case c|0x20 == 'e' || c == 'D' && n.hasMark: // Fortran writes 1.5D+03
			n.exponent, n.plain[i] = c, 'e'
			if _, err := strconv.Atoi(string(text[i+1:])); err != nil {
				return n, false
			}
			i = len(text)
		default:
			return n, false
		}
	}
	n.padded = n.whole > 1 && text[first] == '0'
	return n, n.whole+n.decimals > 0
}

// mayBeCode is true of 1E5 and 12e3. Programs write a sign or a mark, or else 1e5.
func (n numeral) mayBeCode() bool {
	return n.exponent != 0 && !n.hasMark && !bytes.ContainsAny(n.plain, "+-") && (n.exponent == 'E' || n.whole > 1)
}

// float returns the value, and whether it loses none of the digits written.
func (n numeral) float() (float64, bool) {
	value, err := strconv.ParseFloat(string(n.plain), 64)
	size := math.Abs(value)
	switch {
	case err != nil || size < 1e-300 && n.significant > 0 && size == 0:
		return value, false
	case n.significant <= 15 || n.significant <= 17 && size < 1e13:
		return value, true
	}
	// More digits are fine where they only print a float in full.
	digits := bytes.TrimRight(digitsOf(n.plain), "0")
	return value, bytes.Equal(digits, digitsOf(strconv.AppendFloat(nil, size, 'e', len(digits)-1, 64))) ||
		bytes.Equal(digits, digitsOf(strconv.AppendFloat(nil, size, 'e', -1, 64)))
}

// digitsOf returns a number's significant digits.
func digitsOf(number []byte) []byte {
	mantissa, _, _ := bytes.Cut(number, []byte{'e'})
	return bytes.TrimLeft(bytes.ReplaceAll(mantissa, []byte{'.'}, nil), "+-0")
}

// form guesses how the number is spelled, with as few fixed decimals as explain it.
func (n numeral) form(mark byte, decimals int) pieces.Form {
	form := string(rune(mark)) + strconv.Itoa(decimals)
	if n.plus {
		form = "+" + form
	}
	if n.exponent != 0 {
		form += string(rune(n.exponent))
	}
	return pieces.Form(form)
}

var typography = strings.NewReplacer("−", "-", "\u00a0", "'", "\u202f", "'", "\u2009", "'", "’", "'")

// tidyNumber rewrites a number as spreadsheets display it, with thousands marks or
// a typographic minus. It returns nil if the groups are not of three digits.
func tidyNumber(text []byte, mark byte) []byte {
	if len(text) > 60 || !isDigit(text[len(text)-1]) {
		return nil
	}
	number, grouping := typography.Replace(string(text)), "',"
	if mark == ',' {
		grouping = "'. "
	}
	whole, fraction, hasMark := strings.Cut(number, string(rune(mark)))
	if at := strings.IndexAny(whole, grouping); at >= 0 {
		groups := strings.Split(whole, whole[at:at+1])
		if lead := strings.TrimLeft(groups[0], "+-"); lead == "" || len(lead) > 3 || lead[0] == '0' ||
			count(groups[1:], func(group string) bool { return len(group) != 3 }) > 0 {
			return nil
		}
		whole = strings.Join(groups, "")
	}
	if hasMark {
		whole += string(rune(mark)) + fraction
	}
	return []byte(whole)
}

// readsAsNumber reports whether text is a number where mark is the decimal mark.
func readsAsNumber(text []byte, mark byte) bool {
	var buffer [32]byte
	n, ok := scanNumeral(text, mark, buffer[:])
	if !ok {
		n, ok = scanNumeral(tidyNumber(text, mark), mark, buffer[:])
	}
	return ok && !n.padded
}

func parseInfinity(text []byte) (float64, bool) {
	word := bytes.TrimLeft(text, "+-")
	isInfinity := bytes.EqualFold(word, []byte("inf")) || bytes.EqualFold(word, []byte("infinity"))
	if !isInfinity || len(text)-len(word) > 1 {
		return 0, false
	}
	return math.Inf(-oneIf(text[0] == '-')), true
}
