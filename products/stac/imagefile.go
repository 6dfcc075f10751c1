package stac

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// imageVariable is what the products for images call the bands.
const imageVariable = "band_data"

// imageFile is an asset that is opened when its values are first read, and then checked against its plan.
type imageFile struct {
	*asset
	planned image
	open    func() (*ingestor.Dataset, error)

	once    sync.Once
	dataset *ingestor.Dataset
	data    *ingestor.Variable
	err     error
}

// plan settles the image, by its file where the item says too little or is not trusted.
func (f *imageFile) plan(readHeader bool) error {
	f.planned = f.stated
	if f.stated.isKnown() && !readHeader {
		return nil
	}
	dataset, err := f.open()
	if err != nil {
		return err
	}
	defer dataset.Close()
	found, _, err := imageOf(dataset)
	if err != nil {
		return err
	}
	if found.isKnown() {
		f.planned.grid = found.grid
	}
	if !f.planned.isKnown() {
		return errors.New("neither the item nor the file says where it lies; leave it out with --assets")
	}
	// Nothing then says which of the item's scales is whose.
	if len(f.stated.bands) > len(found.bands) && f.stated.scalesDiffer() {
		return fmt.Errorf("its item gives it %d bands whose scales differ, and its file has %d; "+
			"list its own bands in the asset, or leave it out with --assets", len(f.stated.bands), len(found.bands))
	}
	f.planned.bands = found.bands
	for i, own := range found.bands {
		stated := f.stated.unlisted
		if i < len(f.stated.bands) {
			stated = f.stated.bands[i]
		}
		if f.planned.bands[i], err = own.amendedBy(stated); err != nil {
			return err
		}
	}
	return nil
}

// amendedBy returns a file's band with what its item says of the meaning of its values.
func (b band) amendedBy(stated band) (band, error) {
	if stated.isPacked && b.kind.IsFloat() && !stated.kind.IsFloat() {
		return b, errors.New("its item gives a scale for integers, and its file reads as floats, " +
			"so the scale may be applied already; leave it out with --assets")
	}
	if stated.isPacked {
		b.scale, b.offset, b.isPacked = stated.scale, stated.offset, true
	}
	b.noData, b.unit = cmp.Or(stated.noData, b.noData), cmp.Or(stated.unit, b.unit)
	return b, nil
}

// imageOf describes the dataset of an image.
func imageOf(dataset *ingestor.Dataset) (found image, data *ingestor.Variable, _ error) {
	data = dataset.Variable(imageVariable)
	if data == nil || len(data.Shape) < 2 {
		return found, nil, errors.New("its item calls it an image, which it is not; mend the item")
	}
	rank := len(data.Shape)
	found.height, found.width = data.Shape[rank-2], data.Shape[rank-1]
	grids, err := geo.Groups(dataset)[0].Grids()
	if place := grids[data]; place != nil && place.Transform != nil {
		found.transform, found.system = *place.Transform, place.System.WKT()
		if place.System.EPSG != 0 {
			found.system = fmt.Sprintf("EPSG:%d", place.System.EPSG)
		}
	}
	encoding := cf.EncodingOf(data.Type, data.Attrs)
	own := band{kind: data.Type, unit: data.Attrs.Text("units")}
	own.scale, own.offset, own.isPacked = encoding.Scale, encoding.Offset, encoding.Packed()
	if noData, has := cf.Number(data.Attrs, "_FillValue"); has {
		own.noData = &noData
	}
	for range ingestor.Whole(data.Shape[:rank-2]).Len() {
		found.bands = append(found.bands, own)
	}
	return found, data, err
}

func (f *imageFile) load() error {
	f.once.Do(func() {
		if f.dataset, f.err = f.open(); f.err != nil {
			return
		}
		var found image
		if found, f.data, f.err = imageOf(f.dataset); f.err != nil {
			return
		}
		if difference := f.planned.contradictedBy(found); difference != "" {
			f.err = fmt.Errorf("its file has %s; --read-headers goes by the files", difference)
		}
	})
	return f.blame(f.err)
}

// contradictedBy returns what a file has that was not planned for, or nothing. The item's scale and nodata win.
func (i image) contradictedBy(file image) string {
	switch {
	case file.height != i.height || file.width != i.width || len(file.bands) != len(i.bands):
		return fmt.Sprintf("%d bands of %d by %d pixels, and its item says %d of %d by %d",
			len(file.bands), file.height, file.width, len(i.bands), i.height, i.width)
	case file.isKnown() && !i.isAt(file.grid):
		return "another place than its item says"
	case file.isKnown() && !sameSystem(i.system, file.system):
		return "another reference system than its item says"
	}
	for n, planned := range i.bands {
		if difference := planned.contradictedBy(file.bands[n]); difference != "" {
			return difference
		}
	}
	return ""
}

func (b band) contradictedBy(file band) string {
	fitsFloat32 := file.kind.Size() <= 2 || file.kind == ingestor.Float32
	hasOwnScale := file.isPacked && !b.isPacked
	hasNoData := file.noData != nil && !math.IsNaN(*file.noData)
	switch {
	case b.isGuessed && !fitsFloat32:
		return fmt.Sprintf("values of type %s, which its item does not state and float32 does not hold", file.kind)
	case b.isGuessed && hasOwnScale && b.noData != nil:
		// Once the file's scale is applied, the item's nodata value would mark other pixels.
		return "a scale or an offset, and its item gives only a nodata value"
	case b.isGuessed:
		return ""
	case file.kind != b.kind:
		return fmt.Sprintf("values of type %s, and its item says %s", file.kind, b.kind)
	case hasOwnScale:
		return "a scale or an offset that its item lacks"
	case hasNoData && b.attrs()["_FillValue"] == nil:
		return "a nodata value that its item lacks"
	}
	return ""
}

func (f *imageFile) close() error {
	if f.dataset == nil {
		return nil
	}
	return f.dataset.Close()
}
