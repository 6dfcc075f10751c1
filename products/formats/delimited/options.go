package delimited

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // containers and Windows have no zone files

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

// Options override what is detected. The zero value detects everything.
type Options struct {
	Delimiter        string            `option:"delimiter" shapes:"hint" help:"What separates fields: one character, tab, space (any run of blanks), spaces (two or more) or none. Detected if unset."`
	Decimal          string            `option:"decimal" shapes:"reading" help:"The decimal mark: point or comma. Detected if unset."`
	HeaderRow        *int              `option:"header_row" shapes:"hint" help:"The line that names the columns, counted from 1, or 0 if there is none. Detected if unset."`
	SkipRows         int               `option:"skip_rows" shapes:"hint" help:"How many lines at the top of each file are notes. Detected if unset."`
	UnitsRow         *bool             `option:"units_row" shapes:"hint" help:"Whether the row below the header holds units. Detected if unset."`
	TotalsRow        string            `option:"totals_row" shapes:"hint" choices:"keep|skip" help:"What becomes of a last row labelled Total. It stops the run if unset."`
	HashRows         string            `option:"hash_rows" shapes:"hint" choices:"keep|skip" help:"What becomes of rows of data that begin with #. If unset, those like #ff0000 are kept, those with a number or time after the # are skipped, and those in doubt stop the run."`
	ShortRows        string            `option:"short_rows" shapes:"hint" choices:"fill" help:"With fill, a row of too few fields ends in missing values. It stops the run if unset."`
	CutRow           string            `option:"cut_row" shapes:"hint" choices:"keep" help:"With keep, a last row with no line end is stored even if its last value looks cut. Its file is held if unset."`
	Encoding         string            `option:"encoding" default:"utf-8" help:"The character encoding of files with no byte-order mark, such as windows-1252."`
	NullValues       NullValues        `option:"null_values" shapes:"reading" help:"More values that mean missing: a list for every column, such as -999, or for one column, such as wind=99,999."`
	ColumnTypes      map[string]string `option:"column_types" shapes:"reading" help:"Types by column name: text, int, float, bool, date or timestamp."`
	DateFormat       string            `option:"date_format" shapes:"reading" help:"How dates are written: dmy, mdy, or a pattern such as %d/%m/%y %H:%M."`
	Timezone         string            `option:"timezone" shapes:"values" help:"The zone of times that name none, such as UTC, +01:00 or Europe/Paris. They are stored without a zone if unset."`
	RepeatedHour     string            `option:"repeated_hour" choices:"first|second" help:"Which pass of the hour that daylight saving repeats is meant, where the order of the rows does not tell. It stops the run if unset."`
	Columns          []string          `option:"columns" shapes:"reading" help:"The columns to keep, in this order. All if unset."`
	TimestampColumns []string          `option:"timestamp_columns" shapes:"reading" help:"Columns that are joined into one named timestamp: a date, or year, month and day, or year and day of the year; then a time of day, or hour, minute and second."`
}

// Validate checks the options without reading a file.
func (o Options) Validate() error {
	_, err := o.settle()
	return err
}

// settings are the options, parsed.
type settings struct {
	dialects   []dialect
	mark       byte
	nullValues map[string][]nullValue
	encoding   encoding.Encoding
	types      map[string]kind
	layouts    []string
	order      string
	zone       *time.Location
}

var (
	namedDialects = map[string]dialect{
		"tab": {delimiter: '\t'}, `\t`: {delimiter: '\t'}, "comma": commas, "semicolon": {delimiter: ';'},
		"pipe": {delimiter: '|'}, "space": {gap: 1}, " ": {gap: 1}, "whitespace": {gap: 1}, "spaces": {gap: 2},
		"none": oneColumn,
	}
	namedMarks  = map[string]byte{".": '.', "point": '.', "dot": '.', ",": ',', "comma": ','}
	namedOrders = map[string]string{"dmy": dayFirst, "mdy": monthFirst}
	namedKinds  = map[string]kind{
		"text": kindText, "string": kindText, "str": kindText, "int": kindInt, "int64": kindInt, "integer": kindInt,
		"float": kindFloat, "float64": kindFloat, "double": kindFloat, "bool": kindBool, "boolean": kindBool,
		"date": kindDate, "timestamp": kindTime, "datetime": kindTime,
	}
)

