package cf

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
)

// Day is the longest step that has one length in every calendar.
const Day = 24 * time.Hour

// Units say how numbers count time: Steps since an Epoch.
type Units struct {
	Step     time.Duration
	Epoch    Time
	Calendar Calendar
	// months replaces Step where the step is calendar months, which differ in length.
	months int
}

// steps lists each step's spellings in the singular, the preferred one first.
var steps = []struct {
	length time.Duration
	names  string
}{
	{time.Second, "second sec s"}, {Day, "day d"}, {time.Hour, "hour hr h"}, {time.Minute, "minute min"},
	{time.Millisecond, "millisecond millisec milli msec ms"},
	{time.Microsecond, "microsecond microsec micro usec us µs μs"},
	{time.Nanosecond, "nanosecond nanosec nano nsec ns"}, {7 * Day, "week"}, {365 * Day, "common_year"},
}

// ParseStep reads a unit of duration such as "hours" or "s".
func ParseStep(unit string) (time.Duration, bool) {
	unit = strings.ToLower(strings.Trim(unit, padding))
	for _, step := range steps {
		for name := range strings.SplitSeq(step.names, " ") {
			if unit == name || len(name) > 1 && strings.TrimSuffix(unit, "s") == name {
				return step.length, true
			}
		}
	}
	return 0, false
}

func splitUnits(units string) (step, epoch string, ok bool) {
	step, rest, _ := strings.Cut(strings.Trim(units, padding), " ")
	s := scanner{rest: rest}
	s.spaces()
	if s.word("since ") {
		return step, s.rest, true
	}
	// UDUNITS has other words, which also shift a length or a temperature.
	if ok = s.word("after ") || s.word("from ") || s.word("ref ") || s.word("@"); ok {
		_, ok = ParseStep(step)
		s.spaces()
		ok = ok && s.digits() > 0
	}
	return step, s.rest, ok
}

// IsTime reports whether a variable holds numbers with units of the form "STEP since EPOCH".
func IsTime(v *ingestor.Variable) bool {
	_, _, ok := splitUnits(v.Attrs.Text("units"))
	return ok && isReal(v.Type)
}

// UnitsOf reads the units and calendar attributes.
func UnitsOf(attrs ingestor.Attrs) (Units, error) {
	if attrs["month_lengths"] != nil {
		return Units{}, errors.New("a calendar that month_lengths defines is not supported")
	}
	return ParseUnits(attrs.Text("units"), attrs.Text("calendar"))
}

// ParseUnits reads units such as "days since 1850-1-1" in a calendar of any spelling.
func ParseUnits(units, calendar string) (u Units, err error) {
	step, epoch, ok := splitUnits(units)
	if !ok {
		return u, fmt.Errorf("units %q are not a time's, such as \"days since 2000-01-01\"", units)
	}
	if u.Calendar, err = ParseCalendar(calendar); err != nil {
		return u, err
	}
	if u.Epoch, err = u.Calendar.Parse(epoch); err != nil {
		return u, fmt.Errorf("units %q: %w", units, err)
	}
	// Writers that count from the year 0 mean different days by it, and CF 4.4.1 forbids it here.
	written := scanner{rest: strings.Trim(epoch, padding)}
	if written.date().Year == 0 && u.Calendar.lacksYearZero() {
		return u, fmt.Errorf("units %q: the %s calendar has no year 0; name the calendar that is meant, "+
			"such as proleptic_gregorian or noleap, with --transform attributes", units, u.Calendar)
	}
	if u.Step, ok = ParseStep(step); ok {
		return u, nil
	}
	switch strings.TrimSuffix(strings.ToLower(step), "s") {
	case "month":
		u.months = 1
	case "year", "yr":
		u.months = 12
	default:
		return u, fmt.Errorf("units %q: %q is not a unit of time", units, step)
	}
	if u.Calendar == Day360 || u.months == 12 && (u.Calendar == NoLeap || u.Calendar == AllLeap) {
		u.Step, u.months = time.Duration(u.Calendar.monthStart(1, 1+u.months))*Day, 0
	}
	return u, nil
}

// String spells the units attribute.
func (u Units) String() string {
	name := "month"
	if u.months == 12 || u.Step >= 360*Day {
		name = "year"
	}
	for _, step := range steps {
		if step.length == u.Step {
			name, _, _ = strings.Cut(step.names, " ")
		}
	}
	return name + "s since " + strings.Replace(u.Calendar.Format(u.Epoch), "T", " ", 1)
}

var errRange = errors.New("it is beyond two billion years")

// FromInt returns the time n steps after the epoch.
func (u Units) FromInt(n int64) (Time, error) {
	length := u.Step.Seconds() + float64(u.months)*31*secondsPerDay
	switch {
	case math.Abs(float64(n)*length+float64(u.Epoch.Seconds)) > maxYear*360*secondsPerDay:
		return Time{}, errRange
	case u.months != 0:
		return u.addMonths(n * int64(u.months))
	case u.Step >= time.Second:
		return Time{u.Epoch.Seconds + n*int64(u.Step/time.Second), u.Epoch.Nanos}, nil
	}
	seconds, rest := floorDiv(n, int64(time.Second/u.Step))
	return Time{u.Epoch.Seconds + seconds, u.Epoch.Nanos}.Add(time.Duration(rest) * u.Step), nil
}

