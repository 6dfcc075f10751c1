// Package hdf5 is the product that reads HDF5 files that follow no NetCDF conventions.
package hdf5

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/hdf5"
	"github.com/firecube/firecube/products/formats/netcdf4"
	"github.com/firecube/firecube/products/formats/odim"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/products/hdf"
)

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:       "hdf5",
		Kind:       ingestor.KindProduct,
		Summary:    "Plain HDF5 files and ODIM radar composites, into a Zarr cube",
		Extensions: []string{".h5", ".hdf5", ".hdf", ".he5"},
		Recognize:  func(head []byte) bool { return hdf5.Recognize(head) && !netcdf4.Recognize(head) },
		New:        func() any { return new(Product) },
	})
}

// Product reads HDF5 files.
type Product struct{ hdf.Options }

// Dataset reads an item's header.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	defer p.WarnOfText(ctx)
	return rawdata.OpenItem(ctx, item, p.read)
}

func (p *Product) read(file rawdata.File) (*ingestor.Dataset, error) {
	dataset, err := netcdf4.Open(file)
	if errors.Is(err, hdf5.ErrNotHDF5) {
		return nil, rawdata.WrongFormat("HDF5", file)
	}
	if err == nil && len(p.Datasets) == 0 && odim.IsComposite(dataset) {
		if dataset, err = odim.Composite(dataset); err != nil {
			return nil, fmt.Errorf("ODIM composite: %w; to read its arrays as they are, "+
				"name them with --datasets PATH", err)
		}
	}
	if err != nil {
		return nil, err
	}
	doubts, err := p.RestatePacking(dataset, knownRules(dataset))
	if err != nil {
		return nil, err
	}
	fields, err := eosFields(dataset)
	if err != nil {
		return nil, fmt.Errorf("its HDF-EOS5 metadata: %w", err)
	}
	return p.Prepare(dataset, fields, doubts)
}

var viirsVegetation = regexp.MustCompile(`^V(NP|J\d)13`)

// knownRules doubts a scale such as 10000, unless the file's conventions say what it means.
// VIIRS vegetation indices follow those of MODIS, which divide by it, whatever else they declare.
func knownRules(root *ingestor.Dataset) func(hdf.Packing) hdf.Rule {
	isODIM := strings.HasPrefix(root.Attrs.Text("Conventions"), "ODIM")
	isDeclared := isODIM || hdf.FollowsCF(root.Attrs) && !viirsVegetation.MatchString(root.Attrs.Text("ShortName"))
	return func(written hdf.Packing) hdf.Rule {
		if written.IsPowerOfTen() && !isDeclared {
			return hdf.InDoubt
		}
		return hdf.RuleCF
	}
}
