// Package regular is time axes with evenly spaced slots. It knows nothing of items or arrays.
package regular

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// Options give a cube a regular time axis.
type Options struct {
	TimeStart     string   `option:"time_start" help:"The first slot of a regular time axis, such as 2024-01-01T00:00. By default the earliest time of the input."`
	TimeEnd       string   `option:"time_end" help:"The last slot, inclusive. A later one extends the axis. By default the latest time of the input."`
	TimeStep      Step     `option:"time_step" help:"Makes the time axis regular, with slots this far apart: 15min, 1h, 1d, 1mo, 1y. Slots with no data read as missing."`
	TimeTolerance Duration `option:"time_tolerance" help:"How far an item's time may be from a slot, such as 30s."`
}

// WithSchema fills in what the user left out from a DirectProduct's schema, which may be nil.
func (o Options) WithSchema(schema *ingestor.Schema) Options {
	if schema == nil {
		return o
	}
	spell := func(when time.Time) string {
		if when.IsZero() {
			return ""
		}
		return when.UTC().Format(time.RFC3339Nano)
	}
	o.TimeStart = cmp.Or(o.TimeStart, spell(schema.Axis.Start))
	o.TimeEnd = cmp.Or(o.TimeEnd, spell(schema.Axis.End))
	o.TimeStep = cmp.Or(o.TimeStep, Step{length: Duration(max(schema.Axis.Step.Truncate(time.Microsecond), 0))})
	return o
}

// Duration is a fixed length of time, as in 15min, 1h, 1d or 1h30m.
type Duration time.Duration

// splitUnit cuts a text such as 15min into its number and its unit.
func splitUnit(text string) (number, unit string) {
	unit = strings.TrimLeft(text, "0123456789.")
	return strings.TrimSuffix(text, unit), strings.TrimSpace(unit)
}

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) error {
	duration, err := time.ParseDuration(string(text))
	if err != nil {
		number, unit := splitUnit(string(text))
		length, known := cf.ParseStep(unit)
		count, notNumber := strconv.ParseFloat(number, 64)
		if !known || notNumber != nil || count*float64(length) >= 1<<62 {
			return errors.New("want a length of time such as 30s, 15min, 1h or 1d")
		}
		duration = time.Duration(count * float64(length)).Round(time.Microsecond)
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

func (d Duration) micros() int64 { return time.Duration(d).Microseconds() }

// Step is the distance between slots: a Duration, or a number of calendar months as in 1mo or 1y.
type Step struct {
	length Duration
	months int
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
		if err := s.length.UnmarshalText(text); err != nil {
			return fmt.Errorf("%w, or months or years such as 1mo or 1y", err)
		}
		return nil
	}
	count, err := strconv.Atoi(number)
	if err != nil || count < 1 || count > maxMonths/months {
		return errors.New("want a whole number of months or years, up to 1000y")
	}
	s.months = count * months
	return nil
}

// MarshalText is the reverse of UnmarshalText.
func (s Step) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Step) String() string {
	if s.months > 0 {
		return fmt.Sprintf("%dmo", s.months)
	}
	return s.length.String()
}

// IsZero reports whether no step was given.
func (s Step) IsZero() bool { return s == Step{} }

// shortest is the least distance between two slots, in microseconds.
func (s Step) shortest() int64 {
	const february = 28 * microsPerDay
	return s.length.micros() + int64(s.months)*february
}
