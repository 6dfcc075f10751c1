// Command firecube turns scientific files into Zarr cubes and Parquet datasets.
package main

import (
	"github.com/firecube/firecube/cmd/cli"
	_ "github.com/firecube/firecube/products/csv"
	_ "github.com/firecube/firecube/products/geotiff"
	_ "github.com/firecube/firecube/products/grib"
	_ "github.com/firecube/firecube/products/hdf4"
	_ "github.com/firecube/firecube/products/hdf5"
	_ "github.com/firecube/firecube/products/jpeg2000"
	_ "github.com/firecube/firecube/products/netcdf"
	_ "github.com/firecube/firecube/products/sentinel3frp"
	_ "github.com/firecube/firecube/products/stac"
	_ "github.com/firecube/firecube/products/zarr"
	_ "github.com/firecube/firecube/storage/blob"
	_ "github.com/firecube/firecube/storage/s3"
	_ "github.com/firecube/firecube/templates/cube"
	_ "github.com/firecube/firecube/templates/custom"
	_ "github.com/firecube/firecube/templates/table"
)

func main() { cli.Main() }
