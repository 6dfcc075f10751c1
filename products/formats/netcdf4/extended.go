package netcdf4

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/hdf5"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// extended is a variable that is shorter than its unlimited dimension, and so ends in fill values.
type extended struct {
	stored *hdf5.Dataset
	fill   []byte
	text   string
}

func extend(d *hdf5.Dataset) extended {
	fill := rawdata.EncodeFill(max(d.Type.Size(), 1), d.Attrs["_FillValue"], cf.DefaultFill(d.Type))
	return extended{stored: d, fill: fill, text: d.Attrs.Text("_FillValue")}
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
func readWritten[T any](
	shape []int, region ingestor.Region, dst []T, width int, read func(ingestor.Region, []T) error,
) error {
	part := region.Intersect(ingestor.Whole(shape))
	values := make([]T, part.Len()*width)
	if err := read(part, values); err != nil {
		return err
	}
	ingestor.CopyRegion(dst, region, values, part, width)
	return nil
}
