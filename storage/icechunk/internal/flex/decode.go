// Package flex converts between FlexBuffers and the values nil, bool, int64, uint64, float64, string, []byte,
// []any and map[string]any. See https://flatbuffers.dev/internals/#flexbuffers for the format.
package flex

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
)

// The types of values. A value's type comes with the width of the numbers that it points to.
const (
	typeNull = iota
	typeInt
	typeUint
	typeFloat
	typeKey
	typeString
	typeIndirectInt
	typeIndirectUint
	typeIndirectFloat
	typeMap
	typeVector
	// Vectors of ints, uints, floats, keys and strings follow, in the order of those types.
	typeVectorOfInts
)

const (
	// Vectors of two, three and four ints, uints and floats follow, and state no length.
	typeTwoInts       = 16
	typeBlob          = 25
	typeBool          = 26
	typeVectorOfBools = 36
)

const (
	maxDepth = 64
	// Many offsets can share one value, so a small buffer could describe a huge amount of work.
	workPerByte = 32
)

// ErrMalformed is the error of a buffer that is no valid FlexBuffer, or that is nested deeper than 64 levels.
var ErrMalformed = errors.New("it is not a valid FlexBuffer")

type decoder struct {
	data   []byte
	work   int
	depth  int
	failed bool
}

// Decode returns the value of a buffer. A whole number is an int64 wherever it fits.
func Decode(data []byte) (any, error) {
	if len(data) < 3 {
		return nil, ErrMalformed
	}
	d := decoder{data: data, work: workPerByte * len(data)}
	packedType, width := data[len(data)-2], int(data[len(data)-1])
	value := d.packed(len(data)-2-width, width, packedType)
	if d.failed {
		return nil, ErrMalformed
	}
	return value, nil
}

func (d *decoder) bytes(at, size int) []byte {
	if d.failed || at < 0 || size < 0 || size > len(d.data)-at || size > d.work {
		d.failed = true
		return nil
	}
	d.work -= size
	return d.data[at : at+size]
}

func (d *decoder) number(at, width int) uint64 {
	if width != 1 && width != 2 && width != 4 && width != 8 {
		d.failed = true
	}
	var padded [8]byte
	copy(padded[:], d.bytes(at, width))
	return binary.LittleEndian.Uint64(padded[:])
}

// size reads a length or an offset, neither of which can be larger than the buffer.
func (d *decoder) size(at, width int) int {
	size := d.number(at, width)
	if size > uint64(len(d.data)) {
		d.failed = true
		return 0
	}
	return int(size)
}

func (d *decoder) packed(at, width int, packedType byte) any {
	return d.value(at, width, int(packedType>>2), 1<<(packedType&3))
}

// value reads the slot at a place. A slot that is an offset points to numbers of innerWidth.
func (d *decoder) value(at, width, kind, innerWidth int) any {
	d.depth++
	defer func() { d.depth-- }()
	d.failed = d.failed || d.depth > maxDepth
	if d.failed {
		return nil
	}
	if kind <= typeFloat || kind == typeBool {
		return d.scalar(at, width, kind)
	}
	start := at - d.size(at, width)
	switch {
	case kind == typeKey:
		length := bytes.IndexByte(d.data[min(max(start, 0), len(d.data)):], 0)
		return string(d.bytes(start, length))
	case kind >= typeIndirectInt && kind <= typeIndirectFloat:
		return d.scalar(start, innerWidth, kind-typeIndirectInt+typeInt)
	case kind >= typeTwoInts && kind < typeBlob:
		return d.uniform(start, innerWidth, 2+(kind-typeTwoInts)/3, typeInt+(kind-typeTwoInts)%3)
	}
	length := d.size(start-innerWidth, innerWidth)
	switch {
	case kind == typeString:
		return string(d.bytes(start, length))
	case kind == typeBlob:
		return bytes.Clone(d.bytes(start, length))
	case kind == typeVector:
		return d.mixed(start, innerWidth, length)
	case kind == typeMap:
		return d.mapping(start, innerWidth, length)
	case kind == typeVectorOfBools:
		return d.uniform(start, innerWidth, length, typeBool)
	case kind < typeTwoInts:
		// The old vectors of strings do not say how wide their lengths are, so they are read as keys.
		return d.uniform(start, innerWidth, length, min(kind-typeVectorOfInts+typeInt, typeKey))
	}
	d.failed = true
	return nil
}

func (d *decoder) scalar(at, width, kind int) any {
	bits := d.number(at, width)
	switch {
	case d.failed || kind == typeNull:
		return nil
	case kind == typeBool:
		return bits != 0
	case kind == typeInt:
		unused := 64 - 8*width
		return int64(bits<<unused) >> unused
	case kind == typeUint && bits > math.MaxInt64:
		return bits
	case kind == typeUint:
		return int64(bits)
	case width == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (d *decoder) uniform(start, width, length, kind int) []any {
	values := []any{}
	for i := 0; i < length && !d.failed; i++ {
		values = append(values, d.value(start+i*width, width, kind, 1))
	}
	return values
}

// mixed reads a vector whose types follow its slots.
func (d *decoder) mixed(start, width, length int) []any {
	values := []any{}
	for i, packedType := range d.bytes(start+length*width, length) {
		values = append(values, d.packed(start+i*width, width, packedType))
	}
	return values
}

// mapping reads a vector before whose length come the offset and the width of its keys.
func (d *decoder) mapping(start, width, length int) map[string]any {
	keysAt := start - 3*width
	keys := d.uniform(keysAt-d.size(keysAt, width), d.size(start-2*width, width), length, typeKey)
	values := d.mixed(start, width, length)
	if d.failed {
		return nil
	}
	mapping := make(map[string]any, length)
	for i, key := range keys {
		mapping[key.(string)] = values[i]
	}
	return mapping
}
