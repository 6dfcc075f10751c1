package table

import (
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
)

// The names of this template's outputs, in the log and on the command line.
const (
	Format      = "parquet"
	DeltaFormat = "delta"
)

func init() {
	contract.Register(contract.Output{
		Format:     Format,
		Writers:    map[string]string{"generic_parquet": "Adds rows to a Parquet dataset; `parquet` for short"},
		DefaultFor: []host.Content{host.Tables},
		AlsoTakes:  []host.Content{host.Datasets},
		New:        New,
	})
	contract.Register(contract.Output{
		Format:    DeltaFormat,
		VariantOf: Format,
		AlsoTakes: []host.Content{host.Tables, host.Datasets},
		New:       NewDelta,
	})
}
