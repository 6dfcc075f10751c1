package delimited

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
)

// column is what all blocks share of one column.
type column struct {
	file *file
	// index is the column's place in a row, or -1 for the joined timestamp.
	index       int
	name, units string
	unnamed     bool
	forced      kind
	zone        *time.Location
	// layouts are tried first for a time; compactDates lets them claim digits alone.
	layouts      []string
	compactDates bool
	order        func() (dayOrder, error)
	nullValues   []string
	noted        atomic.Bool
}

var timeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)dat|time|day|zeit|fecha|ymd`) })

// planColumns applies the options to the header.
func (f *file) planColumns() error {
	s := f.settings
	f.isName = sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, name := range f.names {
			names[name] = name != ""
		}
		return names
	})
	for i, name := range f.uniqueNames() {
		c := &column{file: f, index: i, name: name, zone: s.zone, layouts: s.layouts, nullValues: s.NullValues}
		if i < len(f.fillValues) && f.fillValues[i] != "" {
			c.nullValues = append(slices.Clip(c.nullValues), f.fillValues[i])
		}
		c.unnamed = f.names != nil && (i >= len(f.names) || f.names[i] == "")
		if i < len(f.units) && !isMissing(f.units[i]) && strings.Trim(f.units[i], "-=+:") != "" {
			c.units = trimBrackets(f.units[i])
		}
		if heading := strings.TrimSpace(c.name + " " + c.units); !f.isText([]byte(heading)) || strings.ContainsRune(heading, 0) {
			return fmt.Errorf("the heading %q %w", shorten(heading), errNotText)
		}
		if c.units == "UTC" {
			c.zone = time.UTC
		}
		c.compactDates = s.layouts != nil && timeName().MatchString(name)
		c.order = sync.OnceValues(c.findOrder)
		if s.order != orderUnknown {
			c.order = func() (dayOrder, error) { return s.order, nil }
		}
		f.columns = append(f.columns, c)
	}
	for name, forced := range s.types {
		if c, err := findColumn(f.columns, "column_types", name); err == nil {
			c.force(forced)
		} else {
			f.notice(err.Error()) // one file of a series may lack it
		}
	}
	if err := f.planTimestamp(); err != nil {
		return err
	}
	return f.keepColumns()
}

func trimBrackets(units string) string {
	if n := len(units); n > 2 && (units[0] == '[' || units[0] == '(') && strings.IndexAny(units, "])") == n-1 {
		return units[1 : n-1]
	}
	return units
}

func (c *column) force(forced kind) {
	if c.forced = forced; forced.isTime() {
		c.layouts = slices.Concat(c.layouts, []string{"20060102", "2006010215", "200601021504", "20060102150405"})
	}
	c.compactDates = forced.isTime()
}

// written returns the columns that are read from the text.
func (f *file) written() []*column {
	return slices.DeleteFunc(slices.Concat(f.columns, f.timeParts), func(c *column) bool { return c.index < 0 })
}

// findColumn prefers the exact name, and otherwise ignores case.
func findColumn(columns []*column, option, name string) (*column, error) {
	var names []string
	for _, c := range columns {
		names = append(names, c.name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	}
	if i < 0 {
		return nil, fmt.Errorf("%s: the file has no column '%s'%s", option, name, ingestor.DidYouMean(name, names))
	}
	return columns[i], nil
}

func (f *file) planTimestamp() error {
	names := f.settings.TimestampColumns
	if len(names) == 0 {
		return nil
	}
	kinds := []kind{kindInt, kindInt, kindInt, kindInt, kindInt, kindFloat}
	if len(names) == 2 {
		kinds = []kind{kindDate, kindText}
	}
	for i, name := range names {
		c, err := findColumn(f.columns, "timestamp_columns", name)
		if err != nil {
			return err
		}
		if slices.Contains(f.timeParts, c) {
			return fmt.Errorf("timestamp_columns: '%s' is named twice", name)
		}
		c.force(kinds[i])
		f.timeParts = append(f.timeParts, c)
	}
	joined := &column{file: f, index: -1, name: timestampColumn, forced: kindTime}
	f.columns = slices.Insert(f.columns, f.timeParts[0].index, joined)
	f.columns = slices.DeleteFunc(f.columns, func(c *column) bool { return slices.Contains(f.timeParts, c) })
	if count(f.columns, func(c *column) bool { return strings.EqualFold(c.name, timestampColumn) }) > 1 {
		return fmt.Errorf("timestamp_columns: the file already has a column '%s'", timestampColumn)
	}
	return nil
}

func (f *file) keepColumns() error {
	if len(f.settings.Columns) == 0 {
		return nil
	}
	var kept []*column
	for _, name := range f.settings.Columns {
		c, err := findColumn(f.columns, "columns", name)
		if err != nil {
			return err
		}
		if !slices.Contains(kept, c) {
			kept = append(kept, c)
		}
	}
	f.columns = kept
	return nil
}

func (c *column) field(dataType arrow.DataType) arrow.Field {
	field := arrow.Field{Name: c.name, Type: dataType, Nullable: true}
	if c.units != "" {
		field.Metadata = arrow.NewMetadata([]string{ingestor.FieldUnits}, []string{c.units})
	}
	return field
}

// isNull reports whether null_values names a value. -999 also stands for -999.0.
func (c *column) isNull(text []byte, mark byte) bool {
	for _, word := range c.nullValues {
		if len(text) < len(word) || string(text[:len(word)]) != word {
			continue
		}
		rest := text[len(word):]
		if len(rest) == 0 {
			return true
		}
		if zeros := strings.TrimPrefix(string(rest), string(rune(mark))); looksTyped(word) && strings.Trim(zeros, "0") == "" &&
			(len(zeros) < len(rest)) != strings.Contains(word, string(rune(mark))) {
			return true
		}
	}
	return false
}
