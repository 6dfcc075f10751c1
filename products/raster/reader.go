package raster

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/tiff"
	"github.com/firecube/firecube/storage/codec"
)

// bandReader reads an image for a variable that may lack the band dimension.
type bandReader struct {
	image  ingestor.Reader
	chunks []int
	rank   int
}

// withBand puts a band in front of indexes that have only a row and a column.
func withBand(indexes []int, band int) []int { return append([]int{band}[:3-len(indexes)], indexes...) }

func (b bandReader) Read(region ingestor.Region, dst []byte) error {
	return b.image.Read(ingestor.Region{Start: withBand(region.Start, 0), Shape: withBand(region.Shape, 1)}, dst)
}

func (b bandReader) Overviews() (overviews []*ingestor.Variable, _ error) {
	full, asStored := b.image.(*tiff.Image)
	if !asStored {
		return nil, nil
	}
	images, err := full.Overviews()
	for _, image := range images {
		skipped, shape := len(b.chunks)-b.rank, []int{image.Bands, image.Height, image.Width}
		overviews = append(overviews, &ingestor.Variable{
			Shape: shape[skipped:], Chunks: image.Block[skipped:], Streamed: image.Streamed,
			Data: bandReader{image, image.Block[:], b.rank},
		})
	}
	return overviews, err
}

func (b bandReader) Offers(form ingestor.ChunkForm) bool {
	_, asStored := b.image.(*tiff.Image)
	return asStored && (form == ingestor.BytePlanes || form == ingestor.InFile)
}

func (b bandReader) ReadChunk(chunk []int, form ingestor.ChunkForm, dst []byte) (ingestor.Chunk, error) {
	if form == ingestor.InFile {
		return b.locate(chunk)
	}
	box := ingestor.Whole(b.chunks)
	for d, position := range withBand(chunk, 0) {
		box.Start[d] = position * b.chunks[d]
	}
	filled, err := b.image.(*tiff.Image).ReadPlanes(box, dst)
	return ingestor.Planes(dst, filled, err)
}

func (b bandReader) locate(chunk []int) (located ingestor.Chunk, err error) {
	image := b.image.(*tiff.Image)
	located.Layout = image.Layout()
	if located.Layout == nil {
		return located, nil
	}
	located.Layout.Chunks = located.Layout.Chunks[len(b.chunks)-b.rank:]
	if chunk != nil {
		located.Place, err = image.Locate(withBand(chunk, 0))
	}
	return located, err
}

// unpacked reads floats: each band by its own scale and offset, and NaN where it has no data.
type unpacked struct {
	image     *Image
	encodings []cf.Encoding
	kind      ingestor.DataType
}

func (u unpacked) Read(region ingestor.Region, dst []byte) error {
	size, pixels := u.image.Type.Size(), region.Shape[1]*region.Shape[2]
	raw := codec.Buffer(region.Len() * size)
	defer codec.Recycle(raw)
	if err := u.image.Data.Read(region, raw); err != nil {
		return err
	}
	mask, err := u.mask(region)
	if err != nil {
		return err
	}
	defer codec.Recycle(mask)
	nan := cf.EncodingOf(u.kind, nil).Fill()
	row := make([]float64, region.Shape[2])
	for at := 0; at < region.Len(); at += len(row) {
		u.encodings[region.Start[0]+at/pixels].Decode(row, raw[at*size:])
		valid := mask[at%len(mask):]
		for i, value := range row {
			switch element := dst[(at+i)*len(nan):]; {
			case valid[i] == 0 || math.IsNaN(value):
				copy(element, nan)
			case u.kind == ingestor.Float32:
				binary.LittleEndian.PutUint32(element, math.Float32bits(float32(value)))
			default:
				binary.LittleEndian.PutUint64(element, math.Float64bits(value))
			}
		}
	}
	return nil
}

// mask returns flags that repeat over the region: one row, one band or all of it.
func (u unpacked) mask(region ingestor.Region) ([]byte, error) {
	if u.image.Mask == nil {
		return slices.Repeat([]byte{1}, region.Shape[2]), nil
	}
	if u.image.Mask.Bands == 1 {
		region = ingestor.Region{Start: withBand(region.Start[1:], 0), Shape: withBand(region.Shape[1:], 1)}
	}
	mask := codec.Buffer(region.Len())
	return mask, u.image.Mask.Read(region, mask)
}
