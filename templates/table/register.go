package table

import (
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
)

// Format is the name of this template's output, in the log and on the command line.
const Format = "parquet"

func init() {
	contract.Register(contract.Output{
		Format:     Format,
		Writers:    map[string]string{"generic_parquet": "Adds rows to a Parquet dataset; `parquet` for short"},
		DefaultFor: []host.Content{host.Tables},
		AlsoTakes:  []host.Content{host.Datasets},
		New:        New,
	})
}