func (u Units) addMonths(n int64) (Time, error) {
	d := u.Calendar.Date(u.Epoch)
	years, month := floorDiv(int64(d.Month-1)+n, 12)
	d.Year, d.Month = d.Year+int(years), int(month)+1
	t, exists := u.Calendar.Time(d)
	if !exists {
		return t, fmt.Errorf("month %d of %d has no day %d", d.Month, d.Year, d.Day)
	}
	return t, nil
}

// FromFloat returns the roundest time that a float of that type would store as
// value. NaN is Missing.
func (u Units) FromFloat(value float64, stored ingestor.DataType) (Time, error) {
	whole, fraction := math.Modf(value)
	switch {
	case math.IsNaN(value):
		return Missing, nil
	case math.Abs(whole) >= 1<<63:
		return Time{}, errRange
	case fraction != 0 && u.months != 0:
		return Time{}, errors.New("a fraction of a month or year has no exact length in this calendar; " +
			"take the time from elsewhere with --time-from, or rewrite the times in days")
	}
	t, err := u.FromInt(int64(whole))
	if err != nil || fraction == 0 {
		return t, err
	}
	step, size := float64(u.Step), math.Abs(value)
	t = t.Add(time.Duration(math.Round(fraction * step)))

	gap := (math.Nextafter(size, math.Inf(1)) - size) * step
	// Writers compute with other epochs, or print eight decimals, before they store a float64.
	const eighthDecimal = 6e-9
	nearSecond := min(max(2*gap, eighthDecimal*step), maxRounding)
	near := min(gap/2, maxRounding)
	if stored == ingestor.Float32 {
		near = float64(math.Nextafter32(float32(size), math.MaxFloat32)-float32(size)) * step / 2
	}
	for _, quantum := range quanta {
		tolerance := near
		if quantum == time.Second {
			tolerance = max(near, nearSecond)
		}
		if shift := t.toNearest(quantum); float64(shift.Abs()) <= tolerance {
			return t.Add(shift), nil
		}
	}
	return t, nil
}

// maxRounding keeps a float64 time within a millisecond of its exact value.
const maxRounding = float64(900 * time.Microsecond)

// quanta are the round lengths of time, the roundest first.
var quanta = []time.Duration{
	Day, time.Hour, 30 * time.Minute, 10 * time.Minute, time.Minute, time.Second,
	1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10,
}

// toNearest is the way to the nearest multiple of a quantum that divides a day.
func (t Time) toNearest(quantum time.Duration) time.Duration {
	_, seconds := floorDiv(t.Seconds, secondsPerDay)
	clock := time.Duration(seconds)*time.Second + time.Duration(t.Nanos)
	return clock.Round(quantum) - clock
}

// Encode counts the steps from the epoch to t, and reports false unless that is
// a whole number that fits. Missing is the least int64, as in NumPy.
func (u Units) Encode(t Time) (int64, bool) {
	if t == Missing {
		return math.MinInt64, true
	}
	if u.Step <= 0 {
		return 0, false
	}
	from, to, sign := u.Epoch, t, int64(1)
	if t.Compare(u.Epoch) < 0 {
		from, to, sign = to, from, -1
	}
	span := Time{to.Seconds - from.Seconds, to.Nanos}.Add(-time.Duration(from.Nanos))
	high, low := bits.Mul64(uint64(span.Seconds), nanosPerSecond)
	low, carry := bits.Add64(low, uint64(span.Nanos), 0)
	if high+carry >= uint64(u.Step) {
		return 0, false
	}
	count, rest := bits.Div64(high+carry, low, uint64(u.Step))
	return sign * int64(count), rest == 0 && count <= math.MaxInt64
}

// Decode fills dst with the times that raw little-endian values stand for.
func (u Units) Decode(dst []Time, raw []byte, encoding Encoding) error {
	size := encoding.Type.Size()
	exact := !encoding.Type.IsFloat() && !encoding.Packed()
	var value [1]float64
	for i := range dst {
		element := raw[i*size : (i+1)*size]
		encoding.Decode(value[:], element)
		var err error
		switch n := encoding.integer(element); {
		case exact && n == math.MinInt64 && encoding.Type == ingestor.Int64:
			dst[i] = Missing
		case exact && math.Abs(value[0]) < 1<<63:
			dst[i], err = u.FromInt(n)
		case value[0] == DefaultFloatFill:
			dst[i] = Missing
		case encoding.Packed():
			dst[i], err = u.FromFloat(value[0], ingestor.Float64)
		default:
			dst[i], err = u.FromFloat(value[0], encoding.Type)
		}
		if err != nil {
			return fmt.Errorf("%v %s is not a time: %w", value[0], u, err)
		}
	}
	return nil
}

// ReadTimes decodes a whole variable. A bounds variable is given its coordinate's units.
func (u Units) ReadTimes(v *ingestor.Variable) ([]Time, error) {
	raw, err := ReadRaw(v)
	if err != nil {
		return nil, err
	}
	times := make([]Time, len(raw)/v.Type.Size())
	if err := u.Decode(times, raw, EncodingOf(v.Type, v.Attrs)); err != nil {
		return nil, fmt.Errorf("%s: %w", v.Name, err)
	}
	return times, nil
}
