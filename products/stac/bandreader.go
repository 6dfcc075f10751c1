package stac

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
)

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
	return b.readRepeated(region, dst)
}

// readRepeated reads the band's own pixels under a region, and repeats each to fill it.
func (b bandReader) readRepeated(region ingestor.Region, dst []byte) error {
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
