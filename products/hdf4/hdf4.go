// Package hdf4 is the product that reads HDF4 files, with the grids and swaths of HDF-EOS, such as those of MODIS.
package hdf4

import (
	"github.com/firecube/firecube/ingestor"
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
type Product struct {
	hdf.Options
	Packing []string `option:"packing" shapes:"reading" help:"What scale_factor and add_offset mean where a file leaves that in doubt: cf, hdf4, divide or raw. NAME=RULE is for one dataset."`

	// rules has the packing rule of each dataset that is named, and under "" that of those in doubt.
	rules map[string]string
}

// Validate checks the options.
func (p *Product) Validate() (err error) {
	if p.rules, err = parseRules(p.Packing); err != nil {
		return err
	}
	return p.Options.Validate()
}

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
	if err := p.checkRuleNames(file.Variables); err != nil {
		return nil, err
	}
	doubts := p.restatePacking(stored, granule)
	dataset, err := p.Prepare(stored, fields)
	if err != nil {
		return nil, err
	}
	if needsTime {
		granule.addTime(dataset)
	}
	return dataset, refuseDoubts(dataset, doubts)
}
