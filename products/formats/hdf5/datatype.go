package hdf5

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// The classes of datatype (IV.A.2.d).
const (
	classInteger = iota
	classFloat
	classTime
	classString
	classBitfield
	classOpaque
	classCompound
	classReference
	classEnum
	classVariable
	classArray
	classComplex
)

// How a fixed-length string ends.
const (
	nulTerminated = iota
	nulPadded
	spacePadded
)

type datatype struct {
	class int
	size  int
	// kind is what the values are read as, and empty if nothing fits.
	kind ingestor.DataType
	// swap is the size of a big-endian word, or 0.
	swap int
	// precision, unless 0, is how many bits from bitOffset hold an integer.
	precision, bitOffset int
	padding              int
	base                 *datatype // of an enum, array or variable-length type
	shape                []int     // of an array
	members              []member  // of a compound or enum
	values               []byte    // of an enum's members, little-endian
}

type member struct {
	name   string
	offset int
	*datatype
}

func (c *cursor) datatype(depth int) datatype {
	first, flags, size := c.u8(), c.count(3), c.u32()
	t, version := datatype{class: first & 0x0f, size: size}, first>>4
	if version < 1 || version > 5 || t.class > classComplex || size == 0 || depth > maxDepth {
		c.corrupt("a datatype is unknown, empty or nested too deeply")
	}
	if c.err != nil {
		return datatype{size: 1}
	}
	switch t.class {
	case classInteger, classBitfield:
		c.integer(&t, flags)
	case classFloat:
		c.float(&t, flags)
	case classTime:
		c.skip(2)
	case classString:
		t.kind, t.padding = ingestor.String, flags&0x0f
	case classOpaque:
		c.skip(flags & 0xff)
	case classCompound:
		c.compound(&t, version, flags&0xffff, depth)
	case classEnum:
		c.enum(&t, version, flags&0xffff, depth)
	case classVariable:
		t.base = c.nested(depth)
		if flags&0x0f == 1 {
			t.kind = ingestor.String
		}
		if size != 8+c.offsetSize {
			c.corrupt("a variable-length type has %d bytes", size)
		}
	case classArray:
		c.array(&t, version, depth)
	case classComplex:
		t.setComplex(c.nested(depth))
	}
	return t
}

func (c *cursor) nested(depth int) *datatype {
	c.spend(0)
	t := c.datatype(depth + 1)
	return &t
}

func (c *cursor) integer(t *datatype, flags int) {
	kinds := [...]ingestor.DataType{1: ingestor.Uint8, 2: ingestor.Uint16, 4: ingestor.Uint32, 8: ingestor.Uint64}
	if t.class == classInteger && flags&0x08 != 0 {
		kinds = [...]ingestor.DataType{1: ingestor.Int8, 2: ingestor.Int16, 4: ingestor.Int32, 8: ingestor.Int64}
	}
	offset, precision := c.u16(), c.u16()
	if precision == 0 || offset+precision > 8*t.size {
		c.corrupt("an integer type has bits outside its bytes")
	} else if t.size < len(kinds) {
		t.kind = kinds[t.size]
	}
	if precision < 8*t.size {
		t.precision, t.bitOffset = precision, offset
	}
	if flags&1 != 0 && t.size > 1 {
		t.swap = t.size
	}
}

func (c *cursor) float(t *datatype, flags int) {
	// Size, sign bit, offset, precision, place and size of exponent and mantissa, bias.
	switch [...]int{t.size, flags >> 8 & 0xff, c.u16(), c.u16(), c.u8(), c.u8(), c.u8(), c.u8(), c.u32()} {
	case [...]int{2, 15, 0, 16, 10, 5, 0, 10, 15}:
		t.kind = ingestor.Float16
	case [...]int{4, 31, 0, 32, 23, 8, 0, 23, 127}:
		t.kind = ingestor.Float32
	case [...]int{8, 63, 0, 64, 52, 11, 0, 52, 1023}:
		t.kind = ingestor.Float64
	}
	if vaxOrder := flags&0x40 != 0; vaxOrder {
		t.kind = ""
	}
	if flags&1 != 0 {
		t.swap = t.size
	}
}

func nameAlignment(version int) int {
	if version < 3 {
		return 8
	}
	return 1
}

