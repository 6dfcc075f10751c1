package raster

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/tiff"
)

// bandData keeps values as they are stored wherever CF attributes can say how they decode.
func bandData(name string, image *Image) (*ingestor.Variable, error) {
	meta := image.Metadata
	v := &ingestor.Variable{
		Name: name, Dims: []string{"band", "y", "x"}, Shape: []int{image.Bands, image.Height, image.Width},
		Type: image.Type, Attrs: ingestor.Attrs{}, Data: image.Data, Streamed: image.Streamed,
	}
	var fills []any
	var encodings []cf.Encoding
	for i, band := range meta.Bands {
		fill, err := noData(band.NoData, image.Type)
		if err != nil {
			return nil, err
		}
		fills = append(fills, fill)
		encodings = append(encodings, cf.EncodingOf(image.Type, packingAttrs(band, fill)))
		if fill != nil && image.TIFF != nil {
			image.TIFF.SetNoData(i, encodings[i].Fill())
		}
	}
	if fills[0] != nil && image.TIFF != nil {
		image.TIFF.Fill = encodings[0].Fill()
	}
	isComplex := image.Type == ingestor.Complex64 || image.Type == ingestor.Complex128
	isScaled := func(b tiff.Band) bool { return len(packingAttrs(b, nil)) > 0 }
	switch {
	case isComplex && (image.Mask != nil || slices.ContainsFunc(meta.Bands, isScaled)):
		return nil, errors.New("complex bands with a mask, a scale or an offset are not supported")
	case isComplex && meta.Bands[0].NoData != "":
		v.Attrs["nodata"] = meta.Bands[0].NoData
	case image.Mask == nil && len(slices.Compact(slices.Clone(encodings))) == 1:
		v.Attrs = packingAttrs(meta.Bands[0], fills[0])
	default:
		v.Type = ingestor.Float64
		fitsFloat32 := image.Type.Size() <= 2 || image.Type == ingestor.Float32
		if fitsFloat32 && !slices.ContainsFunc(encodings, cf.Encoding.Packed) {
			v.Type = ingestor.Float32
		}
		v.Data = unpacked{image, encodings, v.Type}
	}
	if len(meta.Colors) > 0 {
		v.Attrs["colormap"] = meta.Colors
	}
	chunks := chunksOf(image, v.Type.Size())
	v.Chunks = chunks
	if image.Bands == 1 {
		v.Dims, v.Shape, v.Chunks = v.Dims[1:], v.Shape[1:], v.Chunks[1:]
	}
	v.Data = bandReader{v.Data, chunks, len(v.Shape)}
	return v, nil
}

func packingAttrs(band tiff.Band, fill any) ingestor.Attrs {
	attrs := ingestor.Attrs{}
	if fill != nil {
		attrs["_FillValue"] = fill
	}
	if band.Scale != 1 || band.Offset != 0 {
		attrs["scale_factor"], attrs["add_offset"] = band.Scale, band.Offset
	}
	return attrs
}

// noData returns the missing value as an attribute, or nil if no value of the type equals it.
func noData(text string, kind ingestor.DataType) (any, error) {
	if text == "" {
		return nil, nil
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	switch lower := strings.ToLower(text); {
	case strings.Contains(lower, "nan") || strings.Contains(lower, "#ind"): // as C libraries print it
		value = math.NaN()
	case errors.Is(err, strconv.ErrRange):
		value = math.Copysign(math.MaxFloat64, value)
	case err != nil:
		return nil, fmt.Errorf("its nodata value %q is not a number", text)
	}
	var fill any = value
	if signed, err := strconv.ParseInt(text, 10, 64); err == nil && !kind.IsFloat() {
		fill = signed
	} else if unsigned, err := strconv.ParseUint(text, 10, 64); err == nil && !kind.IsFloat() {
		fill = unsigned
	} else if kind == ingestor.Float32 && math.Abs(math.Abs(value)/math.MaxFloat32-1) < 1e-5 {
		fill = float32(math.Copysign(math.MaxFloat32, value)) // the largest float, printed short
	} else if kind == ingestor.Float32 {
		fill = float32(value)
	} else if !kind.IsFloat() && value == math.Trunc(value) && math.Abs(value) < 1<<63 {
		fill = int64(value)
	}
	if cf.EncodingOf(kind, ingestor.Attrs{"_FillValue": fill}).Fill() == nil {
		return nil, nil
	}
	return fill, nil
}

// chunksOf joins whole blocks, as a strip or a small tile would make a poor chunk of a cube.
func chunksOf(image *Image, size int) []int {
	const goal = 1 << 20
	chunks, shape := image.Block, [3]int{image.Bands, image.Height, image.Width}
	for chunks[0]*chunks[1]*chunks[2]*size < goal && (chunks[1] < shape[1] || chunks[2] < shape[2]) {
		if chunks[2] < shape[2] && (chunks[2] <= chunks[1] || chunks[1] >= shape[1]) {
			chunks[2] *= 2
		} else {
			chunks[1] *= 2
		}
	}
	return []int{chunks[0], min(chunks[1], shape[1]), min(chunks[2], shape[2])}
}
