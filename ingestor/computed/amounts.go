package computed

import (
	"math"
	"slices"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/storage/codec"
)

// The names of the inputs of an amount. A period is the seconds that a total covers.
const (
	TotalInput  = "total"
	PeriodInput = "period"
)

// Accumulation says how some totals run.
type Accumulation struct {
	// Along is the dimension of forecast steps, or "" for the cube's time.
	Along string `json:"along,omitempty"`
	// The totals start again every ResetEvery, counted from ResetOffset past midnight. It is zero if they never do.
	ResetEvery  cf.Step     `json:"reset_every,omitzero"`
	ResetOffset cf.Duration `json:"reset_offset,omitzero"`
}

// Steps are the positions of the dimension along which totals run, in seconds.
type Steps struct {
	Dim string
	// Ends are their labels, and Starts where their totals start if no period is stated.
	Ends, Starts []float64
	// Due is where the step before each should end. It differs from the end before if that step is not on the axis.
	Due []float64
}

// ForecastSteps describes a forecast, whose totals start with it.
func (a Accumulation) ForecastSteps(ends []float64) Steps {
	steps := Steps{Dim: a.Along, Ends: ends, Starts: make([]float64, len(ends)), Due: make([]float64, len(ends))}
	every := time.Duration(a.ResetEvery.Length).Seconds()
	for i, end := range ends {
		if steps.Due[i] = math.Inf(-1); i > 0 {
			steps.Due[i] = ends[i-1]
		}
		if every > 0 {
			steps.Starts[i] = max(math.Ceil(end/every)-1, 0) * every
		}
	}
	return steps
}

// TimeSteps describes a time axis. A step counts as absent where two times lie much further apart than the closest.
func (a Accumulation) TimeSteps(dim string, times []cf.Time, calendar cf.Calendar) Steps {
	const widestStep = 1.5 // months differ in length
	steps, spacing := Steps{Dim: dim}, Spacing(times)
	for i, moment := range times {
		end, start := physical.Seconds(moment), math.Inf(-1)
		if offset := time.Duration(a.ResetOffset); !a.ResetEvery.IsZero() {
			// The total at a reset is the last of the period before.
			reset, _ := a.ResetEvery.Bin(calendar, moment.Add(-offset-time.Nanosecond))
			start = physical.Seconds(reset.Add(offset))
		}
		due := end - spacing
		if i > 0 && end-steps.Ends[i-1] <= widestStep*spacing {
			due = steps.Ends[i-1]
		}
		steps.Ends = append(steps.Ends, end)
		steps.Starts = append(steps.Starts, start)
		steps.Due = append(steps.Due, due)
	}
	return steps
}

// Spacing is the seconds between the closest two of some rising times. It is NaN if there are not two.
func Spacing(times []cf.Time) float64 {
	spacing := math.NaN()
	for i := 1; i < len(times); i++ {
		if apart := physical.Seconds(times[i]) - physical.Seconds(times[i-1]); i == 1 || apart < spacing {
			spacing = apart
		}
	}
	return spacing
}

// What an amount is made of. It is missing where neither applies.
const (
	wholeTotal = 0
	difference = 1
)

// Amounts returns what each step adds to some running totals. periods may be nil.
func Amounts(totals physical.Input, periods *physical.Input, steps Steps, to Encoder) (*ingestor.Variable, error) {
	rules, err := rulesFor(periods, steps)
	if err != nil {
		return nil, err
	}
	inputs := []physical.Input{totals, stepBefore(totals, steps.Dim), plain(rules)}
	return physical.Compute(to.Type, inputs, func() physical.Kernel {
		return func(dst []byte, values [][]float64) error {
			amounts, before := values[0], values[1]
			for i, rule := range values[2] {
				if rule == difference {
					amounts[i] -= before[i]
				} else if rule != wholeTotal {
					amounts[i] = math.NaN()
				}
			}
			return to.Encode(dst, amounts)
		}
	})
}

// rulesFor says what the amount is made of at each step, and at each time if the periods differ by time.
func rulesFor(periods *physical.Input, steps Steps) (*ingestor.Variable, error) {
	along := func(values []float64) physical.Input {
		return plain(ingestor.NewVariable("", []string{steps.Dim}, []int{len(values)}, values, nil))
	}
	if periods == nil {
		periods = new(along(slices.Repeat([]float64{math.NaN()}, len(steps.Ends))))
	}
	own := []physical.Input{*periods, along(steps.Ends), along(steps.Starts)}
	inputs := append(slices.Clone(own), along(steps.Due))
	for _, in := range own {
		inputs = append(inputs, stepBefore(in, steps.Dim))
	}
	return physical.Compute(ingestor.Float32, inputs, func() physical.Kernel {
		return func(dst []byte, values [][]float64) error {
			periods, ends, starts := values[0], values[1], values[2]
			periodsBefore, endsBefore, startsBefore := values[4], values[5], values[6]
			rules := periods // each is read before it is overwritten
			for i, due := range values[3] {
				start := startOf(periods[i], ends[i], starts[i])
				startBefore := startOf(periodsBefore[i], endsBefore[i], startsBefore[i])
				switch {
				case start >= due:
					rules[i] = wholeTotal
				case endsBefore[i] == due && start == startBefore:
					rules[i] = difference
				default:
					rules[i] = math.NaN()
				}
			}
			return physical.Encode(dst, ingestor.Float32, rules)
		}
	})
}

// startOf prefers a stated period to the start that is otherwise assumed.
func startOf(period, end, assumed float64) float64 {
	if math.IsNaN(period) {
		return assumed
	}
	return end - period
}

// plain is a variable of floats with no packing.
func plain(v *ingestor.Variable) physical.Input {
	return physical.Input{Variable: v, Encoding: cf.EncodingOf(v.Type, nil)}
}

// stepBefore shows each position of a dimension the values of the one before. The first shows its own.
func stepBefore(in physical.Input, dim string) physical.Input {
	d := slices.Index(in.Dims, dim)
	if d < 0 {
		return in
	}
	source, shifted := in.Variable, *in.Variable
	shifted.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		earlier := region.Intersect(region)
		if earlier.Start[d]--; earlier.Start[d] >= 0 {
			return source.Data.Read(earlier, dst)
		}
		own := codec.Buffer(len(dst))
		defer codec.Recycle(own)
		err := source.Data.Read(region, own)
		copy(dst, own)
		ingestor.CopyRegion(dst, earlier, own, region, source.Type.Size())
		return err
	})
	in.Variable = &shifted
	return in
}