func (c *cursor) compound(t *datatype, version, count, depth int) {
	offsetSize := 4
	if version >= 3 {
		offsetSize = bytesFor(t.size)
	}
	for ; count > 0 && c.err == nil; count-- {
		m := member{name: c.name(nameAlignment(version)), offset: c.count(offsetSize)}
		var shape []int
		if version == 1 {
			rank := c.u8()
			c.skip(11)
			shape = c.sizes(4, 4)[:min(rank, 4)]
		}
		m.datatype = c.nested(depth)
		if len(shape) > 0 {
			size, _ := rawdata.ByteCount(shape, m.size)
			m.datatype = &datatype{class: classArray, size: size, shape: shape, base: m.datatype}
		}
		if m.size == 0 || m.offset+m.size > t.size {
			c.corrupt("member %q lies outside its compound type", m.name)
		}
		t.members = append(t.members, m)
	}
	// Before HDF5 2.0, h5py and NetCDF keep a complex number as such a pair.
	if m := t.members; len(m) == 2 && m[0].name == "r" && m[1].name == "i" &&
		m[0].offset == 0 && m[1].offset == m[0].size && m[0].kind == m[1].kind && m[0].swap == m[1].swap {
		t.setComplex(m[0].datatype)
	}
}

func (t *datatype) setComplex(part *datatype) {
	switch {
	case part.kind == ingestor.Float32 && t.size == 8:
		t.kind, t.swap = ingestor.Complex64, part.swap
	case part.kind == ingestor.Float64 && t.size == 16:
		t.kind, t.swap = ingestor.Complex128, part.swap
	}
}

func (c *cursor) enum(t *datatype, version, count, depth int) {
	base := c.nested(depth)
	if base.class != classInteger || base.size != t.size {
		c.corrupt("an enum is not based on an integer of its size")
		return
	}
	*t = *base
	t.class = classEnum
	for i := 0; i < count && c.err == nil; i++ {
		t.members = append(t.members, member{name: c.name(nameAlignment(version))})
	}
	t.values = slices.Clone(c.bytes(count * t.size))
	t.toLittleEndian(t.values)
	// This is how h5py keeps a boolean.
	if string(t.values) == "\x00\x01" && count == 2 && t.members[0].name == "FALSE" && t.members[1].name == "TRUE" {
		t.kind, t.members = ingestor.Bool, nil
	}
}

func (c *cursor) array(t *datatype, version, depth int) {
	rank := c.u8()
	if version < 3 {
		c.skip(3)
	}
	t.shape = c.sizes(rank, 4)
	if version < 3 {
		c.skip(4 * rank) // a permutation that the library never used
	}
	t.base = c.nested(depth)
	if size, _ := rawdata.ByteCount(t.shape, t.base.size); size != t.size {
		c.corrupt("an array type has the wrong size")
	}
}

// whyUnreadable names a type that has no kind.
func (t *datatype) whyUnreadable() error {
	switch t.class {
	case classInteger, classBitfield, classEnum:
		return fmt.Errorf("it holds integers of %d bytes", t.size)
	case classFloat, classComplex:
		return errors.New("it holds floating-point numbers that are not IEEE half, single or double precision")
	}
	names := map[int]string{
		classTime: "the HDF5 time", classOpaque: "an opaque", classCompound: "a compound",
		classReference: "a reference", classVariable: "a variable-length (ragged)",
	}
	return fmt.Errorf("it has %s type, which Zarr lacks", names[t.class])
}

// isPlain reports whether stored values need no toLittleEndian.
func (t *datatype) isPlain() bool { return t.swap == 0 && t.precision == 0 }

// toLittleEndian turns stored numbers into values of t.kind, in place.
func (t *datatype) toLittleEndian(values []byte) {
	if t.kind == "" {
		return
	}
	if t.swap != 0 {
		codec.SwapBytes(values, t.swap)
	}
	if t.precision == 0 {
		return
	}
	signed := t.kind.IsSigned()
	for value := range slices.Chunk(values, t.size) {
		top := littleEndian(value) << (64 - t.precision - t.bitOffset)
		if signed {
			putLittleEndian(value, uint64(int64(top)>>(64-t.precision)))
		} else {
			putLittleEndian(value, top>>(64-t.precision))
		}
	}
}

func putLittleEndian(dst []byte, n uint64) {
	for i := range dst {
		dst[i] = byte(n >> (8 * i))
	}
}

// text decodes one element of a string type.
func (p *parser) text(t *datatype, element []byte) string {
	switch {
	case t.class == classVariable:
		return string(untilNUL(p.variableLength(element, 1)))
	case t.padding == spacePadded:
		return string(bytes.TrimRight(element, " \x00"))
	case t.padding == nulPadded:
		return string(bytes.TrimRight(element, "\x00"))
	}
	return string(untilNUL(element))
}
