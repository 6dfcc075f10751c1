package hdf4

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// numberType is the type of stored values.
type numberType struct {
	// kind is rawdata.Char for text, and empty if it is not known.
	kind           ingestor.DataType
	isLittleEndian bool
}

var kinds = map[int]ingestor.DataType{
	3: ingestor.Uint8, 4: rawdata.Char, 5: ingestor.Float32, 6: ingestor.Float64,
	20: ingestor.Int8, 21: ingestor.Uint8, 22: ingestor.Int16, 23: ingestor.Uint16,
	24: ingestor.Int32, 25: ingestor.Uint32, 26: ingestor.Int64, 27: ingestor.Uint64,
}

func (t numberType) size() int { return max(t.kind.Size(), 1) }

// swap turns stored values into little-endian ones, and back.
func (t numberType) swap(values []byte) {
	if !t.isLittleEndian && t.size() > 1 {
		codec.SwapBytes(values, t.size())
	}
}

// numberType reads the type of a dataset. It has no kind for the number formats of VAX and Cray.
func (f *file) numberType(g group) (numberType, error) {
	const bigEndian, littleEndian = 1, 4
	refs := g.refs(tagNumberType)
	if len(refs) == 0 {
		return numberType{}, corrupt("it has no type")
	}
	c, err := f.readPlain(key{tagNumberType, refs[0]})
	if err != nil {
		return numberType{}, err
	}
	c.Bytes(1) // the version
	code := c.Uint(1)
	c.Bytes(1) // the width, which follows from the code
	class := c.Uint(1)
	t := numberType{kinds[code], class == littleEndian}
	if t.size() > 1 && class != bigEndian && class != littleEndian {
		t.kind = ""
	}
	return t, checkLength(c, "its type")
}
