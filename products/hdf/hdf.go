// Package hdf is what the products for HDF4 and HDF5 share: the options for files that follow no conventions,
// and the order in which those and HDF-EOS apply.
package hdf

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/eos"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// Options choose a file's datasets, and say what it leaves out.
type Options struct {
	Datasets    []string                  `option:"datasets" shapes:"selection" help:"Read only these datasets, into the root of the cube: PATH, or NAME=PATH to rename one."`
	Dims        []string                  `option:"dims" shapes:"reading" help:"Names for the dimensions of the datasets that have this many, such as y,x. A dataset with fewer is matched by length."`
	DatasetDims map[string][]string       `option:"dataset_dims" shapes:"reading" help:"Dimension names for single datasets, such as {\"lat\": [\"y\"]}."`
	Attributes  map[string]ingestor.Attrs `option:"attributes" shapes:"reading" help:"Attributes to set on datasets, such as {\"rain\": {\"scale_factor\": 0.01, \"_FillValue\": 65535}}."`
	Packing     []string                  `option:"packing" shapes:"reading" help:"What scale_factor and add_offset mean where a file leaves that in doubt: cf, hdf4, divide or raw. NAME=RULE is for one dataset."`
	cf.Selection
	rawdata.TextEncoding

	// renames has the new name of each path in Datasets that is given one.
	renames map[string]string
	rules   map[string]Rule
}

// Validate checks the options.
func (o *Options) Validate() (err error) {
	if o.rules, err = parseRules(o.Packing); err != nil {
		return err
	}
	if len(o.Datasets) > 0 && len(o.Variables) > 0 {
		return errors.New("datasets and variables both choose what is read; give only one")
	}
	o.renames = map[string]string{}
	for _, entry := range o.Datasets {
		name, source, renamed := strings.Cut(entry, "=")
		switch {
		case !renamed:
			source = entry
		case name == "" || strings.Contains(name, "/"):
			return fmt.Errorf("datasets: '%s' needs a name without a slash before the =", entry)
		default:
			o.renames[path.Join("/", source)] = name
		}
		o.Variables = append(o.Variables, source)
	}
	return o.TextEncoding.Validate()
}

// Prepare returns the chosen part of a file's dataset, arranged as the options say, with its fields placed.
func (o *Options) Prepare(stored *ingestor.Dataset, fields eos.Fields, doubts Doubts) (*ingestor.Dataset, error) {
	return o.ApplyAnd(stored, func(dataset *ingestor.Dataset, group string) error {
		if err := o.DecodeText(dataset); err != nil {
			return err
		}
		if err := o.arrange(dataset, group); err != nil {
			return err
		}
		fields.Place(dataset, o.DropVariables)
		return doubts.refuse(dataset)
	})
}
