package cf

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// MaskInvalid returns a variable that holds its fill value wherever v is outside its valid range.
// Integers that have no fill value gain one.
func MaskInvalid(v *ingestor.Variable) *ingestor.Variable {
	masked := *v
	encoding := EncodingOf(v.Type, v.Attrs).Within(v.Attrs)
	if !encoding.HasRange() {
		return v
	}
	fill := encoding.Fill()
	if fill == nil {
		fill = encoding.invalidElement()
		masked.Attrs = maps.Clone(v.Attrs)
		masked.Attrs["_FillValue"] = Encoding{Type: v.Type}.attribute(fill)
	}
	size := v.Type.Size()
	masked.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		if err := v.Data.Read(region, dst); err != nil {
			return err
		}
		var block [decodeBlock]float64
		for raw := range slices.Chunk(dst, decodeBlock*size) {
			values := block[:len(raw)/size]
			if encoding.Decode(values, raw) == 0 {
				continue
			}
			for i, value := range values {
				if math.IsNaN(value) {
					copy(raw[i*size:], fill)
				}
			}
		}
		return nil
	})
	return &masked
}

// invalidElement is the least or the greatest integer of the type, whichever the valid range excludes.
func (e Encoding) invalidElement() []byte {
	size := e.Type.Size()
	var least uint64
	if e.Type.IsSigned() {
		least = 1 << (8*size - 1)
	}
	bits := least - 1 // it wraps around to the greatest
	if _, high := extremes(e.Type); !e.valid.excludes(high) {
		bits = least
	}
	return binary.LittleEndian.AppendUint64(nil, bits)[:size]
}
