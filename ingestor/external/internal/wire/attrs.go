package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/firecube/firecube/ingestor"
)

// Attr is an attribute. Numbers travel as bytes, because JSON would lose their
// type and has no NaN; anything else is its Value.
type Attr struct {
	Type  ingestor.DataType `json:"type,omitempty"`
	Bytes []byte            `json:"bytes,omitempty"`
	List  bool              `json:"list,omitempty"`
	Value json.RawMessage   `json:"value,omitempty"`
}

func encodeAttrs(attrs ingestor.Attrs) (map[string]Attr, error) {
	encoded := make(map[string]Attr, len(attrs))
	for name, value := range attrs {
		var err error
		if encoded[name], err = encodeAttr(value); err != nil {
			return nil, fmt.Errorf("attribute %s: %w", name, err)
		}
	}
	return encoded, nil
}

func encodeAttr(value any) (attr Attr, err error) {
	if plain, ok := value.(int); ok {
		value = int64(plain)
	}
	if element := reflect.TypeOf(value); element != nil {
		list := element.Kind() == reflect.Slice
		if list {
			element = element.Elem()
		}
		// Go names its sized numbers as Zarr does.
		if kind := ingestor.DataType(element.Kind().String()); kind.IsFloat() || kind.IsSigned() || kind.IsUnsigned() {
			raw, err := binary.Append(nil, binary.LittleEndian, value)
			return Attr{Type: kind, Bytes: raw, List: list}, err
		}
	}
	attr.Value, err = json.Marshal(value)
	return attr, err
}

func decodeAttrs(encoded map[string]Attr) (ingestor.Attrs, error) {
	attrs := make(ingestor.Attrs, len(encoded))
	for name, attr := range encoded {
		var err error
		if attrs[name], err = attr.decode(); err != nil {
			return nil, fmt.Errorf("attribute %s: %w", name, err)
		}
	}
	return attrs, nil
}

func (a Attr) decode() (any, error) {
	switch a.Type {
	case "":
		return decodeJSON(a.Value)
	case ingestor.Int8:
		return decodeNumbers[int8](a)
	case ingestor.Int16:
		return decodeNumbers[int16](a)
	case ingestor.Int32:
		return decodeNumbers[int32](a)
	case ingestor.Int64:
		return decodeNumbers[int64](a)
	case ingestor.Uint8:
		return decodeNumbers[uint8](a)
	case ingestor.Uint16:
		return decodeNumbers[uint16](a)
	case ingestor.Uint32:
		return decodeNumbers[uint32](a)
	case ingestor.Uint64:
		return decodeNumbers[uint64](a)
	case ingestor.Float32:
		return decodeNumbers[float32](a)
	case ingestor.Float64:
		return decodeNumbers[float64](a)
	}
	return nil, fmt.Errorf("'%s' is not a type of number", a.Type)
}

func decodeJSON(text []byte) (value any, err error) {
	if bytes.HasPrefix(text, []byte("[")) {
		var words []string
		if json.Unmarshal(text, &words) == nil {
			return words, nil
		}
	}
	err = json.Unmarshal(text, &value)
	return value, err
}

func decodeNumbers[T ingestor.Number](a Attr) (any, error) {
	values := make([]T, len(a.Bytes)/a.Type.Size())
	if len(a.Bytes)%a.Type.Size() != 0 || !a.List && len(values) != 1 {
		return nil, fmt.Errorf("%d bytes are no %s", len(a.Bytes), a.Type)
	}
	_, err := binary.Decode(a.Bytes, binary.LittleEndian, values)
	if a.List {
		return values, err
	}
	return values[0], err
}
