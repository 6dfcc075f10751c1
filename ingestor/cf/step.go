package cf

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a fixed length of time, as in 15min, 1h, 1d or 1h30m.
type Duration time.Duration

// splitUnit cuts a text such as 15min into its number and its unit.
func splitUnit(text string) (number, unit string) {
	unit = strings.TrimLeft(text, "0123456789.")
	return strings.TrimSuffix(text, unit), strings.TrimSpace(unit)
}

// ParseDuration reads a length of time as Go writes it, or as a number with any unit of ParseStep.
func ParseDuration(text string) (time.Duration, error) {
	if duration, err := time.ParseDuration(text); err == nil {
		return duration, nil
	}
	number, unit := splitUnit(text)
	length, known := ParseStep(unit)
	count, err := strconv.ParseFloat(number, 64)
	if !known || err != nil || count*float64(length) >= 1<<62 {
		return 0, errors.New("want a length of time such as 30s, 15min, 1h or 1d")
	}
	return time.Duration(count * float64(length)).Round(time.Microsecond), nil
}

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) error {
	duration, err := ParseDuration(string(text))
	if err != nil {
		return err
	}
	if duration < 0 || duration%time.Microsecond != 0 {
		return errors.New("want a positive whole number of microseconds")
	}
	*d = Duration(duration)
	return nil
}

// MarshalText is the reverse of UnmarshalText.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string { return time.Duration(d).String() }

// Micros is the duration in microseconds.
func (d Duration) Micros() int64 { return time.Duration(d).Microseconds() }

// Step is the distance between slots: a Duration, or a number of calendar months as in 1mo or 1y.
type Step struct {
	Length Duration
	Months int
}

// maxMonths is the longest step, which is a thousand years.
const maxMonths = 12_000

var monthsIn = map[string]int{"mo": 1, "mon": 1, "month": 1, "months": 1, "y": 12, "yr": 12, "year": 12, "years": 12}

// UnmarshalText reads a step.
func (s *Step) UnmarshalText(text []byte) error {
	*s = Step{}
	number, unit := splitUnit(string(text))
	if unit == "M" {
		return errors.New("the unit M could be minutes or months; write min or mo")
	}
	months := monthsIn[strings.ToLower(unit)]
	if months == 0 {
		if err := s.Length.UnmarshalText(text); err != nil {
			return fmt.Errorf("%w, or months or years such as 1mo or 1y", err)
		}
		return nil
	}
	count, err := strconv.Atoi(number)
	if err != nil || count < 1 || count > maxMonths/months {
		return errors.New("want a whole number of months or years, up to 1000y")
	}
	s.Months = count * months
	return nil
}

// MarshalText is the reverse of UnmarshalText.
func (s Step) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Step) String() string {
	if s.Months > 0 {
		return fmt.Sprintf("%dmo", s.Months)
	}
	return s.Length.String()
}

// IsZero reports whether no step was given.
func (s Step) IsZero() bool { return s == Step{} }

// Shortest is the least distance between two slots, in microseconds.
func (s Step) Shortest() int64 {
	const february = 28 * 86_400_000_000
	return s.Length.Micros() + int64(s.Months)*february
}

// Bin returns the period of this length that holds a time: its start, and the start of the next.
// Fixed lengths are counted from 1970-01-01, and months from the January of the year 0.
func (s Step) Bin(calendar Calendar, t Time) (start, end Time) {
	if s.Months == 0 {
		_, into := floorDiv(t.Seconds*1e6+int64(t.Nanos)/1e3, s.Length.Micros())
		start = t.Add(-time.Duration(into)*time.Microsecond - time.Duration(t.Nanos%1e3))
		return start, start.Add(time.Duration(s.Length))
	}
	month := calendar.Month(t)
	_, into := floorDiv(int64(month), int64(s.Months))
	month -= int(into)
	return calendar.StartOfMonth(month), calendar.StartOfMonth(month + s.Months)
}

// Month counts the months from the year 0 to a time.
func (c Calendar) Month(t Time) int {
	date := c.Date(t)
	return 12*date.Year + date.Month - 1
}

// StartOfMonth is the first moment of a month, as Month counts them.
func (c Calendar) StartOfMonth(month int) Time {
	year, within := floorDiv(int64(month), 12)
	start, _ := c.Time(Date{Year: int(year), Month: int(within) + 1, Day: 1}) // every month has a first day
	return start
}
