// Package csv is the product that reads delimited text files.
package csv

import (
	"iter"
	"log/slog"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/products/formats/delimited"
)

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:       "csv",
		Kind:       ingestor.KindProduct,
		Summary:    "Tables in delimited text: CSV, TSV and aligned columns.",
		Extensions: []string{".csv", ".tsv", ".txt"},
		New:        func() any { return new(Product) },
	})
}

// Product reads each file as one table.
type Product struct {
	delimited.Options
	notices atomic.Int64
}

// maxWarnings keeps a long series of similar files from flooding the log.
const maxWarnings = 20

// Table streams a file's rows.
func (p *Product) Table(ctx ingestor.Context, item ingestor.Item) (array.RecordReader, error) {
	return p.source(ctx, item).Records()
}

// Pieces lets several workers parse one file.
func (p *Product) Pieces(ctx ingestor.Context, item ingestor.Item) iter.Seq2[pieces.Piece, error] {
	return p.source(ctx, item).Pieces()
}

func (p *Product) source(ctx ingestor.Context, item ingestor.Item) delimited.Source {
	return delimited.Source{
		Open:    func() (ingestor.File, error) { return ctx.Open(item) },
		Options: p.Options,
		Series:  pieces.SeriesOf(ctx, item),
		Notice: func(message string) {
			level := slog.LevelWarn
			if p.notices.Add(1) > maxWarnings {
				level = slog.LevelDebug
			}
			ctx.Logger().Log(ctx, level, message, "item", item.Name)
		},
	}
}
