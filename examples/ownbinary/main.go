// Command ownbinary is firecube with a team's plugins compiled in.
package main

import (
	"github.com/firecube/firecube/cmd/cli"
	_ "github.com/firecube/firecube/examples/kinds"
	_ "github.com/firecube/firecube/examples/segmented"
	_ "github.com/firecube/firecube/products/csv"
)

func main() { cli.Main() }
