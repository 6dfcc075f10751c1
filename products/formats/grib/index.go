package grib

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Line is what an index says of one field. What it does not say, or says in a way that we do not know, is zero.
type Line struct {
	// Offset is where the field's message starts.
	Offset int64
	// Codes are those of edition 2 that the field may have, and Parameters are all that it may be called.
	Codes      [][]int
	Parameters []*Parameter
	LevelKind  string
	Level      *float64
	Step       *time.Duration
	Member     *int

	reference time.Time
	// length is that of the message, if the index has it.
	length int64
}

// ParseIndex reads an index of NOAA's kind, as wgrib2 writes it, or of ECMWF's. The lines come in the file's order.
func ParseIndex(text []byte) (lines []Line, err error) {
	message := 0
	for row := range bytes.Lines(text) {
		var line Line
		row = bytes.TrimSpace(row)
		switch {
		case len(row) == 0:
			continue
		case row[0] == '{':
			line, err = parseECMWFLine(row)
		default:
			line, message, err = parseNOAALine(string(row), message)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d %w", len(lines)+1, err)
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return nil, errors.New("it is empty")
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Compare(a.Offset, b.Offset) })
	return lines, nil
}

var errNoLine = errors.New("is not that of an index")

var (
	instantStep = regexp.MustCompile(`^(\d+) hour fcst$`)
	ensemble    = regexp.MustCompile(`:ENS=\+?(\d+)(:|$)`)
)

// parseNOAALine reads 7:3400:d=2024010100:TMP:850 mb:6 hour fcst:ENS=+1, and returns its message's number too.
// The fields of one message have numbers such as 7.1 and 7.2.
func parseNOAALine(row string, previous int) (line Line, message int, _ error) {
	columns := strings.Split(row, ":")
	if len(columns) < 5 {
		return line, 0, errNoLine
	}
	number, _, _ := strings.Cut(columns[0], ".")
	message, numberErr := strconv.Atoi(number)
	offset, offsetErr := strconv.ParseInt(columns[1], 10, 64)
	if numberErr != nil || offsetErr != nil || offset < 0 {
		return line, 0, errNoLine
	}
	if message != previous && message != previous+1 {
		return line, 0, errors.New("skips a message")
	}
	line.Offset = offset
	reference, err := time.Parse("d=2006010215", columns[2])
	if err != nil { // edition 1 has two digits for the year, and other tables
		return line, message, nil
	}
	line.reference = reference
	where := line.setLevel(columns[4])
	line.setAbbreviation(columns[3], where)
	if len(columns) > 5 {
		if hours := instantStep.FindStringSubmatch(columns[5]); hours != nil {
			line.setStep(hours[1])
		}
	}
	if member := ensemble.FindStringSubmatch(row); member != nil {
		line.setMember(member[1])
	}
	return line, message, nil
}

// parseECMWFLine reads a JSON object with the keys of ECMWF's archive.
func parseECMWFLine(row []byte) (line Line, _ error) {
	var keys map[string]any
	decoder := json.NewDecoder(bytes.NewReader(row))
	decoder.UseNumber()
	if decoder.Decode(&keys) != nil {
		return line, errNoLine
	}
	text := func(key string) string { return fmt.Sprint(keys[key]) }
	offset, offsetErr := strconv.ParseInt(text("_offset"), 10, 64)
	length, lengthErr := strconv.ParseInt(text("_length"), 10, 64)
	if offsetErr != nil || lengthErr != nil || offset < 0 || length <= 0 {
		return line, errNoLine
	}
	line.Offset, line.length = offset, length
	line.reference, _ = time.Parse("20060102 1504", text("date")+" "+text("time"))
	var where surface
	if text("levtype") == "pl" {
		where = line.setLevel(text("levelist") + " mb")
	}
	line.Parameters = candidates().parametersOf(candidates().codesByShortName[text("param")], where)
	line.setStep(text("step"))
	line.setMember(text("number"))
	return line, nil
}

func (l *Line) setStep(hours string) {
	if count, err := strconv.ParseUint(hours, 10, 16); err == nil {
		l.Step = new(time.Duration(count) * time.Hour)
	}
}

func (l *Line) setMember(text string) {
	// A control forecast may be listed as member 0, and yet belong to no ensemble.
	if number, err := strconv.Atoi(text); err == nil && number > 0 {
		l.Member = &number
	}
}

// surfaceTypes are those of code table 4.5, by wgrib2's words for them.
var surfaceTypes = map[string]int{
	"surface": 1, "max wind": 6, "tropopause": 7, "top of atmosphere": 8, "mb": 100, "mean sea level": 101,
	"m above mean sea level": 102, "m above ground": 103, "sigma level": 104, "hybrid level": 105,
}

func (l *Line) setLevel(words string) surface {
	const noSecondSurface, isobaric = 255, 100
	number, unit, _ := strings.Cut(words, " ")
	value, err := strconv.ParseFloat(number, 64)
	if err != nil {
		unit = words
	}
	where := surface{kind: surfaceTypes[unit]}
	if where.kind == 0 {
		return where
	}
	l.LevelKind = levelName(0, where.kind, noSecondSurface)
	// An index rounds any other value.
	if err == nil && value == math.Trunc(value) && value > 0 && value < 1e5 {
		l.Level = &value
	}
	if where.kind != isobaric { // the tables have pressures in other units
		where.value = l.Level
	}
	return where
}

// describes reports whether a field is as the line says.
func (l Line) describes(f *Field) bool {
	hasName := func(p *Parameter) bool { return p.ShortName == f.Parameter.ShortName }
	isUnnamed := f.Parameter.Name == numberedName(f.Code)
	switch {
	case !l.reference.IsZero() && !l.reference.Equal(f.Reference.Truncate(time.Hour)):
	case l.Parameters != nil && !isUnnamed && !slices.ContainsFunc(l.Parameters, hasName):
	case l.LevelKind != "" && l.LevelKind != f.StatedLevel.Kind.Name:
	case l.Level != nil && *l.Level != f.StatedLevel.First:
	case l.Step != nil && *l.Step != f.Step:
	case l.Member != nil && *l.Member != f.Member:
	default:
		return true
	}
	return false
}
