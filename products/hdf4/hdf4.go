// Package hdf4 is the product that reads HDF4 files, with the grids and swaths of HDF-EOS, such as those of MODIS.
package hdf4

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/hdf4"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/products/hdf"
)

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:       "hdf4",
		Kind:       ingestor.KindProduct,
		Summary:    "HDF4 and HDF-EOS2 files, such as those of MODIS, into a Zarr cube",
		Extensions: []string{".hdf", ".hdf4", ".h4", ".he2", ".he4"},
		Recognize:  hdf4.Recognize,
		New:        func() any { return new(Product) },
	})
}

// Product reads HDF4 files. A product of your own can embed it and change its datasets.
type Product struct{ hdf.Options }

// Dataset reads an item's metadata.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	defer p.WarnOfText(ctx)
	timeFrom, _ := ctx.Options()["time_from"].(string)
	return rawdata.OpenItem(ctx, item, func(file rawdata.File) (*ingestor.Dataset, error) {
		return p.read(file, timeFrom == "")
	})
}

func (p *Product) read(source rawdata.File, needsTime bool) (*ingestor.Dataset, error) {
	file, err := hdf4.Open(source)
	if err != nil {
		return nil, err
	}
	granule := inventoryOf(file.Attrs)
	stored, fields := layOut(file, granule)
	product := granule.modisProduct()
	doubts, err := p.RestatePacking(stored, func(written hdf.Packing) hdf.Rule {
		if hdf.FollowsCF(stored.Attrs) {
			return hdf.RuleCF
		}
		return knownRule(written, product)
	})
	if err != nil {
		return nil, err
	}
	markUnwritten(stored)
	dataset, err := p.Prepare(stored, fields, doubts)
	if err != nil {
		return nil, err
	}
	if needsTime {
		granule.addTime(dataset)
	}
	return dataset, nil
}

func markUnwritten(root *ingestor.Dataset) {
	for _, group := range root.Walk("") {
		for _, v := range group.Variables {
			if v.Unsupported == nil && !v.Type.IsUnsigned() { // the default fill of the others is a likely value
				cf.MarkUnwritten(v)
			}
		}
	}
}
