// Package physical makes variables whose values are worked out, when they are read, from the physical
// values of others: unpacked, with NaN for missing ones. It knows nothing of items, options or stores.
package physical

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/internal/singles"
)

// Input is a variable with the way to decode it.
type Input struct {
	*ingestor.Variable
	Encoding cf.Encoding
	// Clock is set if the values are times. They are decoded as seconds since 1970.
	Clock *cf.Units
}

// InputOf refuses a variable that holds no real numbers. Values outside its valid range
// are missing unless the choice is to ignore it.
func InputOf(v *ingestor.Variable, choice cf.RangeChoice) (Input, error) {
	if v.Unsupported != nil {
		return Input{}, fmt.Errorf("%s: %w", v.Name, v.Unsupported)
	}
	if !geo.IsNumeric(v) {
		return Input{}, fmt.Errorf("%s holds %s values, not real numbers", v.Name, v.Type)
	}
	if err := cf.CheckPacking(v.Attrs); err != nil {
		return Input{}, fmt.Errorf("%s: %w", v.Name, err)
	}
	in := Input{Variable: v, Encoding: cf.EncodingOf(v.Type, v.Attrs)}
	if units, err := cf.UnitsOf(v.Attrs); err == nil && cf.IsTime(v) {
		in.Clock, in.Encoding = &units, cf.EncodingOf(v.Type, cf.WithDefaultFill(v.Type, v.Attrs))
	}
	if choice != cf.IgnoreRange {
		in.Encoding = in.Encoding.Within(v.Attrs)
	}
	return in, nil
}

// ExactIntegers is the size up to which a float64 holds every integer.
const ExactIntegers = 1 << 53

// Decode fills dst with the values that raw stands for.
func (in Input) Decode(dst []float64, raw []byte) error {
	if in.Clock != nil {
		times := make([]cf.Time, len(dst))
		if err := in.Clock.Decode(times, raw, in.Encoding); err != nil {
			return fmt.Errorf("%s: %w", in.Name, err)
		}
		for i, t := range times {
			dst[i] = Seconds(t)
		}
		return nil
	}
	in.Encoding.Decode(dst, raw)
	isLong := in.Type.Size() == 8 && !in.Type.IsFloat() && !in.Encoding.Packed()
	if isLong && slices.ContainsFunc(dst, func(value float64) bool { return math.Abs(value) >= ExactIntegers }) {
		return fmt.Errorf("%s has integers of more digits than a float64 holds, so nothing can be worked out from it",
			in.Name)
	}
	return nil
}

// Seconds counts a time from 1970. A missing one is NaN.
func Seconds(t cf.Time) float64 {
	if t == cf.Missing {
		return math.NaN()
	}
	return float64(t.Seconds) + float64(t.Nanos)/1e9
}

// FitsFloat32 reports whether a float32 holds each value exactly.
func (in Input) FitsFloat32() bool {
	return in.Clock == nil && !in.Encoding.Packed() && (in.Type == ingestor.Float32 || in.Type.Size() <= 2)
}

// nan64 is Zarr's fill value, so that a chunk of missing values need not be stored.
var nan64 = math.Float64frombits(0x7ff8 << 48)

// ErrTooLarge marks a number that would become infinite as a float32.
var ErrTooLarge = errors.New("is too large for float32")

// Encode fills dst with values as Float32, Float64 or Bool.
func Encode(dst []byte, kind ingestor.DataType, values []float64) error {
	switch kind {
	case ingestor.Bool:
		clear(dst[:len(values)])
		for i, value := range values {
			if value != 0 && !math.IsNaN(value) {
				dst[i] = 1
			}
		}
	case ingestor.Float32:
		if done := singles.Narrow(arrow.GetData[float32](dst), values); done < len(values) {
			return fmt.Errorf("%g %w", values[done], ErrTooLarge)
		}
	default:
		doubles := arrow.GetData[float64](dst)[:len(values)]
		for i, value := range values {
			if doubles[i] = value; math.IsNaN(value) {
				doubles[i] = nan64
			}
		}
	}
	return nil
}

// Attrs returns a variable's attributes as they must be once it holds plain floats that have
// gone through a rising function. With no function, it states no valid range.
func Attrs(v *ingestor.Variable, through func(float64) float64) ingestor.Attrs {
	rounding := []string{"quantization", "quantization_nsb", "quantization_nsd"}
	attrs := cf.Without(v.Attrs, cf.EncodingNames, cf.RangeNames, rounding, []string{"dtype"})
	attrs["_FillValue"] = math.NaN()
	encoding := cf.EncodingOf(v.Type, v.Attrs).Within(v.Attrs)
	if through == nil || !encoding.HasRange() {
		return attrs
	}
	low, high := encoding.UnpackedRange()
	for name, bound := range map[string]float64{"valid_min": through(low), "valid_max": through(high)} {
		if !math.IsInf(bound, 0) {
			attrs[name] = bound
		}
	}
	return attrs
}

// CheckDecodable refuses a variable whose producer decodes it by attributes that no reader applies.
// They would no longer hold for changed values.
func CheckDecodable(v *ingestor.Variable) error {
	for _, name := range slices.Sorted(maps.Keys(v.Attrs)) {
		if cf.IsPrivateDecoding(name) {
			return fmt.Errorf("%s has the attribute %s, which would not hold for the new values; restate it as "+
				"scale_factor, add_offset, _FillValue or units if it applies, and remove it, with "+
				"--transform attributes --attributes.variables '%[1]s=%[2]s=null'", v.Name, name)
		}
	}
	return nil
}

// DataOf returns those of a group's variables that hold data, and do not only say where, when or how.
func DataOf(group geo.Group) map[*ingestor.Variable]bool {
	describing := group.Auxiliary()
	describing[group.Time] = true
	for _, v := range group.Variables {
		for _, attribute := range []string{"cell_measures", "formula_terms", "quantization"} {
			for name := range strings.FieldsSeq(v.Attrs.Text(attribute)) {
				describing[name] = true
			}
		}
	}
	data := map[*ingestor.Variable]bool{}
	for _, v := range group.Variables {
		isTime := len(v.Dims) <= 1 && cf.IsTime(v)
		isMapping := v.Attrs["grid_mapping_name"] != nil || v.Attrs["crs_wkt"] != nil
		if !describing[v.Name] && !isTime && !isMapping && v.Attrs[ingestor.AttrLabels] == nil {
			data[v] = true
		}
	}
	return data
}
