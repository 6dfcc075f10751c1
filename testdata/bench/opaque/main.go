// Command opaque is the netcdf product as a plugin whose values must all reach the
// engine from its process, as those of a team's own format do.
package main

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/serve"
	"github.com/firecube/firecube/products/netcdf"
)

type opaque struct{ netcdf.Product }

func (o *opaque) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	return o.Product.Dataset(struct{ ingestor.Context }{ctx}, item)
}

func main() {
	ingestor.Register(ingestor.Plugin{Name: "opaque", Kind: ingestor.KindProduct, Extensions: []string{".nc"}, New: func() any { return new(opaque) }})
	serve.Main()
}
