package stac

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/storage/codec"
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
	f.planned.bands = found.bands
	for i, stated := range f.stated.bands[:min(len(f.stated.bands), len(found.bands))] {
		if f.planned.bands[i], err = found.bands[i].amendedBy(stated); err != nil {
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
		switch own := file.bands[n]; {
		case planned.isGuessed && (own.kind.Size() <= 2 || own.kind == ingestor.Float32):
		case planned.isGuessed:
			return fmt.Sprintf("values of type %s, which its item does not state and float32 does not hold", own.kind)
		case own.kind != planned.kind:
			return fmt.Sprintf("values of type %s, and its item says %s", own.kind, planned.kind)
		case own.isPacked && !planned.isPacked:
			return "a scale or an offset that its item lacks"
		case own.noData != nil && !math.IsNaN(*own.noData) && planned.attrs()["_FillValue"] == nil:
			return "a nodata value that its item lacks"
		}
	}
	return ""
}

func (f *imageFile) close() error {
	if f.dataset == nil {
		return nil
	}
	return f.dataset.Close()
}

// bandReader reads one band onto a grid whose pixels divide the band's own.
type bandReader struct {
	file *imageFile
	band int
	// rows and columns are how many pixels each of the band's becomes.
	rows, columns int
	// fill is the variable's missing value, or nil.
	fill []byte
}

func (b bandReader) Read(region ingestor.Region, dst []byte) error {
	if err := b.file.load(); err != nil || region.Len() == 0 {
		return err
	}
	if b.rows == 1 && b.columns == 1 {
		return b.readOwn(region, dst)
	}
	top, left := region.Start[0]/b.rows, region.Start[1]/b.columns
	bottom, right := (region.Start[0]+region.Shape[0]-1)/b.rows, (region.Start[1]+region.Shape[1]-1)/b.columns
	coarse := ingestor.Region{Start: []int{top, left}, Shape: []int{bottom - top + 1, right - left + 1}}
	size := b.file.planned.bands[b.band].kind.Size()
	values := codec.Buffer(coarse.Len() * size)
	defer codec.Recycle(values)
	if err := b.readOwn(coarse, values); err != nil {
		return err
	}
	length := region.Shape[1] * size
	for y := range region.Shape[0] {
		row := dst[y*length:][:length]
		if repeats := y > 0 && (region.Start[0]+y)%b.rows != 0; repeats {
			copy(row, dst[(y-1)*length:])
			continue
		}
		source := values[((region.Start[0]+y)/b.rows-top)*coarse.Shape[1]*size:]
		for x := range region.Shape[1] {
			copy(row[x*size:][:size], source[((region.Start[1]+x)/b.columns-left)*size:])
		}
	}
	return nil
}

// readOwn reads the band's own pixels, and gives the missing ones the item's nodata value.
func (b bandReader) readOwn(region ingestor.Region, dst []byte) error {
	data := b.file.data
	if len(data.Shape) > 2 {
		region.Start, region.Shape = append([]int{b.band}, region.Start...), append([]int{1}, region.Shape...)
	}
	if b.file.planned.bands[b.band].isGuessed {
		return b.file.blame(b.readAsFloats(region, dst))
	}
	if err := data.Data.Read(region, dst); err != nil {
		return b.file.blame(err)
	}
	own := cf.EncodingOf(data.Type, data.Attrs).Fill()
	if own == nil || b.fill == nil || bytes.Equal(own, b.fill) {
		return nil
	}
	for at := 0; at < len(dst); at += len(own) {
		if value := dst[at:][:len(own)]; bytes.Equal(value, own) {
			copy(value, b.fill)
		}
	}
	return nil
}

// readAsFloats applies the file's nodata value, and its scale unless the item has one.
func (b bandReader) readAsFloats(region ingestor.Region, dst []byte) error {
	data := b.file.data
	raw := codec.Buffer(region.Len() * data.Type.Size())
	defer codec.Recycle(raw)
	if err := data.Data.Read(region, raw); err != nil {
		return err
	}
	encoding := cf.EncodingOf(data.Type, data.Attrs)
	if b.file.planned.bands[b.band].isPacked {
		encoding.Scale, encoding.Offset = 1, 0
	}
	row := make([]float64, region.Shape[len(region.Shape)-1])
	for at := 0; at < region.Len(); at += len(row) {
		encoding.Decode(row, raw[at*data.Type.Size():])
		for i, value := range row {
			if element := dst[(at+i)*len(b.fill):]; math.IsNaN(value) {
				copy(element, b.fill)
			} else {
				binary.LittleEndian.PutUint32(element, math.Float32bits(float32(value)))
			}
		}
	}
	return nil
}
