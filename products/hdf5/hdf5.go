// Package hdf5 is the product that reads HDF5 files that follow no NetCDF conventions.
package hdf5

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/hdf5"
	"github.com/firecube/firecube/products/formats/netcdf4"
	"github.com/firecube/firecube/products/formats/odim"
	"github.com/firecube/firecube/products/formats/rawdata"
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
type Product struct {
	Datasets    []string                  `option:"datasets" shapes:"selection" help:"Read only these datasets, into the root of the cube: PATH, or NAME=PATH to rename one."`
	Dims        []string                  `option:"dims" shapes:"reading" help:"Names for the dimensions of the datasets that have this many, such as y,x. A dataset with fewer is matched by length."`
	DatasetDims map[string][]string       `option:"dataset_dims" shapes:"reading" help:"Dimension names for single datasets, such as {\"lat\": [\"y\"]}."`
	Attributes  map[string]ingestor.Attrs `option:"attributes" shapes:"reading" help:"Attributes to set on datasets, such as {\"rain\": {\"scale_factor\": 0.01, \"_FillValue\": 65535}}."`
	cf.Selection
	rawdata.TextEncoding

	// renames has the new name of each path in Datasets that is given one.
	renames map[string]string
}

// Validate checks the options.
func (p *Product) Validate() error {
	if len(p.Datasets) > 0 && len(p.Variables) > 0 {
		return errors.New("datasets and variables both choose what is read; give only one")
	}
	p.renames = map[string]string{}
	for _, entry := range p.Datasets {
		name, source, renamed := strings.Cut(entry, "=")
		if !renamed {
			source = entry
		} else if p.renames[path.Join("/", source)] = name; name == "" || strings.Contains(name, "/") {
			return fmt.Errorf("datasets: '%s' needs a name without a slash before the =", entry)
		}
		p.Variables = append(p.Variables, source)
	}
	return p.TextEncoding.Validate()
}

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
			return nil, fmt.Errorf("ODIM composite: %w; to read its arrays as they are, name them with --option datasets=PATH", err)
		}
	}
	var fields map[*ingestor.Variable]eosField
	if err == nil {
		fields, err = eosFields(dataset)
	}
	if err == nil {
		dataset, err = p.Apply(dataset)
	}
	if err != nil {
		return nil, err
	}
	if err := p.DecodeText(dataset); err != nil {
		return nil, err
	}
	if err := p.arrange(dataset); err != nil {
		return nil, err
	}
	placeFields(dataset, fields)
	return dataset, nil
}
