// Command ownbinary is firecube with a team's plugins compiled in.
package main

import (
	"github.com/firecube/firecube/cmd/cli"
	_ "github.com/firecube/firecube/examples/kinds"
	_ "github.com/firecube/firecube/examples/paired"
	_ "github.com/firecube/firecube/examples/segmented"
	_ "github.com/firecube/firecube/products/csv"
	_ "github.com/firecube/firecube/storage/s3" // s3://. The package storage/blob adds gs:// and azblob://.
)

func main() { cli.Main() }
