// Package geotiff is the product that reads GeoTIFF files. A file becomes the
// variable band_data over band, y and x, named as in rioxarray.
package geotiff

import (
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/products/formats/tiff"
)

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:       "geotiff",
		Kind:       ingestor.KindProduct,
		Summary:    "GeoTIFF and COG files, into a Zarr cube",
		Extensions: []string{".tif", ".tiff", ".gtif", ".gtiff", ".geotiff", ".btf"},
		Recognize:  tiff.Recognize,
		Sidecars:   sidecarNames,
		New:        func() any { return new(Product) },
	})
}

// Product reads GeoTIFF files. A product of your own can embed it and change its datasets.
type Product struct {
	cf.Selection
	rawdata.TextEncoding
	Name string `option:"name" shapes:"name" default:"band_data" help:"The name of the variable that holds the bands."`
	CRS  string `option:"crs" shapes:"hint" help:"The reference system, in place of the files' own: EPSG:CODE, well-known text or a PROJ string."`
	Page int    `option:"page" shapes:"values" help:"The image to read, counted from 1, where a file holds several at full resolution."`

	givenCRS *geo.CRS
}

// Validate reads the options crs and encoding.
func (p *Product) Validate() error {
	if p.CRS != "" {
		system, err := geo.Parse(p.CRS)
		if err != nil {
			return fmt.Errorf("crs: %w", err)
		}
		p.givenCRS = &system
	}
	return p.TextEncoding.Validate()
}

// Dataset reads an item's tags.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	return rawdata.OpenItem(ctx, item, func(file rawdata.File) (*ingestor.Dataset, error) {
		image, err := p.image(file)
		if err != nil {
			return nil, err
		}
		beside := sidecars{ctx, item, p.Decode, file.Scratch}
		if err := beside.addMask(image); err != nil {
			return nil, err
		}
		dataset, err := p.describe(image, beside)
		if given, _ := ctx.Options()["time_from"].(string); err == nil && given == "" {
			err = addTime(dataset, item.Name)
		}
		if err != nil {
			return nil, err
		}
		return p.Apply(dataset)
	})
}

func (p *Product) image(source rawdata.File) (*tiff.Image, error) {
	file, err := tiff.Open(source, p.Decode)
	if err != nil {
		return nil, err
	}
	if p.Page == 0 && file.Pages() > 1 || p.Page < 0 || p.Page > file.Pages() {
		return nil, fmt.Errorf("choose one of its %d images with --option page=N, counted from 1", file.Pages())
	}
	return file.Image(max(0, p.Page-1))
}

func (p *Product) describe(image *tiff.Image, beside sidecars) (*ingestor.Dataset, error) {
	meta, err := image.Metadata()
	if err != nil {
		return nil, err
	}
	place, err := image.Georeference()
	if err != nil {
		return nil, err
	}
	system, err := beside.override(&meta, &place, p.givenCRS)
	if err == nil && place.Transform == nil && place.ControlPoints == nil {
		place.Transform, err = beside.transform()
	}
	if err != nil {
		return nil, err
	}
	if system == nil {
		if system, err = place.CRS(); err != nil {
			return nil, fmt.Errorf("its reference system: %w; give it with --option crs=EPSG:CODE or as well-known text", err)
		}
	}
	data, err := bandData(p.Name, image, meta)
	if err != nil {
		return nil, err
	}
	dataset := &ingestor.Dataset{Attrs: ingestor.Attrs{"AREA_OR_POINT": "Area"}, Variables: []*ingestor.Variable{data}}
	if place.PixelIsPoint {
		dataset.Attrs["AREA_OR_POINT"] = "Point"
	}
	copyItems(dataset.Attrs, meta.Items)
	describeBands(dataset, data, meta.Bands)
	keepDecodingItems(data, meta)
	georeference(dataset, data, place, system)
	if p.Name == "" || p.Name == "time" || (&ingestor.Dataset{Variables: dataset.Variables[1:]}).Variable(p.Name) != nil {
		return nil, fmt.Errorf("name=%s: a coordinate has that name; choose another", p.Name)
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
