package cf

import (
	"math"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// RangeChoice is what a user wants done with values outside a valid range. It is empty if they have not said.
type RangeChoice string

// RangeOption is the name of the option that gives a RangeChoice.
const RangeOption = "valid_range"

// The values of the option valid_range.
const (
	MaskRange   RangeChoice = "mask"
	IgnoreRange RangeChoice = "ignore"
)

// RangeChoiceOf returns a run's choice, for a transform or a check that decodes values before the template does.
func RangeChoiceOf(ctx ingestor.Context) RangeChoice {
	choice, _ := ctx.Options()[RangeOption].(string)
	return RangeChoice(strings.ToLower(strings.TrimSpace(choice)))
}

// RangeOptions is the option of every template that reads datasets.
type RangeOptions struct {
	ValidRange RangeChoice `option:"valid_range" shapes:"hint" choices:"mask|ignore" help:"Whether values outside a variable's valid range become missing. If unset, a table masks them, and a cube keeps them beside the range or is refused."`
}

// ReportMasked tells the user of values that became missing because they were outside a variable's valid range.
func ReportMasked(ctx ingestor.Context, variable string, count int) {
	ctx.Telemetry().Count(MaskedCounter, float64(count))
	ctx.Logger().Debug("values outside the valid range are missing", "variable", variable, "values", count)
}

// MaskedCounter names the counter of ReportMasked.
const MaskedCounter = "values_outside_valid_range"

// limits are the least and the greatest valid value, as stored.
type limits struct {
	low, high float64
	stated    bool
}

func (l limits) excludes(stored float64) bool { return l.stated && (stored < l.low || stored > l.high) }

func (l limits) mask(values []float64) (masked int) {
	if !l.stated {
		return 0
	}
	for i, value := range values {
		if value < l.low || value > l.high {
			values[i] = math.NaN()
			masked++
		}
	}
	return masked
}

// HasRange reports whether some stored values would be missing for being outside the valid range.
func (e Encoding) HasRange() bool { return e.valid.stated }

// StoredRange returns the least and the greatest valid value, as they are stored.
func (e Encoding) StoredRange() (low, high float64) { return e.valid.low, e.valid.high }

// UnpackedRange returns the least and the greatest valid value, as they are decoded.
func (e Encoding) UnpackedRange() (low, high float64) {
	first, second := e.Unpack(e.valid.low), e.Unpack(e.valid.high)
	return min(first, second), max(first, second)
}

// Within returns the encoding under which values outside valid_range, or else outside valid_min
// and valid_max, are missing. A range that is empty, or that belongs to bit flags, masks nothing.
func (e Encoding) Within(attrs ingestor.Attrs) Encoding {
	bounded := attrs["valid_range"] != nil || attrs["valid_min"] != nil || attrs["valid_max"] != nil
	if !bounded || !isReal(e.Type) || isBitField(attrs) {
		return e
	}
	least, greatest := declaredNumbers(attrs["valid_min"]), declaredNumbers(attrs["valid_max"])
	if both := declaredNumbers(attrs["valid_range"]); len(both) == 2 {
		least, greatest = both[:1], both[1:]
	}
	typeLow, typeHigh := extremes(e.Type)
	valid := limits{typeLow, typeHigh, true}
	reinterpreted := attrs["_Unsigned"] != nil
	if len(least) == 1 {
		valid.narrow(e.storedBound(least[0], -1, reinterpreted))
	}
	if len(greatest) == 1 {
		valid.narrow(e.storedBound(greatest[0], +1, reinterpreted))
	}
	if valid.low <= valid.high && (valid.low > typeLow || valid.high < typeHigh) {
		e.valid = valid
	}
	return e
}

// narrow applies a lower bound if side is negative, and otherwise an upper one. NaN bounds nothing.
func (l *limits) narrow(bound, side float64) {
	if side < 0 && bound > l.low {
		l.low = bound
	}
	if side > 0 && bound < l.high {
		l.high = bound
	}
}

// storedBound returns a bound in stored units, and its side, which a negative scale turns round.
func (e Encoding) storedBound(n number, side float64, reinterpreted bool) (float64, float64) {
	span := math.Ldexp(1, 8*e.Type.Size())
	switch {
	case e.Type == ingestor.Float32, e.Type == ingestor.Float16:
		return asStored(n.value, e.Type), side
	case e.Type.IsFloat():
		// The values may have been held to the float32, or to its decimal.
		return side * max(side*n.value, side*n.meant()), side
	case n.float && e.Packed():
		// A float bounds unpacked values. Its own rounding must not cost the integer at the bound.
		const singleRounding = 1.2e-7
		slack := min(singleRounding*(math.Abs(n.value)+math.Abs(e.Offset))/math.Abs(e.Scale), 0.5)
		side *= math.Copysign(1, e.Scale)
		return (n.meant()-e.Offset)/e.Scale + side*slack, side
	case reinterpreted && e.Type.IsUnsigned() && n.value < 0:
		return n.value + span, side
	case reinterpreted && e.Type.IsSigned() && n.value >= span/2:
		return n.value - span, side
	}
	return n.value, side
}

// isBitField reports whether values are sums of flags, which producers' ranges often fail to span.
// flag_mask is a common slip for flag_masks.
func isBitField(attrs ingestor.Attrs) bool {
	return attrs["flag_masks"] != nil || attrs["flag_mask"] != nil
}

func extremes(t ingestor.DataType) (low, high float64) {
	span := math.Ldexp(1, 8*t.Size())
	switch {
	case t.IsSigned():
		return -span / 2, span/2 - 1
	case t.IsUnsigned():
		return 0, span - 1
	}
	return math.Inf(-1), math.Inf(1)
}
