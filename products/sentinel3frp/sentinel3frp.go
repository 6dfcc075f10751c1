// Package sentinel3frp is the product that reads Sentinel-3 SLSTR fire detections.
// It is also the model of a table plugin: find the rows, and leave the rest to the engine.
package sentinel3frp

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/delimited"
)

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:       "sentinel3_frp",
		Kind:       ingestor.KindProduct,
		Summary:    "Sentinel-3 SLSTR fire detections (SL_2_FRP), zipped or unpacked.",
		Extensions: []string{".sen3.zip"},
		Folders:    []string{".sen3", ".sen3.zip"},
		New:        func() any { return new(Product) },
	})
}

const detections = "FRP_MWIR1km_standard.csv"

// Product reads each SEN3 product as one item.
type Product struct{}

// Table streams a product's detections, each with its time and the product's name.
func (*Product) Table(ctx ingestor.Context, item ingestor.Item) (array.RecordReader, error) {
	member := slices.IndexFunc(item.Members, func(m ingestor.Item) bool { return path.Base(m.Name) == detections })
	if member < 0 {
		return nil, fmt.Errorf("it holds no %s, which near-real-time SL_2_FRP products do", detections)
	}
	records, err := delimited.Source{
		Open:    func() (ingestor.File, error) { return ctx.Open(item.Members[member]) },
		Options: delimited.Options{Delimiter: ",", TimestampColumns: []string{"day", "time"}, Timezone: "UTC"},
	}.Records()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", detections, err)
	}
	return withSource(records, strings.TrimSuffix(item.Name, ".zip")), nil
}

func withSource(records array.RecordReader, name string) array.RecordReader {
	fields := append(records.Schema().Fields(), arrow.Field{Name: "source_product", Type: arrow.BinaryTypes.String})
	schema := arrow.NewSchema(fields, nil)
	return array.ReaderFromIter(schema, func(yield func(arrow.RecordBatch, error) bool) {
		defer records.Release()
		for record, err := range array.IterFromReader(records) {
			if err != nil {
				yield(nil, err)
				return
			}
			names := array.NewStringBuilder(memory.DefaultAllocator)
			names.AppendValues(slices.Repeat([]string{name}, int(record.NumRows())), nil)
			columns := append(slices.Clone(record.Columns()), names.NewArray())
			if !yield(array.NewRecordBatch(schema, columns, record.NumRows()), nil) {
				return
			}
		}
	})
}