func (o Options) settle() (*settings, error) {
	s := &settings{types: map[string]kind{}, nullValues: map[string][]nullValue{}}
	var faults []error
	check := func(ok bool, format string, values ...any) {
		if !ok {
			faults = append(faults, fmt.Errorf(format, values...))
		}
	}
	if named, known := namedDialects[strings.ToLower(o.Delimiter)]; known {
		s.dialects = []dialect{named}
	} else if o.Delimiter != "" {
		s.dialects = []dialect{{delimiter: o.Delimiter[0]}}
		check(len(o.Delimiter) == 1 && !strings.ContainsAny(o.Delimiter, "\"\r\n"),
			"delimiter=%s: want one ASCII character, tab, space, spaces or none", o.Delimiter)
	}
	s.mark = namedMarks[strings.ToLower(o.Decimal)]
	check(s.mark != 0 || o.Decimal == "", "decimal=%s: want point or comma", o.Decimal)
	if s.encoding, _ = htmlindex.Get(cmp.Or(o.Encoding, "utf-8")); s.encoding == unicode.UTF8 {
		s.encoding = encoding.Nop
	}
	check(s.encoding != nil, "encoding=%s: want a name such as utf-8, windows-1252, utf-16le or shift_jis", o.Encoding)
	for column, name := range o.ColumnTypes {
		s.types[column] = namedKinds[strings.ToLower(name)]
		check(s.types[column] != kindNull,
			"column_types: '%s' is not a type; want text, int, float, bool, date or timestamp", name)
	}
	for _, entry := range o.NullValues {
		check(s.addNullEntry(entry), "null_values=%s: want values such as -999,M or wind=99,999", entry)
	}
	s.order = namedOrders[strings.ToLower(o.DateFormat)]
	if s.order == "" && o.DateFormat != "" {
		var ok bool
		s.layouts, s.order, ok = layoutsOfPattern(o.DateFormat)
		check(ok, "date_format=%s: want dmy, mdy, or one pattern with a year, such as %%d/%%m/%%Y", o.DateFormat)
	}
	if o.Timezone != "" {
		s.zone = parseZone(o.Timezone)
		check(s.zone != nil, "timezone=%s: want UTC, an offset or a name such as Europe/Paris", o.Timezone)
	}
	check(o.RepeatedHour == "" || o.Timezone != "", "--repeated-hour needs --timezone")
	check(o.SkipRows >= 0, "skip_rows=%d: want a number of lines", o.SkipRows)
	if row := o.HeaderRow; row != nil {
		check(*row == 0 || *row > o.SkipRows,
			"header_row=%d: want a line counted from 1 that --skip-rows leaves, or 0 for no header", *row)
		check(*row != 0 || o.UnitsRow == nil || !*o.UnitsRow, "--units-row needs a header, but --header-row is 0")
	}
	parts := len(o.TimestampColumns)
	check(parts != 1 && parts <= 6, "timestamp_columns: want two to six columns, such as a date and a time of day")
	different := slices.Compact(slices.Sorted(slices.Values(o.Columns)))
	check(len(different) == len(o.Columns), "columns: a column is named twice")
	return s, errors.Join(faults...)
}

// parseZone returns nil for an unknown zone.
func parseZone(name string) *time.Location {
	for _, layout := range []string{"Z07:00", "-0700", "-07"} {
		if at, err := time.Parse(layout, strings.TrimPrefix(strings.ToUpper(name), "UTC")); err == nil {
			_, offset := at.Zone()
			return time.FixedZone("", offset)
		}
	}
	if zone, _ := time.LoadLocation(strings.Replace(name, "utc", "UTC", 1)); zone != time.Local {
		return zone
	}
	return nil
}
