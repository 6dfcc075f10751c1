// Package geotiff is the product that reads GeoTIFF files. A file becomes the
// variable band_data over band, y and x, named as in rioxarray.
package geotiff

import (
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/products/formats/tiff"
	"github.com/firecube/firecube/products/raster"
)

var format = raster.Format{WorldEndings: []string{".tfw", ".TFW", ".tifw", ".tiffw", ".wld"}}

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:       "geotiff",
		Kind:       ingestor.KindProduct,
		Summary:    "GeoTIFF and COG files, into a Zarr cube",
		Extensions: []string{".tif", ".tiff", ".gtif", ".gtiff", ".geotiff", ".btf"},
		Recognize:  tiff.Recognize,
		Sidecars:   format.SidecarNames,
		New:        func() any { return new(Product) },
	})
}

// Product reads GeoTIFF files. A product of your own can embed it and change its datasets.
type Product struct {
	raster.Options
	Page int `option:"page" shapes:"values" help:"The image to read, counted from 1, where a file holds several at full resolution."`
}

// Dataset reads an item's tags.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	return format.Dataset(ctx, item, &p.Options, p.open)
}

func (p *Product) open(source rawdata.File) (*raster.Image, error) {
	file, err := tiff.Open(source, p.Decode)
	if err != nil {
		return nil, err
	}
	if p.Page == 0 && file.Pages() > 1 || p.Page < 0 || p.Page > file.Pages() {
		return nil, fmt.Errorf("choose one of its %d images with --page N, counted from 1", file.Pages())
	}
	page, err := file.Image(max(0, p.Page-1))
	if err != nil {
		return nil, err
	}
	image := &raster.Image{
		Width: page.Width, Height: page.Height, Bands: page.Bands, Type: page.Type,
		Block: page.Block, Streamed: page.Streamed, Data: page, TIFF: page, Mask: page.Mask,
	}
	if image.Metadata, err = page.Metadata(); err != nil {
		return nil, err
	}
	image.Place, err = page.Georeference()
	image.System = image.Place.CRS
	return image, err
}
