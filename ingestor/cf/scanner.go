package cf

import (
	"strings"
	"time"
)

// padding is what writers leave around a text attribute.
const padding = " \t\r\n\x00"

// scanner reads the parts of a time from the front of a text.
type scanner struct {
	rest   string
	failed bool
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// digits counts the digits that come next.
func (s *scanner) digits() int {
	n := 0
	for n < len(s.rest) && isDigit(s.rest[n]) {
		n++
	}
	return n
}

// number takes as many digits as there are, from fewest to most.
func (s *scanner) number(fewest, most int) int {
	n, value := min(s.digits(), most), 0
	s.failed = s.failed || n < fewest
	for _, digit := range []byte(s.rest[:n]) {
		value = value*10 + int(digit-'0')
	}
	s.rest = s.rest[n:]
	return value
}

// take skips the next byte if it is one of those.
func (s *scanner) take(those string) bool {
	if s.rest == "" || strings.IndexByte(those, s.rest[0]) < 0 {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// word skips a word in any letter case.
func (s *scanner) word(word string) bool {
	if len(s.rest) < len(word) || !strings.EqualFold(s.rest[:len(word)], word) {
		return false
	}
	s.rest = s.rest[len(word):]
	return true
}

func (s *scanner) spaces() { s.rest = strings.TrimLeft(s.rest, " ") }

// monthName takes an English month, whole or in three letters, and returns 0 if there is none.
func (s *scanner) monthName() int {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); s.word(name) || s.word(name[:3]) {
			return int(month)
		}
	}
	return 0
}

// fraction takes the digits after a decimal point, as nanoseconds.
func (s *scanner) fraction() int {
	n := min(s.digits(), 9)
	nanos := s.number(0, n)
	for ; n < 9; n++ {
		nanos *= 10
	}
	s.rest = s.rest[s.digits():]
	return nanos
}

func (s *scanner) date() Date {
	n := s.digits()
	if compact := n == 10 || n == 12 || n == 14 || n == 8 && !strings.HasPrefix(s.rest[n:], "-"); compact {
		return Date{Year: s.number(4, 4), Month: s.number(2, 2), Day: s.number(2, 2)}
	}
	sign := 1
	if s.take("-") {
		sign = -1
	}
	d := Date{Year: sign * s.number(1, 9), Month: 1, Day: 1}
	if named := *s; n <= 2 && named.take("- ") {
		if month := named.monthName(); month != 0 && named.take("- ") {
			*s = named
			return Date{Day: d.Year, Month: month, Year: s.number(4, 4)}
		}
	}
	separators := "-"
	if n == 4 { // anything shorter could be a day or an hour
		separators = "-/:."
	}
	if !s.take(separators) {
		s.failed = s.failed || n > 4
		return d
	}
	s.spaces() // Fortran pads with blanks
	if n == 4 && s.digits() == 3 {
		return s.ordinal(d.Year)
	}
	d.Month = s.number(1, 2)
	if s.take(separators) {
		s.spaces()
		d.Day = s.number(1, 2)
	}
	s.failed = s.failed || s.digits() > 0
	return d
}

// ordinal takes a day of a Gregorian year.
func (s *scanner) ordinal(year int) Date {
	t := time.Date(year, 1, s.number(3, 3), 0, 0, 0, 0, time.UTC)
	s.failed = s.failed || t.Year() != year
	return Date{Year: year, Month: int(t.Month()), Day: t.Day()}
}

func (s *scanner) clock(d *Date) {
	before := *s
	s.take("Tt_;,:")
	s.spaces()
	if s.digits() == 0 {
		*s = before
		return
	}
	n := s.digits()
	s.failed = s.failed || n > 2 && n%2 == 1
	d.Hour = s.number(1, 2)
	for _, field := range []*int{&d.Minute, &d.Second} {
		if s.take(":") {
			s.spaces()
		} else if s.digits() == 0 {
			return
		}
		*field = s.number(1, 2)
	}
	if s.take(".,") {
		d.Nanosecond = s.fraction()
	}
}

// zone takes an offset from UTC, which UDUNITS allows to have no sign.
func (s *scanner) zone() time.Duration {
	s.spaces()
	_ = s.word("UTC") || s.word("GMT") || s.word("UT") || s.word("Z") || s.word("(UTC)")
	s.spaces()
	if s.rest == "" {
		return 0
	}
	sign := time.Duration(1)
	if !s.take("+") && s.take("-") {
		sign = -1
	}
	hours := s.number(1, 2-s.digits()%2)
	s.take(":")
	minutes := s.number(0, 2)
	s.failed = s.failed || hours > 23 || minutes > 59
	s.spaces()
	s.word("UTC")
	return sign * time.Duration(hours*60+minutes) * time.Minute
}
