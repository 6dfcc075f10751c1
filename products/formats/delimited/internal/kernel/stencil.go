package kernel

import (
	"encoding/binary"
	"strings"
	"time"
)

// Stencil is the fast path for times that are written just like an earlier one:
// digits in the same places, and all else equal.
type Stencil struct {
	length int32
	words  int
	// These mask the value's characters, those that vary, and those of the date.
	within, digits, date [5]uint64
	// example is the earlier value with zeros where it varies.
	example [5]uint64
	// These are positions, and negative for what the layout lacks.
	year, month, day, hour, minute, second, fraction int
	places, offset                                   int
}

// NewStencil returns nil unless all of the layout's numbers have a fixed width.
func NewStencil(layout string, example []byte, offset int) *Stencil {
	s := &Stencil{length: int32(len(example)), words: (len(example) + 7) / 8, offset: offset}
	var within, digits, fixed [40]byte
	if len(layout) != len(example) || len(example) > len(fixed) {
		return nil
	}
	copy(fixed[:], example)
	rest := strings.NewReplacer("-07:00", "zzzzzz", "-0700", "zzzzz", "-07", "zzz").Replace(layout)
	take := func(token string) int {
		at := strings.Index(rest, token)
		if at >= 0 {
			rest = rest[:at] + strings.Repeat("x", len(token)) + rest[at+len(token):]
			copy(digits[at:], strings.Repeat("\xff", len(token)))
			copy(fixed[at:], strings.Repeat("0", len(token)))
		}
		return at
	}
	s.year, s.month, s.day = take("2006"), take("01"), take("02")
	date := digits
	s.hour, s.minute, s.second = take("15"), take("04"), take("05")
	if s.places = strings.Count(rest, "0"); s.places > 0 {
		s.fraction = take(strings.Repeat("0", s.places))
	}
	// Fill compares two words to see whether the date has changed.
	isDateFirst := max(s.year+2, s.month, s.day) <= 14
	hasOtherParts := strings.ContainsAny(rest, "0123456789PpJ") || strings.Contains(rest, "Mon")
	if min(s.year, s.month, s.day, s.fraction) < 0 || !isDateFirst || hasOtherParts {
		return nil
	}
	copy(within[:], strings.Repeat("\xff", len(example)))
	for i := range s.digits {
		s.within[i], s.digits[i] = wordAt(&within, i), wordAt(&digits, i)
		s.date[i], s.example[i] = wordAt(&date, i), wordAt(&fixed, i)
	}
	return s
}

func wordAt(value *[40]byte, i int) uint64 { return binary.LittleEndian.Uint64(value[i*8:]) }

func (s *Stencil) matches(value *[40]byte) bool {
	var wrong uint64
	for i := range s.words {
		word := (wordAt(value, i) ^ s.example[i]) & s.within[i]
		wrong |= word&^s.digits[i] | nonDigits(word)
	}
	return wrong == 0
}

func pairAt(value *[40]byte, at int) int {
	if uint(at) >= 39 {
		return 0
	}
	return int(value[at]&15)*10 + int(value[at+1]&15)
}

// midnight returns the start of a value's day in seconds since 1970, if there is such a day.
func (s *Stencil) midnight(value *[40]byte, unit time.Duration) (int64, bool) {
	year, month, day := pairAt(value, s.year)*100+pairAt(value, s.year+2), pairAt(value, s.month), pairAt(value, s.day)
	start := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	_, m, d := start.Date()
	exists := int(m) == month && d == day && year != 0
	return start.Unix() - int64(s.offset), exists && (unit != time.Nanosecond || FitsNanos(start))
}

// Fill parses cells from row on, while they match, into counts of a unit since 1970.
func (s *Stencil) Fill(text []byte, cells []Cell, values []int64, row int, unit time.Duration) int {
	var lastDate [2]uint64
	var midnight int64
	perSecond := int64(time.Second / unit)
	for ; row < len(cells); row++ {
		c := cells[row]
		value := (*[40]byte)(text[c.Start : c.Start+40])
		if c.End-c.Start != s.length || !s.matches(value) {
			break
		}
		front, back := wordAt(value, 0)&s.date[0], wordAt(value, 1)&s.date[1]
		if front != lastDate[0] || back != lastDate[1] {
			var exists bool
			midnight, exists = s.midnight(value, unit)
			if !exists {
				break
			}
			lastDate = [2]uint64{front, back}
		}
		hour, minute, second := pairAt(value, s.hour), pairAt(value, s.minute), pairAt(value, s.second)
		if hour > 23 || minute > 59 || second > 59 {
			break
		}
		values[row] = (midnight + int64(hour*3600+minute*60+second)) * perSecond
		if s.places > 0 {
			nanos := 0
			for _, digit := range value[s.fraction : s.fraction+s.places] {
				nanos = nanos*10 + int(digit&15)
			}
			nanos *= int(powers[9-s.places])
			if unit == time.Nanosecond {
				values[row] += int64(nanos)
			} else if nanos%1000 == 0 {
				values[row] += int64(nanos / 1000)
			} else {
				break
			}
		}
	}
	return row
}

// FitsNanos reports whether a count of nanoseconds can hold a time's year.
func FitsNanos(t time.Time) bool { return t.Year() > 1677 && t.Year() < 2262 }
