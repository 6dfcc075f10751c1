package table

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/frame"
)

// addColumns adds the columns that the options ask for.
func (l Layout) addColumns(f frame.Frame, item ingestor.Item) (frame.Frame, error) {
	if len(l.Geometry) == 0 && l.SourceColumn == "" {
		return f, nil
	}
	own := frame.NewSchema(f.Fields)
	if len(l.Geometry) > 0 {
		var err error
		if f, err = l.addGeometry(f, own); err != nil {
			return f, err
		}
	}
	if l.SourceColumn != "" {
		if own.Index(l.SourceColumn) >= 0 {
			return f, fmt.Errorf("source_column: it already has a column '%s'; "+
				"rename that column or, for a new table, choose another name", l.SourceColumn)
		}
		name := strings.ToValidUTF8(item.Name, "?")
		names := array.NewStringBuilder(memory.DefaultAllocator)
		names.Reserve(f.Len)
		names.ReserveData(f.Len * len(name))
		for range f.Len {
			names.Append(name)
		}
		f = f.With(l.SourceColumn, names.NewArray())
	}
	return f, nil
}
