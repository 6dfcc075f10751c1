package raster

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/tiff"
	"github.com/firecube/firecube/storage/codec"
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
	switch {
	case isComplex && (image.Mask != nil || slices.ContainsFunc(meta.Bands, func(b tiff.Band) bool { return len(packingAttrs(b, nil)) > 0 })):
		return nil, errors.New("complex bands with a mask, a scale or an offset are not supported")
	case isComplex && meta.Bands[0].NoData != "":
		v.Attrs["nodata"] = meta.Bands[0].NoData
	case image.Mask == nil && len(slices.Compact(slices.Clone(encodings))) == 1:
		v.Attrs = packingAttrs(meta.Bands[0], fills[0])
	default:
		if v.Type = ingestor.Float64; !slices.ContainsFunc(encodings, cf.Encoding.Packed) && (image.Type.Size() <= 2 || image.Type == ingestor.Float32) {
			v.Type = ingestor.Float32
		}
		v.Data = unpacked{image, encodings, v.Type}
	}
	if len(meta.Colors) > 0 {
		v.Attrs["colormap"] = meta.Colors
	}
	chunks := chunksOf(image, v.Type.Size())
	if v.Chunks = chunks; image.Bands == 1 {
		v.Dims, v.Shape, v.Chunks = v.Dims[1:], v.Shape[1:], v.Chunks[1:]
	}
	v.Data = bandReader{v.Data, chunks, len(v.Shape)}
	return v, nil
}

// bandReader reads an image for a variable that may lack the band dimension.
type bandReader struct {
	image  ingestor.Reader
	chunks []int
	rank   int
}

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
	if located.Layout = image.Layout(); located.Layout == nil {
		return located, nil
	}
	located.Layout.Chunks = located.Layout.Chunks[len(b.chunks)-b.rank:]
	if chunk != nil {
		located.Place, err = image.Locate(withBand(chunk, 0))
	}
	return located, err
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
		region = ingestor.Region{Start: []int{0, region.Start[1], region.Start[2]}, Shape: []int{1, region.Shape[1], region.Shape[2]}}
	}
	mask := codec.Buffer(region.Len())
	return mask, u.image.Mask.Read(region, mask)
}

// describeBands makes what differs between bands a coordinate, so that files with other bands are refused.
func describeBands(dataset *ingestor.Dataset, data *ingestor.Variable, bands []tiff.Band) {
	var numbers []int64
	var descriptions, units []string
	for i, band := range bands {
		numbers, descriptions, units = append(numbers, int64(i+1)), append(descriptions, band.Description), append(units, band.Units)
	}
	dims, shape := []string{"band"}, []int{len(bands)}
	if len(slices.Compact(slices.Clone(units))) > 1 {
		addCoordinate(dataset, data, ingestor.NewTextVariable("band_units", dims, shape, units, nil))
	} else if units[0] != "" {
		data.Attrs["units"] = units[0]
	}
	if len(bands) == 1 {
		if copyItems(data.Attrs, bands[0].Items); descriptions[0] != "" {
			data.Attrs["long_name"] = descriptions[0]
		}
		return
	}
	attrs := ingestor.Attrs{}
	for i, band := range bands {
		own := ingestor.Attrs{}
		copyItems(own, band.Items)
		for key, value := range own {
			attrs[fmt.Sprintf("band_%d_%s", i+1, key)] = value
		}
	}
	dataset.Variables = append(dataset.Variables, ingestor.NewVariable("band", dims, shape, numbers, attrs))
	if strings.Join(descriptions, "") != "" {
		data.Attrs["long_name"] = descriptions
		addCoordinate(dataset, data, ingestor.NewTextVariable("band_description", dims, shape, descriptions, nil))
	}
}

var (
	// decodingItems say how to read the values. GDAL does not act on them, but a CF reader would.
	decodingItems = slices.Concat(cf.EncodingNames, cf.ValidRangeNames)
	// structuralItems are what GDAL carries over about the other variables of a NetCDF file.
	structuralItems = []string{"coordinates", "grid_mapping", "bounds", "ancillary_variables", "dtype", ""}
)

// copyItems leaves out one file's statistics, and what a CF reader would act on.
func copyItems(attrs ingestor.Attrs, items map[string]string) {
	for key, value := range items {
		isActive := slices.Contains(decodingItems, key) || slices.Contains(structuralItems, key)
		if _, taken := attrs[key]; !taken && !isActive && !strings.HasPrefix(key, "STATISTICS_") {
			attrs[key] = value
		}
	}
}

// keepDecodingItems keeps them on the variable under names that no reader acts on. They are not applied, as producers
// differ in what they mean by them: some divide by scale_factor. An item that repeats what is applied is left out.
func keepDecodingItems(data *ingestor.Variable, meta tiff.Metadata) {
	for _, key := range decodingItems {
		var values []string
		isNews := false
		for _, band := range meta.Bands {
			value := cmp.Or(band.Items[key], meta.Items[key])
			values, isNews = append(values, value), isNews || value != "" && !repeats(band, key, value)
		}
		name := "tiff_" + strings.TrimPrefix(key, "_")
		if isNews && len(slices.Compact(slices.Clone(values))) == 1 {
			data.Attrs[name] = values[0]
		} else if isNews {
			data.Attrs[name] = values
		}
	}
}

func repeats(band tiff.Band, key, text string) bool {
	applied := map[string]float64{"scale_factor": band.Scale, "add_offset": band.Offset}
	if noData, err := strconv.ParseFloat(band.NoData, 64); err == nil {
		applied["_FillValue"], applied["missing_value"] = noData, noData
	}
	value, err := strconv.ParseFloat(text, 32)
	own, isApplied := applied[key]
	return err == nil && isApplied && cmp.Compare(float32(value), float32(own)) == 0
}
