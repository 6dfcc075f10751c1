package pieces

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

// Spelling says how a typed column's values were written, as runs of rows in
// rising order. Rows before the first run have the empty Form.
type Spelling []SpellingRun

// SpellingRun holds from Row up to the next run.
type SpellingRun struct {
	Row  int
	Form Form
	// Missing is the word that stands for a null, such as NA.
	Missing string
}

// Form is the way a value is written. Forms are stored, so their meaning is fixed:
//
//	""                  the shortest text that reads back as the value
//	"=1,200"            exactly the text after the equals sign
//	".2", ",2", "+.2"   a number with that mark and at least so many decimals
//	".6e", ",0E"        the same in exponent notation
//	"TRUE", "True"      a truth value in that case
//	"2.1.2006@3600"     a time in a layout of package time, at an offset in seconds
type Form string

// LiteralForm is the form that spells any value as text.
func LiteralForm(text []byte) Form { return Form("=" + string(text)) }

// TimeForm is the form of a layout at an offset from UTC, in seconds.
func TimeForm(layout string, offset int) Form { return Form(layout + "@" + strconv.Itoa(offset)) }

// Literal returns the text of a literal form, for which the Append methods are not meant.
func (f Form) Literal() (string, bool) { return strings.CutPrefix(string(f), "=") }

// AppendInt spells an integer.
func (f Form) AppendInt(dst []byte, value int64) []byte {
	if value >= 0 && strings.HasPrefix(string(f), "+") {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, value, 10)
}

// AppendFloat spells a floating-point number.
func (f Form) AppendFloat(dst []byte, value float64) []byte {
	form, signed := strings.CutPrefix(string(f), "+")
	if signed && value >= 0 {
		dst = append(dst, '+')
	}
	if len(form) < 2 {
		return strconv.AppendFloat(dst, value, 'f', -1, 64)
	}
	mark, digits, notation := form[0], form[1:], byte('f')
	if last := form[len(form)-1]; last == 'e' || last == 'E' {
		digits, notation = form[1:len(form)-1], last
	}
	decimals, _ := strconv.Atoi(digits) // a form that is damaged has none
	start := len(dst)
	dst = strconv.AppendFloat(dst, value, notation, -1, 64)
	if decimalsOf(dst[start:], notation) < decimals {
		dst = strconv.AppendFloat(dst[:start], value, notation, decimals, 64)
	}
	if point := bytes.IndexByte(dst[start:], '.'); point >= 0 {
		dst[start+point] = mark
	}
	return dst
}

func decimalsOf(number []byte, notation byte) int {
	if exponent := bytes.IndexByte(number, notation); exponent >= 0 {
		number = number[:exponent]
	}
	if point := bytes.IndexByte(number, '.'); point >= 0 {
		return len(number) - point - 1
	}
	return 0
}

// AppendBool spells a truth value.
func (f Form) AppendBool(dst []byte, value bool) []byte {
	word := strconv.FormatBool(value)
	switch f {
	case "TRUE":
		word = strings.ToUpper(word)
	case "True":
		word = strings.ToUpper(word[:1]) + word[1:]
	}
	return append(dst, word...)
}

// AppendTime spells a time. The empty form uses the plain layout, in UTC.
func (f Form) AppendTime(dst []byte, value time.Time, plain string) []byte {
	at := strings.LastIndexByte(string(f), '@')
	if at < 0 {
		return value.UTC().AppendFormat(dst, plain)
	}
	offset, _ := strconv.Atoi(string(f[at+1:]))
	if offset == 0 {
		return value.UTC().AppendFormat(dst, string(f[:at]))
	}
	return value.In(time.FixedZone("", offset)).AppendFormat(dst, string(f[:at]))
}
