package cf

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
)

const (
	nanosPerSecond = 1_000_000_000
	secondsPerDay  = 86400
)

// Time is an exact moment, counted from 1970-01-01 of a calendar that is kept
// beside it. Equal moments are equal values.
type Time struct {
	Seconds int64 `json:"s"`
	// Nanos is from 0 to 999,999,999.
	Nanos int32 `json:"ns,omitempty"`
}

// Missing stands for a time that a variable does not have. It sorts first.
var Missing = Time{Seconds: math.MinInt64}

// FromGo converts a Go time to the Standard and ProlepticGregorian calendars.
func FromGo(t time.Time) Time { return Time{t.Unix(), int32(t.Nanosecond())} }

// Go converts a time of the Standard or ProlepticGregorian calendar, in UTC.
func (t Time) Go() time.Time { return time.Unix(t.Seconds, int64(t.Nanos)).UTC() }

// Compare returns -1, 0 or 1 as t is before, at or after other.
func (t Time) Compare(other Time) int {
	return cmp.Or(cmp.Compare(t.Seconds, other.Seconds), cmp.Compare(t.Nanos, other.Nanos))
}

// Add returns the moment d later.
func (t Time) Add(d time.Duration) Time {
	carry, nanos := floorDiv(int64(t.Nanos)+int64(d%time.Second), nanosPerSecond)
	return Time{t.Seconds + int64(d/time.Second) + carry, int32(nanos)}
}

// Format writes a time as ISO 8601 does, with no zone: 2024-01-31T06:35:10.5.
func (c Calendar) Format(t Time) string {
	if t == Missing {
		return "NaT"
	}
	d, sign := c.Date(t), ""
	if d.Year < 1 && c.lacksYearZero() {
		d.Year--
	}
	if d.Year < 0 {
		d.Year, sign = -d.Year, "-"
	}
	text := fmt.Sprintf("%s%04d-%02d-%02dT%02d:%02d:%02d.%09d",
		sign, d.Year, d.Month, d.Day, d.Hour, d.Minute, d.Second, d.Nanosecond)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

// Parse reads a date with an optional time and zone, as ISO 8601, UDUNITS and
// common writers spell it: 2024-01-31T06:35Z, 1970-1-1 0:0:0 -6:00,
// 20240131_063510, 2024:01:31 06:35:10, 31-JAN-2024;06:35:10.000.
func (c Calendar) Parse(text string) (Time, error) {
	s := scanner{rest: strings.Trim(text, padding)}
	d := s.date()
	s.clock(&d)
	zone := s.zone()
	if s.failed || s.rest != "" {
		return Time{}, fmt.Errorf("%q is not a time such as 2024-01-31T06:00:00", text)
	}
	if d.Year < 0 && c.lacksYearZero() {
		d.Year++
	}
	t, exists := c.Time(d)
	if !exists {
		return Time{}, fmt.Errorf("%q is not a date of the %s calendar", text, c)
	}
	return t.Add(-zone), nil
}
