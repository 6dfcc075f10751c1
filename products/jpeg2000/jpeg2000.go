// Package jpeg2000 is the product that reads georeferenced JPEG 2000 files, such as Sentinel-2's.
// A file becomes the same dataset as a GeoTIFF does.
package jpeg2000

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/products/formats/jpeg2000"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/products/formats/tiff"
	"github.com/firecube/firecube/products/raster"
)

var format = raster.Format{WorldEndings: []string{".j2w", ".J2W", ".jp2w", ".wld"}}

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:       "jpeg2000",
		Kind:       ingestor.KindProduct,
		Summary:    "Georeferenced JPEG 2000 files, such as Sentinel-2's, into a Zarr cube",
		Extensions: []string{".jp2", ".j2k"},
		Recognize:  jpeg2000.Recognize,
		Sidecars:   format.SidecarNames,
		New:        func() any { return new(Product) },
	})
}

// Product reads JPEG 2000 files. A product of your own can embed it and change its datasets.
type Product struct{ raster.Options }

// Dataset reads an item's boxes and its main header.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	return format.Dataset(ctx, item, &p.Options, p.open)
}

func (p *Product) open(file rawdata.File) (*raster.Image, error) {
	source, err := jpeg2000.Open(file, file.Size)
	if err != nil {
		return nil, err
	}
	data := newSamples(source, file.Scratch)
	image := &raster.Image{
		Width: source.Width, Height: source.Height, Bands: len(source.Components), Type: data.kind,
		Block: data.block(), Streamed: data.isStreamed, Data: data,
		System: func() (*geo.CRS, error) { return nil, nil },
	}
	if image.Metadata, err = p.metadata(source); err != nil {
		return nil, fmt.Errorf("its GDAL metadata: %w", err)
	}
	// As in GDAL, GeoJP2 counts before GML-JP2.
	if source.GeoTIFF != nil {
		if image.Place, err = p.readGeoJP2(source.GeoTIFF); err != nil {
			return nil, fmt.Errorf("its GeoJP2 box: %w", err)
		}
		image.System = image.Place.CRS
	}
	if source.GML != nil && image.Place.Transform == nil && image.Place.ControlPoints == nil {
		if err := p.placeByGML(image, source.GML); err != nil {
			return nil, fmt.Errorf("its GML-JP2 box: %w", err)
		}
	}
	return image, nil
}

func (p *Product) readGeoJP2(box []byte) (tiff.Georeference, error) {
	file, err := tiff.Open(rawdata.InMemory(box), p.Decode)
	if err != nil {
		return tiff.Georeference{}, err
	}
	return file.Georeference(0)
}

// metadata returns the palette, and the items that GDAL writes into a box.
func (p *Product) metadata(source *jpeg2000.Image) (tiff.Metadata, error) {
	meta := tiff.Metadata{Items: map[string]string{}}
	for range source.Components {
		meta.Bands = append(meta.Bands, tiff.Band{Scale: 1, Items: map[string]string{}})
	}
	for _, colour := range bytes.Join(source.Palette, nil) {
		meta.Colors = append(meta.Colors, int(colour)*0x101) // a TIFF's colours have 16 bits
	}
	for _, document := range source.XML {
		if !bytes.HasPrefix(document, []byte("<GDALMultiDomainMetadata>")) {
			continue
		}
		var own tiff.Auxiliary
		if err := p.parseXML(document, &own); err != nil {
			return meta, err
		}
		if err := own.Override(&meta, new(tiff.Georeference)); err != nil {
			return meta, err
		}
	}
	return meta, nil
}

func (p *Product) parseXML(document []byte, into any) error {
	text, err := p.Decode(string(document))
	if err != nil {
		return err
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	return decoder.Decode(into)
}
