package netcdf4

import (
	"encoding/binary"
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/hdf5"
	"github.com/firecube/firecube/storage/codec"
)

// extended is a variable that is shorter than its unlimited dimension, and so ends in fill values.
type extended struct {
	stored *hdf5.Dataset
	fill   []byte
	text   string
}

func extend(d *hdf5.Dataset) extended {
	e := extended{stored: d, text: d.Attrs.Text("_FillValue")}
	width := max(d.Type.Size(), 1)
	for _, value := range []any{d.Attrs["_FillValue"], defaultFill(d.Type), make([]byte, width)} {
		if value != nil && binary.Size(value) == width {
			e.fill, _ = binary.Append(nil, binary.LittleEndian, value) // it has a size, so it cannot fail
			break
		}
	}
	return e
}

// defaultFill is the NetCDF library's fill value for a type, or nil.
func defaultFill(kind ingestor.DataType) any {
	const float = 9.9692099683868690e+36
	return map[ingestor.DataType]any{
		ingestor.Int8: int8(-math.MaxInt8), ingestor.Uint8: uint8(math.MaxUint8),
		ingestor.Int16: int16(-math.MaxInt16), ingestor.Uint16: uint16(math.MaxUint16),
		ingestor.Int32: int32(-math.MaxInt32), ingestor.Uint32: uint32(math.MaxUint32),
		ingestor.Int64: int64(1 - math.MaxInt64), ingestor.Uint64: uint64(math.MaxUint64 - 1),
		ingestor.Float32: float32(float), ingestor.Float64: float64(float),
	}[kind]
}

func (e extended) Read(region ingestor.Region, dst []byte) error {
	codec.Fill(dst, e.fill)
	return readWritten(e.stored.Shape, region, dst, len(e.fill), e.stored.Read)
}

func (e extended) ReadText(region ingestor.Region, dst []string) error {
	for i := range dst {
		dst[i] = e.text
	}
	return readWritten(e.stored.Shape, region, dst, 1, e.stored.ReadText)
}

// readWritten overwrites the part of a region that lies within the stored shape.
func readWritten[T any](shape []int, region ingestor.Region, dst []T, width int, read func(ingestor.Region, []T) error) error {
	part := region.Intersect(ingestor.Whole(shape))
	values := make([]T, part.Len()*width)
	if err := read(part, values); err != nil {
		return err
	}
	ingestor.CopyRegion(dst, region, values, part, width)
	return nil
}
