// Command executable serves whichever example plugin it is named after:
//
//	go build -o bin/firecube-plugin-ndjson ./examples/executable
package main

import (
	_ "github.com/firecube/firecube/examples/kinds"
	_ "github.com/firecube/firecube/examples/paired"
	_ "github.com/firecube/firecube/examples/segmented"
	"github.com/firecube/firecube/ingestor/external/serve"
)

func main() { serve.Main() }
