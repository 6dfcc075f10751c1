package table

import (
	"errors"
	"log/slog"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/templates/table/flatten"
)

// RowsOf takes over a dataset and returns its rows along row_dims.
func (t *Template) RowsOf(ctx ingestor.Context, dataset *ingestor.Dataset) (array.RecordReader, error) {
	series := pieces.SeriesOf(ctx, ingestor.Item{})
	options := flatten.Options{
		RowDims: t.RowDims, ValidRange: t.ValidRange, HasUnscaledRows: series.HasUnscaledRows(),
		Masked: func(column string, cells int) { cf.ReportMasked(ctx, column, cells) },
		IsStored: func(column string) bool {
			_, found := series.Units(column)
			return found
		},
	}
	if t.IsUnasked && len(t.RowDims) == 0 && !cf.HoldsObservations(dataset) && !cf.IsStacked(dataset) {
		return nil, errors.Join(errNoObservations, dataset.Close())
	}
	if first := !t.flattened.Swap(true); first {
		t.leftOut = options.LeftOut(dataset)
		level := slog.LevelInfo
		if len(t.RowDims) == 0 {
			level = slog.LevelWarn
		}
		if len(t.leftOut) > 0 {
			ctx.Logger().Log(ctx, level, "variables along other dimensions than --row-dims are left out",
				"variables", strings.Join(t.leftOut, ", "))
		}
	}
	return options.Records(dataset)
}

// LeftOut names the variables of the first dataset that RowsOf gave no column.
func (t *Template) LeftOut() []string { return t.leftOut }

var errNoObservations = errors.New("the target is named like a table, but this holds arrays and no observations; " +
	"add --output-format parquet for a row for each cell, or name the target *.zarr for a cube")
