package cf

import (
	"fmt"
	"slices"
	"strings"
)

// patternFields are the strftime fields that a pattern may hold.
const patternFields = "YymbBdjHMSfs%"

func checkPattern(pattern string) error {
	hasYear := false
	for rest := pattern; strings.Contains(rest, "%"); rest = rest[1:] {
		_, rest, _ = strings.Cut(rest, "%")
		if rest == "" || strings.IndexByte(patternFields, rest[0]) < 0 {
			return fmt.Errorf("the pattern %q has a field other than %%Y %%y %%m %%b %%B %%d %%j %%H %%M %%S %%f %%s", pattern)
		}
		hasYear = hasYear || strings.IndexByte("Yys", rest[0]) >= 0
	}
	if !hasYear {
		return fmt.Errorf("the pattern %q has no year; write it like %%Y%%m%%d", pattern)
	}
	return nil
}

// FindTime returns the first time in a text that fits a pattern of strftime
// fields, literal text and the wildcards * and ?. It prefers a match that does not
// cut a number in two.
func FindTime(text, pattern string) (Time, bool) {
	var best Time
	fewestCuts := 3
	for start := range len(text) {
		t, end, ok := matchAt(text, start, pattern)
		if !ok {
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
	date      Date
	dayOfYear int
	unix      int64
}

func matchAt(text string, start int, pattern string) (t Time, end int, ok bool) {
	m := match{scanner: scanner{rest: text[start:]}, date: Date{Year: 1970, Month: 1, Day: 1}, dayOfYear: 1}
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
	t, ok := Standard.Time(m.date)
	t.Seconds += int64(m.dayOfYear-1) * secondsPerDay
	ok = ok && (m.dayOfYear == 1 || Standard.Date(t).Year == m.date.Year)
	t.Seconds += m.unix
	return t, ok
}

// consume advances over a part of a pattern with no *, or changes nothing.
func (m *match) consume(part string) bool {
	next := *m
	for i := 0; i < len(part) && !next.failed; i++ {
		switch {
		case part[i] == '%' && i+1 < len(part):
			i++
			next.field(part[i])
		case part[i] == '?' && next.rest != "":
			next.rest = next.rest[1:]
		default:
			next.failed = !next.take(part[i : i+1])
		}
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
		d.Month = m.number(2, 2)
	case 'b', 'B':
		d.Month = m.monthName()
	case 'd':
		d.Day = m.number(2, 2)
	case 'j':
		m.dayOfYear = m.number(3, 3)
	case 'H':
		d.Hour = m.number(2, 2)
	case 'M':
		d.Minute = m.number(2, 2)
	case 'S':
		d.Second = m.number(2, 2)
	case 'f':
		m.failed = m.digits() == 0
		d.Nanosecond = m.fraction()
	case 's':
		m.unix = int64(m.number(9, 10))
	default:
		m.failed = !m.take("%")
	}
}

// NamedTime is a time in a file's name, with a pattern for which FindTime returns it.
type NamedTime struct {
	Time    Time
	Pattern string
}

// TimesInName returns each different date from 1850 to 2199 that a name holds
// with its year first, with the time of day that follows it.
func TimesInName(name string) []NamedTime {
	var found []NamedTime
	for start := 0; start < len(name); start++ {
		if !isDigit(name[start]) || cutsNumber(name, start) == 1 {
			continue
		}
		named, end := longestTimeAt(name, start)
		if end == 0 {
			continue
		}
		for from := start - 1; from >= 0; from-- { // add the text before it until the pattern finds this one
			if t, _ := FindTime(name, named.Pattern); t == named.Time {
				break
			}
			literal := name[from : from+1]
			if isDigit(name[from]) || literal == "%" || literal == "*" {
				literal = "?"
			}
			named.Pattern = literal + named.Pattern
		}
		if !slices.ContainsFunc(found, func(other NamedTime) bool { return other.Time == named.Time }) {
			found = append(found, named)
		}
		start = end
	}
	return found
}

var (
	datePatterns  = []string{"%Y%m%d", "%Y-%m-%d", "%Y_%m_%d", "%Y.%m.%d", "%Y%j", "%Y-%m", "%Y_%m", "%Y.%m", "%Y%m"}
	clockPatterns = []string{"%H%M%S", "%H:%M:%S", "%H-%M-%S", "%H_%M_%S", "%H.%M.%S", "%H%M%S%f", "%H%M", "%H:%M", "%H-%M", "%H_%M", "%H"}
)

func longestTimeAt(name string, start int) (named NamedTime, end int) {
	fits := func(pattern string) bool {
		t, stop, ok := matchAt(name, start, pattern)
		if year := t.Go().Year(); !ok || cutsNumber(name, stop) == 1 || year < 1850 || year > 2199 {
			return false
		}
		named, end = NamedTime{t, pattern}, stop
		return true
	}
	for _, date := range datePatterns {
		_, stop, ok := matchAt(name, start, date)
		if !ok {
			continue
		}
		if stop < len(name) && strings.ContainsAny(date, "dj") {
			joint := name[stop : stop+1]
			if !strings.Contains("Tt_-. ", joint) {
				joint = ""
			}
			for _, clock := range clockPatterns {
				// Two digits set apart from the date are as often a version or a band as an hour.
				unsure := clock == "%H" && joint != "" && joint != "T" && !strings.ContainsAny(name[min(stop+3, len(name)):min(stop+4, len(name))], "zZh")
				// And a longer number is a second date.
				unsure = unsure || clock == "%H%M%S%f" && joint != "" && joint != "T"
				if !unsure && fits(date+joint+clock) {
					return named, end
				}
			}
		}
		if fits(date) {
			return named, end
		}
	}
	return NamedTime{}, 0
}
