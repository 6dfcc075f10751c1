package delimited

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // containers and Windows have no zone files

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Options override what is detected. The zero value detects everything.
type Options struct {
	Delimiter        string            `option:"delimiter" help:"What separates fields: one character, tab, space (any run of blanks), spaces (two or more) or none. Detected if unset."`
	Decimal          string            `option:"decimal" help:"The decimal mark: point or comma. Detected if unset."`
	HeaderRow        *int              `option:"header_row" help:"The line that names the columns, counted from 1, or 0 if there is none. Detected if unset."`
	UnitsRow         *bool             `option:"units_row" help:"Whether the row below the header holds units. Detected if unset."`
	TotalsRow        string            `option:"totals_row" choices:"keep|skip" help:"What becomes of a last row labelled Total. It stops the run if unset."`
	HashRows         string            `option:"hash_rows" choices:"keep|skip" help:"What becomes of rows of data that begin with #. If unset, those like #ff0000 are kept, those with a number or time after the # are skipped, and those in doubt stop the run."`
	ShortRows        string            `option:"short_rows" choices:"fill" help:"With fill, a row of too few fields ends in missing values. It stops the run if unset."`
	Encoding         string            `option:"encoding" default:"utf-8" help:"The character encoding of files with no byte-order mark, such as windows-1252."`
	NullValues       []string          `option:"null_values" help:"More values that mean missing, in every column, such as -999."`
	ColumnTypes      map[string]string `option:"column_types" help:"Types by column name: text, int, float, bool, date or timestamp."`
	DateFormat       string            `option:"date_format" help:"How dates are written: dmy, mdy, or a pattern such as %d/%m/%y %H:%M."`
	Timezone         string            `option:"timezone" help:"The zone of times that name none, such as UTC, +01:00 or Europe/Paris. They are stored without a zone if unset."`
	Columns          []string          `option:"columns" help:"The columns to keep, in this order. All if unset."`
	TimestampColumns []string          `option:"timestamp_columns" help:"Columns that are joined into one named timestamp: a date and a time of day, or year, month, day and optionally hour, minute and second."`
}

// Validate checks the options without reading a file.
func (o Options) Validate() error {
	_, err := o.settle()
	return err
}

// settings are the options, parsed.
type settings struct {
	Options
	dialects []dialect
	mark     byte
	// decoder is nil for UTF-8.
	decoder func() transform.Transformer
	types   map[string]kind
	layouts []string
	order   dayOrder
	zone    *time.Location
}

func (o Options) settle() (*settings, error) {
	s := &settings{Options: o}
	return s, errors.Join(s.settleDialect(), s.settleMark(), s.settleEncoding(), s.settleTypes(),
		s.settleDateFormat(), s.settleZone(), s.checkCounts())
}

var namedDialects = map[string]dialect{
	"tab": {delimiter: '\t'}, `\t`: {delimiter: '\t'}, "comma": {delimiter: ','}, "semicolon": {delimiter: ';'},
	"pipe": {delimiter: '|'}, "space": {gap: 1}, " ": {gap: 1}, "whitespace": {gap: 1}, "spaces": {gap: 2}, "none": oneColumn,
}

func (s *settings) settleDialect() error {
	named, known := namedDialects[strings.ToLower(s.Delimiter)]
	switch {
	case s.Delimiter == "":
	case known:
		s.dialects = []dialect{named}
	case len(s.Delimiter) == 1 && !strings.ContainsAny(s.Delimiter, "\"\r\n"):
		s.dialects = []dialect{{delimiter: s.Delimiter[0]}}
	default:
		return fmt.Errorf("delimiter=%s: want one ASCII character, tab, space, spaces or none", s.Delimiter)
	}
	return nil
}

func (s *settings) settleMark() error {
	switch strings.ToLower(s.Decimal) {
	case "":
	case ".", "point", "dot":
		s.mark = '.'
	case ",", "comma":
		s.mark = ','
	default:
		return fmt.Errorf("decimal=%s: want point or comma", s.Decimal)
	}
	return nil
}

func (s *settings) settleEncoding() error {
	if s.Encoding == "" {
		return nil
	}
	encoding, err := htmlindex.Get(s.Encoding)
	if err != nil {
		return fmt.Errorf("encoding=%s: want a name such as utf-8, latin1, windows-1252, utf-16le or shift_jis", s.Encoding)
	}
	if encoding != unicode.UTF8 {
		s.decoder = func() transform.Transformer { return encoding.NewDecoder() }
	}
	return nil
}

var namedKinds = map[string]kind{
	"text": kindText, "string": kindText, "str": kindText, "int": kindInt, "int64": kindInt, "integer": kindInt,
	"float": kindFloat, "float64": kindFloat, "double": kindFloat, "bool": kindBool, "boolean": kindBool,
	"date": kindDate, "timestamp": kindTime, "datetime": kindTime,
}

func (s *settings) settleTypes() error {
	s.types = map[string]kind{}
	for column, name := range s.ColumnTypes {
		wanted, known := namedKinds[strings.ToLower(name)]
		if !known {
			return fmt.Errorf("column_types: '%s' is not a type; want text, int, float, bool, date or timestamp", name)
		}
		s.types[column] = wanted
	}
	return nil
}

func (s *settings) settleDateFormat() (err error) {
	switch strings.ToLower(s.DateFormat) {
	case "":
	case "dmy":
		s.order = dayFirst
	case "mdy":
		s.order = monthFirst
	default:
		s.layouts, s.order, err = layoutsOfPattern(s.DateFormat)
	}
	return err
}

func (s *settings) settleZone() (err error) {
	if s.Timezone == "" {
		return nil
	}
	for _, layout := range []string{"Z07:00", "-0700", "-07"} {
		if at, err := time.Parse(layout, strings.TrimPrefix(strings.ToUpper(s.Timezone), "UTC")); err == nil {
			_, offset := at.Zone()
			s.zone = time.FixedZone("", offset)
			return nil
		}
	}
	if strings.EqualFold(s.Timezone, "utc") {
		s.zone = time.UTC
	} else if s.zone, err = time.LoadLocation(s.Timezone); err != nil || s.zone == time.Local {
		return fmt.Errorf("timezone=%s: want UTC, an offset such as +01:00 or a name such as Europe/Paris", s.Timezone)
	}
	return nil
}

func (s *settings) checkCounts() error {
	if s.HeaderRow != nil && *s.HeaderRow < 0 {
		return fmt.Errorf("header_row=%d: want a line counted from 1, or 0 for no header", *s.HeaderRow)
	}
	if n := len(s.TimestampColumns); n == 1 || n > 6 {
		return errors.New("timestamp_columns: want a date and a time column, or three to six from year to second")
	}
	if sorted := slices.Sorted(slices.Values(s.Columns)); len(slices.Compact(sorted)) < len(s.Columns) {
		return errors.New("columns: a column is named twice")
	}
	return nil
}
