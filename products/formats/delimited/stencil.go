package delimited

import (
	"encoding/binary"
	"strings"
	"time"
)

// stencil is the fast path for times that are written just like an earlier one:
// digits in the same places, and all else equal.
type stencil struct {
	length int32
	// digits has the bits of the characters that vary; example is the earlier value with them zeroed.
	digits, example [5]uint64
	// These are positions, and negative for what the layout lacks.
	year, month, day, hour, minute, second, fraction int
	places, offset                                   int
}

// newStencil returns nil unless all of the layout's numbers have a fixed width.
func newStencil(layout string, example []byte, offset int) *stencil {
	s := &stencil{length: int32(len(example)), offset: offset}
	var digits, fixed [40]byte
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
	s.year, s.month, s.day, s.hour, s.minute, s.second = take("2006"), take("01"), take("02"), take("15"), take("04"), take("05")
	if s.places = strings.Count(rest, "0"); s.places > 0 {
		s.fraction = take(strings.Repeat("0", s.places))
	}
	if min(s.year, s.month, s.day, s.fraction) < 0 || strings.ContainsAny(rest, "0123456789PpJ") || strings.Contains(rest, "Mon") {
		return nil
	}
	for i := range s.digits {
		s.digits[i], s.example[i] = binary.LittleEndian.Uint64(digits[i*8:]), binary.LittleEndian.Uint64(fixed[i*8:])
	}
	return s
}

func (s *stencil) matches(value *[40]byte) bool {
	var wrong uint64
	for i := range (s.length + 7) >> 3 {
		word := (binary.LittleEndian.Uint64(value[i*8:]) ^ s.example[i]) & (^uint64(0) >> (8 * max(0, i*8+8-s.length)))
		wrong |= word&^s.digits[i] | (word+0x7676767676767676|word)&0x8080808080808080
	}
	return wrong == 0
}

func pairAt(value *[40]byte, at int) int {
	if at < 0 {
		return 0
	}
	return int(value[at]&15)*10 + int(value[at+1]&15)
}

// fill parses cells from row on, while they match, into counts of a unit since 1970.
func (s *stencil) fill(text []byte, cells []cell, values []int64, row int, unit time.Duration) int {
	lastDate, midnight, perSecond := -1, int64(0), int64(time.Second/unit)
	for ; row < len(cells); row++ {
		c := cells[row]
		value := (*[40]byte)(text[c.start : c.start+40])
		if c.end-c.start != s.length || !s.matches(value) {
			break
		}
		year, month, day := pairAt(value, s.year)*100+pairAt(value, s.year+2), pairAt(value, s.month), pairAt(value, s.day)
		if date := year<<16 | month<<8 | day; date != lastDate {
			start := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
			if _, m, d := start.Date(); int(m) != month || d != day || year == 0 || unit == time.Nanosecond && !fitsNanos(start) {
				break
			}
			lastDate, midnight = date, start.Unix()-int64(s.offset)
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
			if nanos *= int(powers[9-s.places]); unit == time.Nanosecond {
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

// fitsNanos reports whether a count of nanoseconds can hold a time's year.
func fitsNanos(t time.Time) bool { return t.Year() > 1677 && t.Year() < 2262 }
