package labels

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/arrow/scalar"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/pieces"
)

// columns are labels that are added to each row of an item.
type columns []label

// columnsOf returns the labels of a table's path and those of its name.
func (l *Labeller) columnsOf(name string, ofPath []label) (columns, error) {
	all := columns(ofPath)
	for _, s := range l.sources {
		own, err := s.ofName(name)
		if err != nil {
			return nil, s.blame(err)
		}
		all = append(all, own)
	}
	return all, nil
}

// addTo leaves rows with no columns, as an empty file gives, as they are.
func (c columns) addTo(rows pieces.Rows) (pieces.Rows, error) {
	if rows.NumCols() == 0 || len(c) == 0 {
		return rows, nil
	}
	fields, arrays := rows.Schema().Fields(), slices.Clone(rows.Columns())
	for _, own := range c {
		if slices.ContainsFunc(fields, func(f arrow.Field) bool { return strings.EqualFold(f.Name, own.name) }) {
			return rows, fmt.Errorf("it has a column '%s' already; in %s or %s, give the label another name "+
				"or write * in its place", own.name, patternKey, dimsKey)
		}
		values, err := scalar.MakeArrayFromScalar(own.asScalar(), int(rows.NumRows()), memory.DefaultAllocator)
		if err != nil {
			return rows, err
		}
		fields = append(fields, arrow.Field{Name: own.name, Type: values.DataType(), Nullable: true})
		arrays = append(arrays, values)
	}
	schema := arrow.NewSchema(fields, new(rows.Schema().Metadata()))
	labelled := pieces.Rows{RecordBatch: array.NewRecordBatch(schema, arrays, rows.NumRows())}
	if rows.Spellings != nil {
		labelled.Spellings = slices.Concat(rows.Spellings, make([]pieces.Spelling, len(c)))
	}
	return labelled, nil
}

func (l label) asScalar() scalar.Scalar {
	if t, isTime := l.value.(cf.Time); isTime {
		return scalar.NewTimestampScalar(arrow.Timestamp(t.Go().UnixMicro()), arrow.FixedWidthTypes.Timestamp_us)
	}
	return scalar.MakeScalar(l.inColumn().value)
}

// checkForTables refuses what only a dataset has.
func (o *Options) checkForTables() error {
	if len(o.FillValues) > 0 {
		return errors.New("fill_values: it is for arrays, and this product gives tables; CSV files have --null-values")
	}
	for _, s := range o.sources {
		if s.kind != fromFilename {
			return s.blame(errors.New("a table has no such source; use filename:PATTERN or --path-pattern"))
		}
	}
	return nil
}
