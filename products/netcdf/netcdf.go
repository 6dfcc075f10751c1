// Package netcdf is the product that reads NetCDF-3 and NetCDF-4 files.
package netcdf

import (
	"errors"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/hdf5"
	"github.com/firecube/firecube/products/formats/netcdf3"
	"github.com/firecube/firecube/products/formats/netcdf4"
	"github.com/firecube/firecube/products/formats/rawdata"
)

var extensions = []string{".nc", ".nc3", ".nc4", ".cdf", ".netcdf"}

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:       "netcdf",
		Kind:       ingestor.KindProduct,
		Summary:    "NetCDF-3 and NetCDF-4 files, into a Zarr cube",
		Extensions: extensions,
		Recognize:  func(head []byte) bool { return netcdf3.Recognize(head) || netcdf4.Recognize(head) },
		New:        func() any { return new(Product) },
	})
}

// Product reads NetCDF files. A product of your own can embed it and change its datasets.
type Product struct {
	cf.Selection
	rawdata.TextEncoding
}

// Dataset reads an item's header.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	defer p.WarnOfText(ctx)
	return rawdata.OpenItem(ctx, item, func(file rawdata.File) (*ingestor.Dataset, error) {
		dataset, err := open(file)
		if err != nil {
			return nil, err
		}
		ingestor.ListenerOf(ctx).OpenedNetCDF(item, dataset)
		return p.prepare(dataset)
	})
}

func (p *Product) prepare(stored *ingestor.Dataset) (*ingestor.Dataset, error) {
	return p.ApplyAnd(stored, func(chosen *ingestor.Dataset, _ string) error { return p.DecodeText(chosen) })
}

func open(file rawdata.File) (*ingestor.Dataset, error) {
	head := make([]byte, min(file.Size, 4))
	if err := rawdata.ReadFull(file, head, 0); err != nil {
		return nil, err
	}
	if netcdf3.Recognize(head) {
		return netcdf3.Open(file.ReaderAt, file.Size)
	}
	dataset, err := netcdf4.Open(file)
	if errors.Is(err, hdf5.ErrNotHDF5) {
		return nil, rawdata.WrongFormat("NetCDF", file)
	}
	return dataset, err
}
