// Package regular is time axes with evenly spaced slots. It knows nothing of items or arrays.
package regular

import (
	"cmp"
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
	o.TimeStep = cmp.Or(o.TimeStep, Step{Length: Duration(max(schema.Axis.Step.Truncate(time.Microsecond), 0))})
	return o
}

// Duration and Step are the lengths of time that the options take.
type (
	Duration = cf.Duration
	Step     = cf.Step
)
