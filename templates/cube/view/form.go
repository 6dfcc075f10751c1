// Package view shows a variable as an array of the cube wants it: in its order of
// dimensions and values, and in its encoding. It knows nothing of items or stores.
package view

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
)

// Form is how stored values stand for numbers, times or text. Under equal
// forms, equal bytes mean the same.
type Form struct {
	Type     ingestor.DataType
	encoding cf.Encoding
	// Units are zero unless the values are times.
	Units cf.Units
	// numPy marks NumPy's own types of times and fixed-length text.
	numPy bool
	// void marks packing by NaN, under which every value is missing.
	void bool
	// blanks are the texts or complex numbers that stand for missing ones, with a NUL after each.
	blanks string
}

// FormOf reads a form from CF attributes.
func FormOf(kind ingestor.DataType, attrs ingestor.Attrs) Form {
	form := Form{Type: kind, encoding: cf.EncodingOf(kind, attrs)}
	if math.IsNaN(form.encoding.Scale) || math.IsNaN(form.encoding.Offset) { // NaN would differ from itself
		form.encoding.Scale, form.encoding.Offset, form.void = 1, 0, true
	}
	if !form.isNumber() {
		form.blanks = blanksOf(attrs)
	}
	if cf.IsTime(&ingestor.Variable{Type: kind, Attrs: attrs}) {
		if units, err := cf.UnitsOf(attrs); err == nil { // otherwise they are units like any other
			form.Units = units
		}
	}
	return form
}

func blanksOf(attrs ingestor.Attrs) (blanks string) {
	for _, text := range cf.MissingTexts(attrs) {
		blanks += text + "\x00"
	}
	return blanks
}

func isAmong(blanks, text string) bool {
	for blank := range strings.SplitSeq(blanks, "\x00") {
		if blank == text {
			return true
		}
	}
	return false
}

// StoredForm is the form of a stored array.
func StoredForm(a *zarr.Array) Form {
	form := FormOf(a.Type, ingestor.Attrs(a.Attrs))
	form.numPy = a.NumPy != ""
	if unit, scale := a.TimeUnit(); unit != "" && a.NumPy[0] == 'M' {
		if unit == "m" {
			unit = "min"
		}
		step, _ := cf.ParseStep(unit)
		form.Units = cf.Units{Step: step * time.Duration(scale), Calendar: cf.ProlepticGregorian}
	}
	return form
}

// Clock is the form that counts steps since 1970.
func Clock(calendar cf.Calendar, step time.Duration) Form {
	form := FormOf(ingestor.Int64, nil)
	form.Units = cf.Units{Step: step, Calendar: calendar}
	return FormOf(form.Type, form.Attrs(form.Type, nil))
}

// IsTime reports whether the values are times.
func (f Form) IsTime() bool { return f.Units.Calendar != "" }

// Counts reports whether the values are plain int64 counts of a step that divides the given one.
func (f Form) Counts(step time.Duration) bool {
	return f.Type == ingestor.Int64 && !f.encoding.Packed() && !f.numPy && f.Units.Step > 0 && step%f.Units.Step == 0
}

func (f Form) isNumber() bool {
	return f.Type.IsFloat() || f.Type.IsSigned() || f.Type.IsUnsigned() || f.Type == ingestor.Bool
}

// HasMissingNumbers reports whether the values are numbers, of which some may be missing.
func (f Form) HasMissingNumbers() bool { return f.isNumber() && !f.IsTime() }

// IsPacked reports whether the values have a scale or an offset.
func (f Form) IsPacked() bool { return f.encoding.Packed() }

// Wide is the form that holds these values, those of any other packing, and gaps.
func (f Form) Wide() Form {
	switch {
	case f.IsTime() && f.Units.Step == time.Nanosecond:
		return Clock(f.Units.Calendar, time.Nanosecond)
	case f.IsTime():
		return Clock(f.Units.Calendar, time.Microsecond)
	case f.isNumber():
		return FormOf(ingestor.Float64, nil)
	}
	return FormOf(f.Type, nil)
}

// Join returns a form that holds the values of both: f itself if they agree.
func (f Form) Join(other Form) (Form, error) {
	switch {
	case f == other:
		return f, nil
	case f.IsTime() && other.IsTime() && !f.Units.Calendar.Compatible(other.Units.Calendar):
		return f, fmt.Errorf("is in the %s calendar, but the cube's is in the %s calendar",
			other.Units.Calendar, f.Units.Calendar)
	case f.IsTime() && other.IsTime() && other.Units.Step == time.Nanosecond:
		return Clock(f.Units.Calendar, time.Nanosecond), nil
	case f.Type == other.Type && f.Type != ingestor.String && f.blanks != other.blanks:
		return f, errors.New("has another _FillValue than the cube's")
	case f.IsTime() == other.IsTime() && (f.Type == other.Type || f.isNumber() && other.isNumber()):
		return f.Wide(), nil
	}
	return f, fmt.Errorf("holds %s, but the cube's holds %s", other, f)
}

