package hdf4

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/products/formats/rawdata"
)

const maxRank = 32

// dataset reads the Vgroup of a scientific dataset. A scale that was never written has no Data.
func (f *file) dataset(g group) (*ingestor.Variable, error) {
	t, err := f.numberType(g)
	if err != nil {
		return nil, err
	}
	attrs, leftOut, err := f.attributes(g, t)
	if err != nil {
		return nil, err
	}
	v := &ingestor.Variable{Name: g.name, Attrs: attrs}
	data := &values{file: f, numberType: t}
	isUnlimited, err := f.readDimensions(g, v)
	if err != nil {
		return nil, err
	}
	v.Type, v.Data = data.kind, data
	// The two share one shape, since what is stored may yet amend it.
	data.shape, data.chunks = v.Shape, slices.Clone(v.Shape)

	var stored element
	if refs := g.refs(tagValues); len(refs) > 0 {
		stored, err = f.element(key{tagValues, refs[0]})
	}
	if err == nil && stored.length == 0 && stored.chunking == nil && cf.IsCoordinate(v) {
		v.Data = nil
		return v, nil
	}
	if err == nil {
		err = cmp.Or(data.locate(v, stored, isUnlimited), checkLeftOut(leftOut))
	}
	if _, isSound := errors.AsType[unsupportedError](err); isSound {
		v.Unsupported, err = err, nil
	}
	return v, err
}

// checkLeftOut refuses a dataset whose values would mean something else without the attributes that are left out.
func checkLeftOut(names []string) error {
	for _, name := range names {
		if slices.Contains(decodingNames, name) {
			return unsupportedError{fmt.Errorf("its attribute %s does not state its byte order", name)}
		}
	}
	return nil
}

// decodingNames are the attributes that say what stored values mean.
var decodingNames = slices.Concat(cf.EncodingNames, cf.ValidRangeNames)

// readDimensions gives a variable its dimensions and its shape. It reports whether the first one is unlimited.
func (f *file) readDimensions(g group, v *ingestor.Variable) (isUnlimited bool, err error) {
	for _, ref := range g.refs(tagGroup) {
		dim, err := f.group(ref)
		if err != nil {
			return false, err
		}
		if dim.class == "Dim0.0" || dim.class == "UDim0.0" {
			isUnlimited = isUnlimited || len(v.Dims) == 0 && dim.class == "UDim0.0"
			v.Dims = append(v.Dims, dim.name)
		}
	}
	refs := g.refs(tagDimensions)
	if len(refs) == 0 {
		return false, corrupt("it has no shape")
	}
	c, err := f.readPlain(key{tagDimensions, refs[0]})
	if err != nil {
		return false, err
	}
	v.Shape = c.Uints(c.Uint(2), 4)
	if c.IsShort || len(v.Shape) != len(v.Dims) || len(v.Shape) > maxRank {
		return false, corrupt("its shape %v does not fit its %d dimensions", v.Shape, len(v.Dims))
	}
	return isUnlimited, nil
}

// locate finds where a variable's values are, and amends its shape by what is stored.
func (data *values) locate(v *ingestor.Variable, stored element, isUnlimited bool) error {
	if data.kind == "" {
		return unsupportedError{errors.New("its numbers are of a type or in a format that is not supported")}
	}
	isCompressed := stored.coder != coderNone
	if stored.chunking != nil {
		var err error
		if isCompressed, err = data.readChunking(stored.chunking); err != nil {
			return err
		}
	} else {
		// The recorded length of an unlimited dimension may be stale, or that of another dataset.
		if isUnlimited {
			recordSize, _ := rawdata.ByteCount(v.Shape[1:], data.size())
			v.Shape[0] = stored.length / max(recordSize, 1)
			data.chunks[0] = v.Shape[0]
		}
		data.fill = fillOf(v, data.numberType)
		data.chunkAt = func([]int) (element, error) { return stored, nil }
	}
	chunkSize, chunksFit := rawdata.ByteCount(data.chunks, data.size())
	if _, fits := rawdata.ByteCount(v.Shape, data.size()); !fits || !chunksFit {
		return corrupt("its shape %v is impossible", v.Shape)
	}
	if (isCompressed || stored.chunking != nil) && chunkSize > 0 {
		v.Chunks = slices.Clone(data.chunks)
		data.isStreamed = data.file.Scratch.Suits(chunkSize)
		v.Streamed = data.isStreamed
	}
	return nil
}

// fillOf returns what the library gives for a value that was never written, as it would be stored.
func fillOf(v *ingestor.Variable, t numberType) []byte {
	// The default of an unsigned type has the bits of the signed one's.
	signed := map[ingestor.DataType]ingestor.DataType{
		ingestor.Uint8: ingestor.Int8, ingestor.Uint16: ingestor.Int16, ingestor.Uint32: ingestor.Int32,
	}
	declared := v.Attrs["_FillValue"]
	if character, isText := declared.(string); isText {
		declared = []byte(character)
	}
	fill := rawdata.EncodeFill(t.size(), declared, cf.DefaultFill(cmp.Or(signed[t.kind], t.kind)))
	t.swap(fill)
	return fill
}
