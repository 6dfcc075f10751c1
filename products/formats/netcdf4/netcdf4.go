// Package netcdf4 presents an HDF5 file in the NetCDF data model, as the NetCDF
// library does: dimension scales name the dimensions, and the attributes that
// serve the format are hidden. Values that were never written read as missing.
package netcdf4

import (
	"bytes"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/hdf5"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// nonCoordinatePrefix marks a variable that has the name of a dimension without being its coordinate.
const nonCoordinatePrefix = "_nc4_non_coord_"

var hiddenAttrs = [...]string{"_Netcdf4Dimid", "_Netcdf4Coordinates", "_NCProperties", "_nc3_strict"}

// Open reads the header of a file.
func Open(file rawdata.File) (*ingestor.Dataset, error) {
	root, err := hdf5.Open(file)
	if err != nil {
		return nil, err
	}
	dims := newDimensions()
	dims.findScales(root)
	dims.attach(root)
	return dims.convert(root), nil
}

func (dims *dimensions) convert(source *hdf5.Group) *ingestor.Dataset {
	group := &ingestor.Dataset{Name: source.Name, Attrs: visible(source.Attrs)}
	for _, d := range source.Datasets {
		if own, isVariable := dims.ofVariable[d]; isVariable {
			add(group, d, own)
		}
	}
	rawdata.FoldChars(group)
	for _, child := range source.Groups {
		group.Groups = append(group.Groups, dims.convert(child))
	}
	return group
}

func visible(attrs ingestor.Attrs) ingestor.Attrs {
	if isScale(attrs) {
		delete(attrs, "CLASS")
		delete(attrs, "NAME")
	}
	for _, name := range hiddenAttrs {
		delete(attrs, name)
	}
	return attrs
}

func variable(d *hdf5.Dataset, dims []*dimension) *ingestor.Variable {
	v := &ingestor.Variable{
		Name: strings.TrimPrefix(d.Name, nonCoordinatePrefix), Type: d.Type, Attrs: visible(d.Attrs),
		Dims: make([]string, len(dims)), Shape: make([]int, len(dims)),
		Chunks: slices.Clone(d.Chunks), Streamed: d.Streamed, Unsupported: d.Unsupported,
	}
	for i, dim := range dims {
		v.Dims[i], v.Shape[i] = dim.name, dim.length
	}
	var reader storedValues = d
	if !slices.Equal(v.Shape, d.Shape) {
		reader = extend(d)
	}
	switch {
	case d.IsChar() && !slices.ContainsFunc(v.Dims, IsPhony): // plain HDF5 has no character arrays
		v.Type, v.Data = rawdata.Char, reader
	case d.Type == ingestor.String:
		v.Text = reader
	default:
		v.Data = reader
	}
	// In plain HDF5 every integer may be a value.
	if d.Type.IsFloat() || !slices.ContainsFunc(v.Dims, IsPhony) {
		cf.MarkUnwritten(v)
	}
	if names, values := d.Enum(); names != nil && v.Attrs["flag_meanings"] == nil && v.Attrs["flag_values"] == nil {
		for i, name := range names {
			names[i] = strings.Join(strings.Fields(name), "_")
		}
		v.Attrs["flag_meanings"], v.Attrs["flag_values"] = strings.Join(names, " "), values
	}
	return v
}

type storedValues interface {
	ingestor.Reader
	ingestor.TextReader
}

// Recognize reports whether a file that starts with head is HDF5 from a NetCDF library.
// Older ones leave no mark, but all have the first object header track the order of its attributes.
func Recognize(head []byte) bool {
	const tracksOrder = 0x04
	_, header, _ := bytes.Cut(head, []byte("OHDR\x02"))
	isOrdered := len(header) > 0 && header[0]&tracksOrder != 0
	return hdf5.Recognize(head) && (isOrdered || bytes.Contains(head, []byte("_NCProperties")))
}
