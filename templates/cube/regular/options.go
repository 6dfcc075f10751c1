// Package regular is time axes with evenly spaced slots. It knows nothing of items or arrays.
package regular

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// Options give a cube a regular time axis.
type Options struct {
	TimeStart     string `option:"time_start" help:"The first slot of a regular time axis, such as 2024-01-01T00:00. By default the earliest time of the input."`
	TimeEnd       string `option:"time_end" help:"The last slot, inclusive. A later one extends the axis. By default the latest time of the input."`
	TimeStep      Step   `option:"time_step" help:"Makes the time axis regular, with slots this far apart: 15min, 1h, 1d. Slots with no data read as missing."`
	TimeTolerance Step   `option:"time_tolerance" help:"How far an item's time may be from a slot, such as 30s."`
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
	o.TimeStart, o.TimeEnd = cmp.Or(o.TimeStart, spell(schema.Axis.Start)), cmp.Or(o.TimeEnd, spell(schema.Axis.End))
	o.TimeStep = cmp.Or(o.TimeStep, Step(max(schema.Axis.Step.Truncate(time.Microsecond), 0)))
	return o
}

// Step is a length of time, as in 15min, 1h, 1d or 1h30m.
type Step time.Duration

// UnmarshalText reads a step.
func (s *Step) UnmarshalText(text []byte) error {
	duration, err := time.ParseDuration(string(text))
	if unit := strings.TrimLeft(string(text), "0123456789."); err != nil {
		length, known := cf.ParseStep(unit)
		count, notNumber := strconv.ParseFloat(strings.TrimSuffix(string(text), unit), 64)
		if !known || notNumber != nil || count*float64(length) >= 1<<62 {
			return errors.New("want a length of time such as 30s, 15min, 1h or 1d; for months, leave time_step out")
		}
		duration = time.Duration(count * float64(length)).Round(time.Microsecond)
	}
	if duration < 0 || duration%time.Microsecond != 0 {
		return errors.New("want a positive whole number of microseconds")
	}
	*s = Step(duration)
	return nil
}

// MarshalText is the reverse of UnmarshalText.
func (s Step) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Step) String() string { return time.Duration(s).String() }

func (s Step) micros() int64 { return time.Duration(s).Microseconds() }
