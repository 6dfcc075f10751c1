package delimited

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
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
	// exponent is the letter that begins one.
	exponent string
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
			n.exponent, n.plain[i] = string(text[i:i+1]), 'e'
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
	return n.exponent != "" && !n.hasMark && !bytes.ContainsAny(n.plain, "+-") && (n.exponent == "E" || n.whole > 1)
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

var (
	typography = strings.NewReplacer("−", "-", "\u00a0", "'", "\u202f", "'", "\u2009", "'", "’", "'")
	grouped    = map[byte]func() *regexp.Regexp{
		'.': pattern(`^[-+]?[1-9]\d?\d?((,\d{3})+|('\d{3})+)(\.\d.*)?$`),
		',': pattern(`^[-+]?[1-9]\d?\d?((\.\d{3})+|('\d{3})+|( \d{3})+)(,\d.*)?$`),
	}
)

// scanNumber also takes a number as spreadsheets display it, with marks of thousands or a typographic minus.
func scanNumber(text []byte, mark byte, buffer []byte) (numeral, bool) {
	if n, ok := scanNumeral(text, mark, buffer); ok || len(text) == 0 || len(text) > 60 || !isDigit(text[len(text)-1]) {
		return n, ok
	}
	number := typography.Replace(string(text))
	if grouped[mark]().MatchString(number) {
		thousandsMark := strings.TrimLeft(number, "+-0123456789")[:1]
		number = strings.ReplaceAll(number, thousandsMark, "")
	}
	return scanNumeral([]byte(number), mark, buffer)
}

// numberIn returns NaN unless text is a number that a float holds, where mark is the decimal mark.
func numberIn(text []byte, mark byte) float64 {
	var buffer [32]byte
	if n, ok := scanNumber(text, mark, buffer[:]); ok && !n.padded {
		if number, exact := n.float(); exact {
			return number
		}
	}
	return math.NaN()
}

func readsAsNumber(text []byte, mark byte) bool { return !math.IsNaN(numberIn(text, mark)) }

func parseInfinity(text string) (float64, bool) {
	if len(text) > len("-infinity") || !strings.ContainsAny(text, "fF") {
		return 0, false
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && math.IsInf(number, 0)
}
