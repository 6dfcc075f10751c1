package delimited

import (
	"cmp"
	"fmt"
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
	// part is the part of a joined timestamp that the options say it holds.
	part          string
	zone          *time.Location
	scale, offset float64
	nullValues    []nullValue
	// layouts are tried first for a time; compactDates lets them claim digits alone.
	layouts      []string
	compactDates bool
	// order and secondPasses look ahead in the file when a value first needs them.
	order        func() (string, error)
	secondPasses func() map[int]bool
	warned       atomic.Bool
}

var timeName = pattern(`(?i)dat|time|day|zeit|fecha|ymd`)

func (f *file) newColumn(index int, name string) *column {
	c := &column{file: f, index: index, name: name, zone: f.settings.zone, layouts: f.settings.layouts, scale: 1}
	c.compactDates = c.layouts != nil && timeName().MatchString(name)
	c.order, c.secondPasses = sync.OnceValues(c.findOrder), sync.OnceValue(c.findSecondPasses)
	c.nullValues = slices.Clone(f.settings.nullValues[""])
	return c
}

// planColumns applies the file's metadata and then the options to the header.
func (f *file) planColumns() error {
	for i, name := range f.uniqueNames() {
		c := f.newColumn(i, name)
		c.unnamed = f.names != nil && (i >= len(f.names) || f.names[i] == "")
		f.columns = append(f.columns, c)
		if i < len(f.units) {
			c.setUnits(f.units[i])
		}
	}
	// Each step builds on those before it, and the first fault counts.
	return cmp.Or(f.applyMetadata(), f.checkTable(), f.applyColumnOptions(), f.planTimestamp(), f.keepColumns())
}

// applyColumnOptions only warns of an unknown column, since one file of a series may lack it.
func (f *file) applyColumnOptions() error {
	for name, values := range f.settings.nullValues {
		if c, err := findColumn(f.columns, "null_values", name); err == nil {
			c.nullValues = append(c.nullValues, values...)
		} else if name != "" {
			f.notice(err.Error())
		}
	}
	for name, forced := range f.settings.types {
		if c, err := findColumn(f.columns, "column_types", name); err != nil {
			f.notice(err.Error())
		} else {
			c.force(forced)
		}
	}
	for _, c := range f.columns {
		if heading := c.name + " " + c.units; !f.isText([]byte(heading)) || strings.ContainsRune(heading, 0) {
			return fmt.Errorf("the heading %.40q %w", strings.TrimSpace(heading), errNotText)
		}
		if c.isScaled() && cmp.Or(c.forced, kindFloat) != kindFloat {
			return fmt.Errorf("column_types: '%s' has a declared scale, so it is float; leave it out", c.name)
		} else if c.isScaled() {
			c.force(kindFloat)
		}
	}
	return nil
}

func (c *column) force(forced kind) {
	c.forced, c.compactDates = forced, forced.isTime()
	if c.compactDates {
		c.layouts = slices.Concat(c.layouts, []string{"20060102", "2006010215", "200601021504", "20060102150405"})
	}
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

func (f *file) keepColumns() error {
	var kept []*column
	for _, name := range f.Options.Columns {
		c, err := findColumn(f.columns, "columns", name)
		if err != nil {
			return err
		}
		if !slices.Contains(kept, c) {
			kept = append(kept, c)
		}
	}
	if kept != nil {
		f.columns = kept
	}
	return nil
}

func (c *column) field(dataType arrow.DataType) arrow.Field {
	field := arrow.Field{Name: c.name, Type: dataType, Nullable: true}
	if c.units != "" {
		field.Metadata = arrow.NewMetadata([]string{ingestor.FieldUnits}, []string{c.units})
	}
	return field
}
