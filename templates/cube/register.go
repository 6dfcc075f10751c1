package cube

import (
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
)

// The names of this template's outputs, in the log and on the command line.
const (
	Format         = "zarr"
	IcechunkFormat = "icechunk"
)

func init() {
	contract.Register(contract.Output{
		Format: Format,
		Writers: map[string]string{
			"generic_zarr": "Appends datasets to a Zarr cube; `zarr` for short",
			"direct_zarr":  "Puts a direct product's writes in their places in a Zarr cube",
		},
		DefaultFor: []host.Content{host.Datasets, host.Writes},
		New:        func(product any) contract.Template { return New(product) },
	})
	contract.Register(contract.Output{
		Format:    IcechunkFormat,
		VariantOf: Format,
		AlsoTakes: []host.Content{host.Datasets, host.Writes},
		New:       NewIcechunk,
	})
}
