// Package view shows a variable as an array of the cube wants it: in its order of
// dimensions and values, and in its encoding. It knows nothing of items or stores.
package view

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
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
}

// FormOf reads a form from CF attributes.
func FormOf(kind ingestor.DataType, attrs ingestor.Attrs) Form {
	form := Form{Type: kind, encoding: cf.EncodingOf(kind, attrs)}
	if math.IsNaN(form.encoding.Scale) || math.IsNaN(form.encoding.Offset) { // NaN would differ from itself
		form.encoding.Scale, form.encoding.Offset, form.void = 1, 0, true
	}
	if cf.IsTime(&ingestor.Variable{Type: kind, Attrs: attrs}) {
		if units, err := cf.UnitsOf(attrs); err == nil { // otherwise they are units like any other
			form.Units = units
		}
	}
	return form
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

// Float is the form that every number fits.
func Float() Form { return FormOf(ingestor.Float64, nil) }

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

// Wide is the form that holds these values, those of any other packing, and gaps.
func (f Form) Wide() Form {
	switch {
	case f.IsTime() && f.Units.Step == time.Nanosecond:
		return Clock(f.Units.Calendar, time.Nanosecond)
	case f.IsTime():
		return Clock(f.Units.Calendar, time.Microsecond)
	case f.isNumber():
		return Float()
	}
	return FormOf(f.Type, nil)
}

// Join returns a form that holds the values of both: f itself if they agree.
func (f Form) Join(other Form) (Form, error) {
	switch {
	case f == other:
		return f, nil
	case f.IsTime() && other.IsTime() && !f.Units.Calendar.Compatible(other.Units.Calendar):
		return f, fmt.Errorf("is in the %s calendar, but the cube's is in the %s calendar", other.Units.Calendar, f.Units.Calendar)
	case f.IsTime() && other.IsTime() && other.Units.Step == time.Nanosecond:
		return Clock(f.Units.Calendar, time.Nanosecond), nil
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
	case !f.isNumber() || f.IsTime() && f == f.Wide():
		return true
	case f.IsTime() && !f.hasNaT():
		return false
	}
	var value [1]float64
	f.encoding.Decode(value[:], fill)
	return math.IsNaN(value[0])
}

// hasNaT reports whether xarray can show a missing time. In other calendars it
// cannot even open an array that has one.
func (f Form) hasNaT() bool { return f.Units.Calendar.Compatible(cf.Standard) }

// NoDate is the element that stands for a missing time in a wide form without
// NaT, and nil in any other: the year 9999, which nobody takes for data.
func (f Form) NoDate() []byte {
	if !f.IsTime() || f.hasNaT() || f != f.Wide() {
		return nil
	}
	never, _ := f.Units.Calendar.Time(cf.Date{Year: 9999, Month: 1, Day: 1})
	count, exact := f.Units.Encode(never)
	if !exact {
		count = math.MaxInt64
	}
	return binary.LittleEndian.AppendUint64(nil, uint64(count))
}

// Attrs returns a variable's attributes as they must be once its values, of the
// given type, are converted to this form.
func (f Form) Attrs(kind ingestor.DataType, source ingestor.Attrs) ingestor.Attrs {
	attrs := ingestor.Attrs{}
	maps.Copy(attrs, source)
	if !f.isNumber() {
		return attrs
	}
	from := cf.EncodingOf(kind, source)
	for _, name := range []string{"scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned"} {
		delete(attrs, name)
	}
	// A range in one file's packing or epoch would mask the values of another.
	if from.Packed() || from.Type != kind || f.IsTime() {
		for _, name := range []string{"valid_range", "valid_min", "valid_max"} {
			delete(attrs, name)
		}
	}
	if !f.IsTime() {
		attrs["_FillValue"] = math.NaN()
		if attrs.Text("dtype") == "bool" { // xarray would turn a gap into true
			delete(attrs, "dtype")
		}
		if flags := cf.Numbers(source, "flag_values"); flags != nil {
			attrs["flag_values"] = unpackFlags(flags, from)
		}
		return attrs
	}
	delete(attrs, "actual_range")
	attrs["units"] = f.Units.String()
	if named, err := cf.ParseCalendar(attrs.Text("calendar")); err != nil || named != f.Units.Calendar {
		attrs["calendar"] = string(f.Units.Calendar)
	}
	if f.hasNaT() {
		attrs["_FillValue"] = int64(math.MinInt64)
	}
	return attrs
}

func unpackFlags(flags []float64, from cf.Encoding) []float64 {
	for i, flag := range flags {
		if flag < 0 && from.Type.IsUnsigned() {
			flag += math.Ldexp(1, 8*from.Type.Size())
		}
		flags[i] = float64(flag*from.Scale) + from.Offset
	}
	return flags
}

const convertBlock = 4096

// convert fills dst, in a wide form, with the values of raw.
func convert(dst []byte, to Form, raw []byte, from Form) error {
	if !to.isNumber() {
		copy(dst, raw)
		return nil
	}
	each := convertNumbers
	if to.IsTime() {
		each = convertTimes
	}
	for block := range slices.Chunk(raw, convertBlock*from.Type.Size()) {
		if err := each(dst, to, block, from); err != nil {
			return err
		}
		dst = dst[8*len(block)/from.Type.Size():]
	}
	return nil
}

func convertNumbers(dst []byte, _ Form, raw []byte, from Form) error {
	var block [convertBlock]float64
	values := block[:len(raw)/from.Type.Size()]
	from.encoding.Decode(values, raw)
	mayRound := from.Type.Size() == 8 && !from.Type.IsFloat() && !from.encoding.Packed()
	for i, value := range values {
		bits := math.Float64bits(value)
		if math.IsNaN(value) || from.void {
			bits = 0x7ff8 << 48 // the NaN that is Zarr's fill value
		} else if mayRound && !holdsExactly(value, binary.LittleEndian.Uint64(raw[8*i:])) {
			return fmt.Errorf("it must become float64, to hold gaps or another file's encoding, but %.0f has too many digits "+
				"for that; give it one _FillValue in all files, or leave it out with drop_variables", value)
		}
		binary.LittleEndian.PutUint64(dst[8*i:], bits)
	}
	return nil
}

func holdsExactly(value float64, integer uint64) bool {
	if value < 0 {
		return uint64(int64(value)) == integer
	}
	return value < 1<<64 && uint64(value) == integer
}

func convertTimes(dst []byte, to Form, raw []byte, from Form) error {
	times := make([]cf.Time, len(raw)/from.Type.Size())
	if err := from.Units.Decode(times, raw, from.encoding); err != nil {
		return err
	}
	noDate := to.NoDate()
	for i, t := range times {
		if t == cf.Missing && noDate != nil {
			copy(dst[8*i:], noDate)
			continue
		}
		count, exact := to.Units.Encode(from.Round(t))
		if !exact {
			return fmt.Errorf("the time %s cannot be counted in %s; declare it as the _FillValue, or leave the variable out with drop_variables",
				to.Units.Calendar.Format(t), to.Units)
		}
		binary.LittleEndian.PutUint64(dst[8*i:], uint64(count))
	}
	return nil
}

// Round drops what is below a microsecond, unless the source counts nanoseconds:
// elsewhere such digits are what floating point left behind.
func (f Form) Round(t cf.Time) cf.Time {
	if nanos := time.Duration(t.Nanos); f.Units.Step != time.Nanosecond {
		return t.Add(nanos.Round(time.Microsecond) - nanos)
	}
	return t
}
