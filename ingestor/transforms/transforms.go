// Package transforms holds the built-in transforms. Each changes every dataset or
// table that it is given, and reads no values that it does not need.
package transforms

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
)

func init() {
	register[selection]("select", "Keeps or drops variables or columns")
	register[rename]("rename", "Renames variables, dimensions or columns")
	register[subset]("subset", "Keeps what lies in ranges of coordinates or columns")
	register[attributes]("attributes", "Sets or removes attributes")
	register[filter]("filter", "Keeps the rows for which an expression is true")
}

func register[T any](name, summary string) {
	ingestor.Register(ingestor.Plugin{Name: name, Kind: ingestor.KindTransform, Summary: summary, New: func() any { return new(T) }})
}

// changer makes a result that borrows from its input, and so has nothing to release.
type changer interface {
	dataset(*ingestor.Dataset) (*ingestor.Dataset, error)
	table(array.RecordReader) (array.RecordReader, error)
}

func changeEach(c changer, in map[string]ingestor.Data) (out map[string]ingestor.Data, err error) {
	out = map[string]ingestor.Data{}
	for _, name := range slices.Sorted(maps.Keys(in)) {
		var result ingestor.Data
		if data := in[name]; data.Dataset != nil {
			result.Dataset, err = c.dataset(clone(data.Dataset))
		} else {
			result.Table, err = c.table(data.Table)
		}
		if err != nil {
			return nil, err
		}
		out[name] = result
	}
	return out, nil
}

// clone copies all of a dataset but its values, so that it can be changed in place.
func clone(source *ingestor.Dataset) *ingestor.Dataset {
	group := &ingestor.Dataset{Name: source.Name, Time: source.Time, Attrs: ingestor.Attrs{}}
	maps.Copy(group.Attrs, source.Attrs)
	for _, v := range source.Variables {
		copied := *v
		copied.Dims, copied.Shape, copied.Chunks, copied.Attrs = slices.Clone(v.Dims), slices.Clone(v.Shape), slices.Clone(v.Chunks), ingestor.Attrs{}
		maps.Copy(copied.Attrs, v.Attrs)
		group.Variables = append(group.Variables, &copied)
	}
	for _, child := range source.Groups {
		group.Groups = append(group.Groups, clone(child))
	}
	return group
}

func variablesOf(root *ingestor.Dataset) (variables []*ingestor.Variable, names []string) {
	for _, group := range root.Walk("") {
		for _, v := range group.Variables {
			variables, names = append(variables, v), append(names, v.Name)
		}
	}
	return variables, names
}

// Strictness decides about a name that an item lacks, which is more often a typo than a gap.
type Strictness struct {
	AllowMissing bool `option:"allow_missing" help:"Go on where an item lacks a named variable or column."`
}

func (s Strictness) missing(what, name string, present []string) error {
	if s.AllowMissing {
		return nil
	}
	return fmt.Errorf("%w (allow_missing=true accepts items without it)", noSuch(what, name, present))
}

func noSuch(what, name string, present []string) error {
	return fmt.Errorf("there is no %s '%s'%s", what, name, ingestor.DidYouMean(name, present))
}

func columnNames(schema *arrow.Schema) []string {
	names := make([]string, schema.NumFields())
	for i := range names {
		names[i] = schema.Field(i).Name
	}
	return names
}

// findColumn ignores case where it must, as the table template does between files.
func findColumn(schema *arrow.Schema, name string) int {
	if exact := schema.FieldIndices(name); len(exact) > 0 {
		return exact[0]
	}
	return slices.IndexFunc(columnNames(schema), func(column string) bool { return strings.EqualFold(column, name) })
}

// mapRows returns a table of what change makes of each batch of another.
func mapRows(source array.RecordReader, schema *arrow.Schema, change func(arrow.RecordBatch) (arrow.RecordBatch, error)) array.RecordReader {
	return array.ReaderFromIter(schema, func(yield func(arrow.RecordBatch, error) bool) {
		for source.Next() {
			if rows, err := change(source.RecordBatch()); !yield(rows, err) || err != nil {
				return
			}
		}
		if err := source.Err(); err != nil {
			yield(nil, err)
		}
	})
}

// project returns some columns of a table, described by new fields.
func project(source array.RecordReader, columns []int, fields []arrow.Field, metadata arrow.Metadata) array.RecordReader {
	schema := arrow.NewSchema(fields, &metadata)
	return mapRows(source, schema, func(rows arrow.RecordBatch) (arrow.RecordBatch, error) {
		arrays := rows.Columns()
		if columns != nil {
			arrays = make([]arrow.Array, len(columns))
			for i, column := range columns {
				arrays[i] = rows.Column(column)
			}
		}
		return array.NewRecordBatch(schema, arrays, rows.NumRows()), nil
	})
}
