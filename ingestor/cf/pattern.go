package cf

import (
	"fmt"
	"strings"
	"time"
)

// patternFields are the strftime fields that a pattern may hold.
const patternFields = "YymbBdjHIpMSfsz%"

// CheckTimePattern refuses a pattern of strftime fields that cannot give a time.
func CheckTimePattern(pattern string) error {
	hasYear := false
	for rest := pattern; strings.Contains(rest, "%"); rest = rest[1:] {
		_, rest, _ = strings.Cut(rest, "%")
		if rest == "" || strings.IndexByte(patternFields, rest[0]) < 0 {
			return fmt.Errorf("the pattern %q has a field other than %s", pattern,
				"%Y %y %m %b %B %d %j %H %I %p %M %S %f %s %z")
		}
		hasYear = hasYear || strings.IndexByte("Yys", rest[0]) >= 0
	}
	if hour := strings.Index(pattern, "%I"); hour >= 0 && !strings.Contains(pattern[hour:], "%p") {
		return fmt.Errorf("the pattern %q has %%I, which needs %%p after it", pattern)
	}
	if !hasYear {
		return fmt.Errorf("the pattern %q has no year; write it like %%Y%%m%%d", pattern)
	}
	return nil
}

// FindTime returns the first time in a text that fits a pattern of strftime
// fields, literal text and the wildcards * and ?. It prefers a match that does not
// cut a number in two. Only if there is no match may a month, day or hour have one digit.
func FindTime(text, pattern string) (Time, bool) {
	if t, found := findTime(text, pattern, false); found {
		return t, true
	}
	return findTime(text, pattern, true)
}

func findTime(text, pattern string, unpadded bool) (Time, bool) {
	var best Time
	fewestCuts := 3
	for start := range len(text) {
		t, end, ok := matchAt(text, start, pattern, unpadded)
		if !ok || unpadded && cutsNumber(text, start)+cutsNumber(text, end) > 0 {
			continue
		}
		if cuts := cutsNumber(text, start)*2 + cutsNumber(text, end); cuts < fewestCuts {
			best, fewestCuts = t, cuts
		}
		if fewestCuts == 0 {
			break
		}
	}
	return best, fewestCuts < 3
}

func cutsNumber(text string, at int) int {
	if at > 0 && at < len(text) && isDigit(text[at-1]) && isDigit(text[at]) {
		return 1
	}
	return 0
}

// match is a pattern's progress through a text.
type match struct {
	scanner
	calendar  Calendar
	date      Date
	dayOfYear int
	unix      int64
	offset    time.Duration
	// unpadded lets a month, day or hour that stands apart have one digit.
	unpadded bool
	// afterNumber says that the last thing taken was a field.
	afterNumber bool
}

func newMatch(text string, calendar Calendar) match {
	epoch := Date{Year: 1970, Month: 1, Day: 1}
	return match{scanner: scanner{rest: text}, calendar: calendar, date: epoch, dayOfYear: 1}
}

func matchAt(text string, start int, pattern string, unpadded bool) (t Time, end int, ok bool) {
	m := newMatch(text[start:], Standard)
	m.unpadded = unpadded
	parts := strings.SplitSeq(pattern, "*")
	anchored := true
	for part := range parts {
		for !m.consume(part) {
			if anchored || m.rest == "" {
				return t, 0, false
			}
			m.rest = m.rest[max(1, m.digits()):]
		}
		anchored = false
	}
	t, ok = m.time()
	return t, len(text) - len(m.rest), ok
}

func (m *match) time() (Time, bool) {
	t, ok := m.calendar.Time(m.date)
	t.Seconds += int64(m.dayOfYear-1) * secondsPerDay
	ok = ok && (m.dayOfYear == 1 || m.calendar.Date(t).Year == m.date.Year)
	t.Seconds += m.unix
	return t.Add(-m.offset), ok
}

// consume advances over a part of a pattern with no *, or changes nothing.
func (m *match) consume(part string) bool {
	next := *m
	for i := 0; i < len(part) && !next.failed; i++ {
		switch {
		case part[i] == '%' && i+1 < len(part):
			i++
			next.field(part[i])
			next.afterNumber = part[i] != 'b' && part[i] != 'B'
			continue
		case part[i] == '?' && next.rest != "":
			next.rest = next.rest[1:]
		default:
			next.failed = !next.take(part[i : i+1])
		}
		next.afterNumber = false
	}
	if next.failed {
		return false
	}
	if _, exists := next.time(); !exists {
		return false
	}
	*m = next
	return true
}

func (m *match) field(letter byte) {
	switch d := &m.date; letter {
	case 'Y':
		d.Year = m.number(4, 4)
	case 'y':
		d.Year = 1969 + (m.number(2, 2)+31)%100 // as POSIX: 69 is 1969, 68 is 2068
	case 'm':
		d.Month = m.twoDigits()
	case 'b', 'B':
		d.Month = m.monthName()
	case 'd':
		d.Day = m.twoDigits()
	case 'j':
		m.dayOfYear = m.number(3, 3)
	case 'H', 'I':
		d.Hour = m.twoDigits()
	case 'p':
		m.halfOfDay()
	case 'M':
		d.Minute = m.number(2, 2)
	case 'S':
		d.Second = m.number(2, 2)
	case 'f':
		m.failed = m.digits() == 0
		d.Nanosecond = m.fraction()
	case 's':
		m.unix = int64(m.number(9, 10))
	case 'z':
		m.offset = m.signedOffset()
	default:
		m.failed = !m.take("%")
	}
}

// halfOfDay takes AM or PM, which follows an hour from 1 to 12.
func (m *match) halfOfDay() {
	hour := m.date.Hour
	switch {
	case hour < 1 || hour > 12:
		m.failed = true
	case m.word("am"):
		m.date.Hour = hour % 12
	case m.word("pm"):
		m.date.Hour = hour%12 + 12
	default:
		m.failed = true
	}
}

func (m *match) twoDigits() int {
	if m.unpadded && !m.afterNumber {
		return m.number(1, 2)
	}
	return m.number(2, 2)
}

// signedOffset takes Z, +01, +0100 or -01:00.
func (m *match) signedOffset() time.Duration {
	if m.take("Z") {
		return 0
	}
	sign := time.Duration(1)
	if !m.take("+") {
		sign, m.failed = -1, !m.take("-")
	}
	hours := m.number(2, 2)
	m.take(":")
	minutes := m.number(0, 2)
	m.failed = m.failed || hours > 14 || minutes > 59
	return sign * time.Duration(hours*60+minutes) * time.Minute
}
