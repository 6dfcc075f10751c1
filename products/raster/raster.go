// Package raster makes a dataset of a georeferenced image, as GDAL sees it and with the names of rioxarray:
// its bands, its place, its time and its sidecars. It is what the products for image formats share.
package raster

import (
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/products/formats/tiff"
)

// Image is what a file says of its raster.
type Image struct {
	Width, Height, Bands int
	Type                 ingestor.DataType
	// Block is the bands, rows and columns that are decoded together.
	Block [3]int
	// Streamed says that the blocks are huge, and that parts of them can be read.
	Streamed bool
	// Data reads regions of bands, rows and columns.
	Data ingestor.Reader
	// TIFF is the same reader if it is a TIFF's, which needs to know the nodata values.
	TIFF *tiff.Image
	// Mask, if there is one, is 0 where a pixel has no data.
	Mask     *tiff.Image
	Metadata tiff.Metadata
	Place    tiff.Georeference
	// System returns the file's own reference system, or nil. It is not called if another is given.
	System func() (*geo.CRS, error)
}

// Format is a file format of images.
type Format struct {
	// WorldEndings replace a file's extension in the name of its world file, and are tried in this order.
	WorldEndings []string
}

// Options are those of every product for images.
type Options struct {
	cf.Selection
	rawdata.TextEncoding
	Name string `option:"name" shapes:"name" default:"band_data" help:"The name of the variable that holds the bands."`
	CRS  string `option:"crs" shapes:"hint" help:"The reference system, in place of the files' own: EPSG:CODE, well-known text or a PROJ string."`

	givenCRS *geo.CRS
}

// Validate reads the options crs and encoding.
func (o *Options) Validate() error {
	if o.CRS != "" {
		system, err := geo.Parse(o.CRS)
		if err != nil {
			return fmt.Errorf("crs: %w", err)
		}
		o.givenCRS = &system
	}
	return o.TextEncoding.Validate()
}

// Dataset describes the image that open finds in an item.
func (f Format) Dataset(
	ctx ingestor.Context, item ingestor.Item, o *Options, open func(rawdata.File) (*Image, error),
) (*ingestor.Dataset, error) {
	return rawdata.OpenItem(ctx, item, func(file rawdata.File) (*ingestor.Dataset, error) {
		image, err := open(file)
		if err != nil {
			return nil, err
		}
		system, err := f.amend(image, sidecars{ctx, item, o.Decode, file.Scratch}, o.givenCRS)
		if err != nil {
			return nil, err
		}
		dataset, err := describe(o.Name, image, system)
		if given, _ := ctx.Options()["time_from"].(string); err == nil && given == "" {
			err = addTime(dataset, item.Name)
		}
		if err != nil {
			return nil, err
		}
		return o.Apply(dataset)
	})
}

// amend applies an image's sidecars, and returns the reference system that counts.
func (f Format) amend(image *Image, beside sidecars, given *geo.CRS) (*geo.CRS, error) {
	if err := beside.addMask(image); err != nil {
		return nil, err
	}
	place := &image.Place
	system, err := beside.override(&image.Metadata, place, given)
	if err == nil && place.Transform == nil && place.ControlPoints == nil {
		place.Transform, err = beside.transform(f.WorldEndings)
	}
	if err != nil || system != nil {
		return system, err
	}
	if system, err = image.System(); err != nil {
		const advice = "give it with --crs EPSG:CODE or as well-known text"
		return nil, fmt.Errorf("its reference system: %w; %s", err, advice)
	}
	return system, nil
}

func describe(name string, image *Image, system *geo.CRS) (*ingestor.Dataset, error) {
	data, err := bandData(name, image)
	if err != nil {
		return nil, err
	}
	dataset := &ingestor.Dataset{Attrs: ingestor.Attrs{"AREA_OR_POINT": "Area"}, Variables: []*ingestor.Variable{data}}
	if image.Place.PixelIsPoint {
		dataset.Attrs["AREA_OR_POINT"] = "Point"
	}
	copyItems(dataset.Attrs, image.Metadata.Items)
	describeBands(dataset, data, image.Metadata.Bands)
	keepDecodingItems(data, image.Metadata)
	georeference(dataset, data, image.Place, system)
	coordinates := &ingestor.Dataset{Variables: dataset.Variables[1:]}
	if name == "" || name == "time" || coordinates.Variable(name) != nil {
		return nil, fmt.Errorf("name=%s: a coordinate has that name; choose another", name)
	}
	return dataset, nil
}

// addCoordinate adds a variable and lists it among data's coordinates.
func addCoordinate(dataset *ingestor.Dataset, data, coordinate *ingestor.Variable) {
	dataset.Variables = append(dataset.Variables, coordinate)
	if listed := data.Attrs.Text("coordinates"); listed != "" {
		data.Attrs["coordinates"] = listed + " " + coordinate.Name
	} else {
		data.Attrs["coordinates"] = coordinate.Name
	}
}
