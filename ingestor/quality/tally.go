package quality

import (
	"fmt"
	"math"
	"strconv"
)

// Tally counts some values of one variable or column.
type Tally struct {
	Values, Missing, Outside int64
	// worst is the value that lies furthest outside the range, by the distance excess. It is NaN for a text.
	worst, excess float64
}

// Add takes in another tally.
func (t *Tally) Add(other Tally) {
	t.Values, t.Missing, t.Outside = t.Values+other.Values, t.Missing+other.Missing, t.Outside+other.Outside
	if other.excess > t.excess {
		t.worst, t.excess = other.worst, other.excess
	}
}

// The relative errors of a stored number. A value is not outside a bound that it was rounded from.
const (
	singleError = 0x1p-24
	doubleError = 0x1p-44
)

// widened returns the bounds with room for a relative and an absolute error.
func (b bounds) widened(relative, absolute float64) bounds {
	return bounds{b.low - math.Abs(b.low)*relative - absolute, b.high + math.Abs(b.high)*relative + absolute}
}

// count takes in values, of which the missing ones are NaN.
func (t *Tally) count(values []float64, within bounds) {
	t.Values += int64(len(values))
	for _, value := range values {
		switch {
		case value >= within.low && value <= within.high:
		case math.IsNaN(value):
			t.Missing++
		case value < within.low:
			t.Add(Tally{Outside: 1, worst: value, excess: within.low - value})
		default:
			t.Add(Tally{Outside: 1, worst: value, excess: value - within.high})
		}
	}
}

// The rules that values can break.
const (
	MaxMissingRule = "max-missing"
	RangeRule      = "range"
)

// Breach is a rule that some values break.
type Breach struct {
	Rule    string
	Problem string
}

// Judge returns what is wrong with some values.
func (r Rule) Judge(t Tally) (breaches []Breach) {
	if share := float64(t.Missing) / float64(max(t.Values, 1)); share > r.MaxMissing {
		problem := fmt.Sprintf("%d of %d values are missing (%.3g%%), and at most %.6g%% may be",
			t.Missing, t.Values, 100*share, 100*r.MaxMissing)
		breaches = append(breaches, Breach{MaxMissingRule, problem})
	}
	if t.Outside > 0 {
		example := fmt.Sprintf("%.7g", t.worst)
		if math.IsNaN(t.worst) {
			example = "a text"
		}
		problem := fmt.Sprintf("%d of %d values are outside %s:%s, such as %s",
			t.Outside, t.Values, spellBound(r.low), spellBound(r.high), example)
		breaches = append(breaches, Breach{RangeRule, problem})
	}
	return breaches
}

func spellBound(bound float64) string {
	if math.IsInf(bound, 0) {
		return ""
	}
	return strconv.FormatFloat(bound, 'g', -1, 64)
}
