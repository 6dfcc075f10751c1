package grib

import (
	"fmt"
	"regexp"
	"time"
)

// Field is one two-dimensional field of a message.
type Field struct {
	// Offset is where its message starts in the file.
	Offset          int64
	Edition, Centre int
	// Code is the discipline, category and number, or in edition 1 the table and number.
	Code      []int
	Parameter *Parameter
	// Template is the product definition template of edition 2.
	Template  int
	Reference time.Time
	// Step leads from Reference to the time at which the field is valid.
	Step time.Duration
	// StepType is "instant" or a statistic such as "accum", which is taken over Period.
	StepType string
	Period   time.Duration
	// Level is where the field lies. StatedLevel is what its message says, which in
	// ECMWF's edition 1 is the surface for the wind at 10 m and the like.
	Level, StatedLevel Level
	// Member is the number within an ensemble, where InEnsemble is set.
	Member     int
	InEnsemble bool
	// Variant tells apart fields that agree in all else, such as percentiles or aerosols.
	Variant string
	// Vertical holds the coefficients of hybrid levels.
	Vertical []float64
	Grid     *Grid
	// Unsupported says why the field cannot be read.
	Unsupported error

	question question
	// inEdition2 is the question from which Level comes, if not from the message.
	inEdition2   *question
	former       former
	packing      packing
	bitmap, data span
}

// Level is a surface, or a layer between two.
type Level struct {
	Kind LevelKind
	// Second equals First unless the level is a layer.
	First, Second float64
}

// LevelKind is a type of level, named as ecCodes does.
type LevelKind struct {
	Name, Units string
	Layer       bool
}

// maxStep is within what a Duration holds.
const maxStep = 290 * 365 * 24 * time.Hour

// date reads the seven octets of a time in edition 2.
func (s section) date(at int) (time.Time, error) {
	return date(s.uint(at, 2), s.uint(at+2, 1), s.uint(at+3, 1), s.uint(at+4, 1), s.uint(at+5, 1), s.uint(at+6, 1))
}

func date(year, month, day, hour, minute, second int) (time.Time, error) {
	t := time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC)
	if month < 1 || month > 12 || hour > 24 || minute > 59 || second > 60 || hour < 24 && t.Day() != day {
		return t, fmt.Errorf("its reference time %04d-%02d-%02d %02d:%02d is not a date",
			year, month, day, hour, minute)
	}
	return t, nil
}

// advance adds a count of the units of code table 4.4, or of table 4 in edition 1, to a step.
func (f *Field) advance(step time.Duration, count, unit int) time.Duration {
	var seconds, months int64
	switch {
	case count == 0:
		return step
	case unit <= 2:
		seconds = [...]int64{60, 3600, 86400}[unit]
	case unit <= 7:
		months = [...]int64{1, 12, 120, 360, 1200}[unit-3]
	case unit >= 10 && unit <= 12:
		seconds = 3 * 3600 << (unit - 10)
	case f.Edition == 1 && (unit == 13 || unit == 14):
		seconds = 900 << (unit - 13)
	case unit == 13 || unit == 254:
		seconds = 1
	default:
		f.refuse("the time unit %d", unit)
	}
	end := f.Reference.Add(step).AddDate(0, int(months)*count, 0).Unix() + seconds*int64(count)
	total := end - f.Reference.Unix()
	if max(total, -total) > int64(maxStep/time.Second) {
		f.refuse("a step of more than 290 years")
		return 0
	}
	return time.Duration(total) * time.Second
}

func (f *Field) refuse(format string, args ...any) {
	if f.Unsupported == nil {
		f.Unsupported = fmt.Errorf(format+" is not supported", args...)
	}
}

// vectorWords mark the long name of a vector's component or direction.
var vectorWords = regexp.MustCompile(`(?i)component|\b[uvxy]\b|(east|north)ward|zonal|meridional|direction|^Parameter `)

// MayBeVector reports whether the values may depend on which way the axes point.
// That is assumed of a parameter that no table names.
func (p *Parameter) MayBeVector() bool { return vectorWords.MatchString(p.LongName) }
