package flex

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Every number is written eight bytes wide, which is valid and needs no second pass. Compression wins it back.
const (
	slotWidth     = 8
	slotWidthCode = 3
)

// slot is a value that is ready to be put into a vector: its bits, or the place of what it points to.
type slot struct {
	kind     byte
	bits     uint64
	isOffset bool
}

func (s slot) packedType() byte { return s.kind<<2 | slotWidthCode }

type encoder struct {
	data []byte
	err  error
}

// Encode returns the buffer of a value, which may also hold ints.
func Encode(value any) ([]byte, error) {
	var e encoder
	root := e.value(value)
	e.put(root)
	return append(e.data, root.packedType(), slotWidth), e.err
}

func (e *encoder) put(s slot) {
	for len(e.data)%slotWidth != 0 {
		e.data = append(e.data, 0)
	}
	if s.isOffset {
		s.bits = uint64(len(e.data)) - s.bits
	}
	e.data = binary.LittleEndian.AppendUint64(e.data, s.bits)
}

// begin writes a length, and returns the slot that points to what comes after it.
func (e *encoder) begin(kind byte, length int) slot {
	e.put(slot{bits: uint64(length)})
	return slot{kind, uint64(len(e.data)), true}
}

func (e *encoder) value(value any) slot {
	switch value := value.(type) {
	case nil:
		return slot{kind: typeNull}
	case bool:
		if value {
			return slot{kind: typeBool, bits: 1}
		}
		return slot{kind: typeBool}
	case int:
		return e.value(int64(value))
	case int64:
		return slot{kind: typeInt, bits: uint64(value)}
	case uint64:
		return slot{kind: typeUint, bits: value}
	case float64:
		return slot{kind: typeFloat, bits: math.Float64bits(value)}
	case string:
		return e.sized(typeString, value+"\x00", len(value))
	case []byte:
		return e.sized(typeBlob, string(value), len(value))
	case []any:
		return e.vector(typeVector, e.values(value))
	case map[string]any:
		return e.mapping(value)
	}
	e.err = fmt.Errorf("a FlexBuffer cannot hold a %T", value)
	return slot{}
}

func (e *encoder) sized(kind byte, content string, length int) slot {
	start := e.begin(kind, length)
	e.data = append(e.data, content...)
	return start
}

func (e *encoder) values(values []any) (slots []slot) {
	for _, value := range values {
		slots = append(slots, e.value(value))
	}
	return slots
}

func (e *encoder) vector(kind byte, slots []slot) slot {
	start := e.begin(kind, len(slots))
	for _, element := range slots {
		e.put(element)
	}
	for _, element := range slots {
		e.data = append(e.data, element.packedType())
	}
	return start
}

func (e *encoder) mapping(mapping map[string]any) slot {
	var keys, values []slot
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		if strings.Contains(key, "\x00") {
			e.err = fmt.Errorf("a FlexBuffer cannot hold the key %q", key)
		}
		keys = append(keys, slot{typeKey, uint64(len(e.data)), true})
		e.data = append(append(e.data, key...), 0)
		values = append(values, e.value(mapping[key]))
	}
	keyVector := e.begin(typeVector, len(keys))
	for _, key := range keys {
		e.put(key)
	}
	e.put(keyVector)
	e.put(slot{bits: slotWidth})
	return e.vector(typeMap, values)
}