func (f Form) String() string {
	if f.IsTime() {
		return "times"
	}
	return string(f.Type) + " values"
}

// ShowsGap reports whether an array of this form can have gaps that hold fill.
func (f Form) ShowsGap(fill []byte) bool {
	switch {
	case f.IsTime() && (!f.HasNaT() || !FitsNumPy(f.Units.Epoch)):
		return false
	case !f.isNumber() || f.IsTime() && f == f.Wide():
		return true
	}
	var value [1]float64
	f.encoding.Decode(value[:], fill)
	return math.IsNaN(value[0])
}

// HasNaT reports whether xarray can show a missing time. In other calendars it
// cannot even open an array that has one.
func (f Form) HasNaT() bool { return f.Units.Calendar.Compatible(cf.Standard) }

// FitsNumPy reports whether a time lies within 1678 to 2261. For any other, be it only the
// epoch, xarray turns to cftime, which has no missing date.
func FitsNumPy(t cf.Time) bool {
	const limit = math.MaxInt64 / int64(time.Second)
	return -limit < t.Seconds && t.Seconds < limit
}

// IsVoid reports whether the values are packed by NaN, and so are all missing.
func (f Form) IsVoid() bool { return f.void }

// Within returns the form under which the values outside the valid range of attrs are missing.
func (f Form) Within(attrs ingestor.Attrs) Form {
	f.encoding = f.encoding.Within(attrs)
	return f
}

// MayRound reports whether the values are integers of more digits than the wide form has.
func (f Form) MayRound() bool {
	return (f.Type == ingestor.Int64 || f.Type == ingestor.Uint64) && !f.encoding.Packed() && !f.IsTime()
}

// Attrs returns a variable's attributes as they must be once its values, of the
// given type, are converted to this form.
func (f Form) Attrs(kind ingestor.DataType, source ingestor.Attrs) ingestor.Attrs {
	attrs := cf.Without(source, cf.EncodingNames)
	if !f.isNumber() {
		return attrs
	}
	from := cf.EncodingOf(kind, source)
	// A range in one file's packing or epoch would mask the values of another.
	if from.Packed() || from.Type != kind || f.IsTime() {
		attrs = cf.Without(attrs, cf.ValidRangeNames)
	}
	if !f.IsTime() {
		attrs["_FillValue"] = math.NaN()
		if attrs.Text("dtype") == "bool" { // xarray would turn a gap into true
			delete(attrs, "dtype")
		}
		if flags := FormOf(kind, source).FlagValues(source); flags != nil {
			attrs["flag_values"] = flags
		}
		return attrs
	}
	delete(attrs, "actual_range")
	attrs["units"] = f.Units.String()
	if named, err := cf.ParseCalendar(attrs.Text("calendar")); err != nil || named != f.Units.Calendar {
		attrs["calendar"] = string(f.Units.Calendar)
	}
	if f.HasNaT() {
		attrs["_FillValue"] = int64(math.MinInt64)
	}
	return attrs
}

// FlagValues returns the numbers that the attribute flag_values stands for.
func (f Form) FlagValues(attrs ingestor.Attrs) []float64 {
	flags, from := cf.Numbers(attrs, "flag_values"), f.encoding
	for i, flag := range flags {
		if flag < 0 && from.Type.IsUnsigned() {
			flag += math.Ldexp(1, 8*from.Type.Size())
		}
		flags[i] = from.Unpack(flag)
	}
	return flags
}

// Count is a time in a form whose values are plain counts.
func (f Form) Count(t cf.Time) (int64, error) {
	count, exact := f.Units.Encode(t)
	switch {
	case t == cf.Missing && !f.HasNaT():
		return 0, fmt.Errorf("a time is missing, which xarray cannot show in the %s calendar", f.Units.Calendar)
	case !exact:
		return 0, fmt.Errorf("the time %s cannot be counted in %s", f.Units.Calendar.Format(t), f.Units)
	}
	return count, nil
}

// Round drops what is below a microsecond, unless the source counts nanoseconds:
// elsewhere such digits are what floating point left behind.
func (f Form) Round(t cf.Time) cf.Time {
	if nanos := time.Duration(t.Nanos); f.Units.Step != time.Nanosecond {
		return t.Add(nanos.Round(time.Microsecond) - nanos)
	}
	return t
}
