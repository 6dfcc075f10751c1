package transforms

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
)

type selection struct {
	cf.Selection
	Columns     []string `option:"columns" shapes:"selection" help:"Keep only these columns of a table, in this order."`
	DropColumns []string `option:"drop_columns" shapes:"exclusion" help:"Leave out these columns of a table."`
	Strictness
}

func (s *selection) forDatasets() bool { return len(s.Variables)+len(s.DropVariables)+len(s.Group) > 0 }

func (s *selection) forTables() bool { return len(s.Columns)+len(s.DropColumns) > 0 }

func (s *selection) Validate() error {
	if !s.forDatasets() && !s.forTables() {
		return errors.New("'select' needs --select.variables, --select.drop-variables, --select.group, " +
			"--select.columns or --select.drop-columns")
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
		return nil, errors.New("a dataset has no columns; use --select.variables or --select.drop-variables")
	}
	return s.Apply(dataset)
}

func (s *selection) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	if !s.forTables() {
		return rows, errors.New("a table has no variables; use --select.columns or --select.drop-columns")
	}
	schema, wanted := rows.Schema(), s.Columns
	if len(wanted) == 0 {
		wanted = columnNames(schema)
	}
	kept, absent := s.find(schema, wanted)
	dropped, err := s.find(schema, s.DropColumns)
	if err = errors.Join(absent, err); err != nil {
		return rows, err
	}
	passed := make([]bool, schema.NumFields())
	for _, column := range dropped {
		passed[column] = true
	}
	all := frame.Of(rows)
	chosen := frame.Frame{Len: all.Len}
	for _, column := range kept {
		if !passed[column] {
			chosen.Fields = append(chosen.Fields, all.Fields[column])
			chosen.Columns = append(chosen.Columns, all.Columns[column])
		}
		passed[column] = true
	}
	if len(chosen.Fields) == 0 {
		return rows, errors.New("no column is left")
	}
	return rebuild(chosen, schema.Metadata()), nil
}

func (s *selection) find(schema *arrow.Schema, names []string) (columns []int, err error) {
	for _, name := range names {
		if column := findColumn(schema, name); column < 0 {
			err = errors.Join(err, s.missing("select", "column", name, columnNames(schema)))
		} else {
			columns = append(columns, column)
		}
	}
	return columns, err
}
