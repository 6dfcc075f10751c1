package pipeline

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/custom"
	"github.com/firecube/firecube/templates/table"
)

// namedTemplates are the templates as writers. A product decides between the two
// for Zarr, so here each has a stand-in for its kind of product.
var namedTemplates = []struct {
	name, format, summary string
	product               any
}{
	{"generic_zarr", contract.Zarr, "Appends datasets to a Zarr cube; `zarr` for short", struct{ ingestor.DatasetProduct }{}},
	{"direct_zarr", contract.Zarr, "Puts a direct product's writes in their places in a Zarr cube", struct{ ingestor.DirectProduct }{}},
	{"generic_parquet", contract.Parquet, "Adds rows to a Parquet dataset; `parquet` for short", struct{ ingestor.TableProduct }{}},
}

// NewTemplate returns the template of an output format, or nil if there is none.
// For work on what is stored already, the product is nil.
func NewTemplate(format string, product any) contract.Template {
	switch format {
	case contract.Zarr:
		return cube.New(product)
	case contract.Parquet:
		return table.New(product)
	case contract.Custom:
		return custom.New(product)
	}
	return nil
}

func init() {
	for _, t := range namedTemplates {
		ingestor.Register(ingestor.Plugin{
			Name: t.name, Kind: ingestor.KindWriter, Summary: t.summary, New: func() any { return NewTemplate(t.format, t.product) },
		})
	}
}

// FormatOf returns the output format that a name stands for, and false if it is
// another writer's. No name is no format, which leaves the choice to the product.
func FormatOf(name string) (format string, isTemplate bool) {
	for _, t := range namedTemplates {
		if name == t.name || name == t.format {
			return t.format, true
		}
	}
	return name, name == "" || name == contract.Custom
}
