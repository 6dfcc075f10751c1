package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor/frame"
)

// Layout is the options that a table remembers, so that later runs need not repeat them.
type Layout struct {
	PartitionBy   []string `option:"parquet_partition_by" json:"partition_by,omitempty" help:"Put parts in folders by these columns, or by year, month or day of the time column, or by year(COLUMN) and so on."`
	TimeColumn    string   `option:"time_column" json:"time_column,omitempty" help:"The column that dates a row, for time ranges and partitions. If unset, the one named timestamp or time, or else the first of timestamps or dates."`
	SourceColumn  string   `option:"source_column" json:"source_column,omitempty" help:"Add a column of this name with each row's file name; true names it source_file."`
	Geometry      []string `option:"geometry" json:"geometry,omitempty" help:"A longitude and a latitude column, from which a GeoParquet point column named geometry is added."`
	MergeKeys     []string `option:"merge_keys" json:"merge_keys,omitempty" help:"Columns that identify a row: it replaces any earlier row with the same values in them."`
	FloatEncoding string   `option:"parquet_float_encoding" json:"float_encoding,omitempty" choices:"plain|byte_stream_split" help:"How measured floats are stored. The default is plain; byte_stream_split is smaller, but Spark 4.0 cannot read it."`
	// Covering is set unless the table's geometry is from format 1, which had none.
	Covering bool `json:"covering,omitempty"`
}

func (l *Layout) check() error {
	switch strings.ToLower(l.SourceColumn) {
	case "true":
		l.SourceColumn = "source_file"
	case "false":
		l.SourceColumn = ""
	}
	if len(l.Geometry) != 0 && len(l.Geometry) != 2 {
		return errors.New("geometry: want a longitude and a latitude column, such as --geometry lon,lat")
	}
	if len(l.PartitionBy) > maxPartitionLevels {
		return fmt.Errorf("parquet_partition_by: at most %d levels are allowed; name fewer", maxPartitionLevels)
	}
	return nil
}

// over returns the stored layout with what l sets. While rows remain that were
// written under it, only the merge keys and the encoding may change.
func (l Layout) over(stored Layout, fixed bool) (Layout, error) {
	var faults []error
	list := func(option string, given, stored []string) []string {
		if len(given) == 0 || slices.EqualFunc(given, stored, strings.EqualFold) {
			return stored
		}
		if fixed {
			faults = append(faults, fmt.Errorf("--%s %s contradicts the table, which has %q; "+
				"leave the option out, or ingest into another target",
				strings.ReplaceAll(option, "_", "-"), strings.Join(given, ","), strings.Join(stored, ",")))
		}
		return given
	}
	word := func(option, given, stored string) string {
		if given == "" {
			return stored
		}
		return list(option, []string{given}, []string{stored})[0]
	}
	l.PartitionBy = list("parquet_partition_by", l.PartitionBy, stored.PartitionBy)
	l.Geometry = list("geometry", l.Geometry, stored.Geometry)
	l.TimeColumn = word("time_column", l.TimeColumn, stored.TimeColumn)
	l.SourceColumn = word("source_column", l.SourceColumn, stored.SourceColumn)
	if len(l.MergeKeys) == 0 {
		l.MergeKeys = stored.MergeKeys
	}
	l.FloatEncoding = cmp.Or(l.FloatEncoding, stored.FloatEncoding)
	l.Covering = stored.Covering || len(stored.Geometry) == 0 && len(l.Geometry) > 0
	return l, errors.Join(faults...)
}

// timeOf returns the column that dates rows, or -1.
func (l Layout) timeOf(schema *frame.Schema) int {
	if l.TimeColumn != "" {
		return schema.Index(l.TimeColumn)
	}
	for _, name := range []string{"timestamp", "time"} {
		if i := schema.Index(name); i >= 0 && frame.IsTime(schema.Fields[i].Type) {
			return i
		}
	}
	isTimestamp := func(f arrow.Field) bool { return f.Type.ID() == arrow.TIMESTAMP }
	if i := slices.IndexFunc(schema.Fields, isTimestamp); i >= 0 {
		return i
	}
	return slices.IndexFunc(schema.Fields, func(f arrow.Field) bool { return frame.IsTime(f.Type) })
}

// checkColumns refuses options that name no column of the table.
func (l Layout) checkColumns(schema *frame.Schema) error {
	hasValues := func(f arrow.Field) bool { return f.Type.ID() != arrow.NULL && f.Name != l.SourceColumn }
	if !slices.ContainsFunc(schema.Fields, hasValues) {
		return nil
	}
	if l.TimeColumn != "" {
		if _, err := schema.Find("time_column", l.TimeColumn); err != nil {
			return err
		}
	}
	for _, key := range l.MergeKeys {
		if _, err := schema.Find("merge_keys", key); err != nil {
			return err
		}
	}
	for _, level := range l.levels(schema) {
		if level.column < 0 && level.name == "" {
			return fmt.Errorf("parquet_partition_by: the table has no column '%s' and no column of dates or times; "+
				"for a text file, say which column holds them with --column-types NAME=date or --timestamp-columns",
				level.period)
		}
		if level.column < 0 {
			_, err := schema.Find("parquet_partition_by", level.name)
			return err
		}
		if schema.Index(level.key) >= 0 {
			return fmt.Errorf("parquet_partition_by: the folders would be named like the column '%s', "+
				"which readers would confuse; rename that column with --transform rename, or choose other folders",
				level.key)
		}
	}
	return l.checkTypes(schema)
}

// checkTypes refuses a column that must hold times and does not.
func (l Layout) checkTypes(schema *frame.Schema) error {
	columns := []int{l.timeOf(schema)}
	for _, level := range l.levels(schema) {
		if level.period != "" {
			columns = append(columns, level.column)
		}
	}
	for _, column := range columns {
		if column < 0 {
			continue
		}
		if field := schema.Fields[column]; field.Type.ID() != arrow.NULL && !frame.IsTime(field.Type) {
			return fmt.Errorf("column '%s' must hold dates or times, but its values make it %s; "+
				"--column-types can name the value at fault", field.Name, field.Type)
		}
	}
	return nil
}
