package transforms

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

type selection struct {
	cf.Selection
	Columns     []string `option:"columns" help:"Keep only these columns of a table, in this order."`
	DropColumns []string `option:"drop_columns" help:"Leave out these columns of a table."`
	Strictness
}

func (s *selection) forDatasets() bool { return len(s.Variables)+len(s.DropVariables)+len(s.Group) > 0 }

func (s *selection) forTables() bool { return len(s.Columns)+len(s.DropColumns) > 0 }

func (s *selection) Validate() error {
	if !s.forDatasets() && !s.forTables() {
		return errors.New("'select' needs variables, drop_variables, group, columns or drop_columns")
	}
	return nil
}

// CheckNames is asked once all headers are read.
func (s *selection) CheckNames() error {
	if s.AllowMissing {
		return nil
	}
	return s.Selection.CheckNames()
}

func (s *selection) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return changeEach(s, in)
}

func (s *selection) dataset(dataset *ingestor.Dataset) (*ingestor.Dataset, error) {
	if !s.forDatasets() {
		return nil, errors.New("a dataset has no columns; use variables or drop_variables")
	}
	return s.Apply(dataset)
}

func (s *selection) table(source array.RecordReader) (array.RecordReader, error) {
	if !s.forTables() {
		return nil, errors.New("a table has no variables; use columns or drop_columns")
	}
	schema, wanted := source.Schema(), s.Columns
	if len(wanted) == 0 {
		wanted = columnNames(schema)
	}
	kept, err := s.find(schema, wanted)
	if err != nil {
		return nil, err
	}
	dropped, err := s.find(schema, s.DropColumns)
	if err != nil {
		return nil, err
	}
	if kept = slices.DeleteFunc(kept, func(column int) bool { return slices.Contains(dropped, column) }); len(kept) == 0 {
		return nil, errors.New("no column is left")
	}
	fields := make([]arrow.Field, len(kept))
	for i, column := range kept {
		fields[i] = schema.Field(column)
	}
	return project(source, kept, fields, schema.Metadata()), nil
}

func (s *selection) find(schema *arrow.Schema, names []string) (columns []int, err error) {
	for _, name := range names {
		if column := findColumn(schema, name); column < 0 {
			err = errors.Join(err, s.missing("column", name, columnNames(schema)))
		} else if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns, err
}
