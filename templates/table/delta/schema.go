package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/frame"
)

// dataType is a type of the protocol's "Schema Serialization Format". A primitive one has only its name.
type dataType struct {
	Type              string    `json:"type"`
	Fields            []field   `json:"fields,omitzero"`
	Element           *dataType `json:"elementType,omitempty"`
	ContainsNull      *bool     `json:"containsNull,omitempty"`
	Key               *dataType `json:"keyType,omitempty"`
	Value             *dataType `json:"valueType,omitempty"`
	ValueContainsNull *bool     `json:"valueContainsNull,omitempty"`
}

type field struct {
	Name     string                     `json:"name"`
	Type     *dataType                  `json:"type"`
	Nullable bool                       `json:"nullable"`
	Notes    map[string]json.RawMessage `json:"metadata"`
}

const (
	structType, arrayType, mapType = "struct", "array", "map"
	zonelessType                   = "timestamp_ntz"
)

var primitiveNames = map[arrow.Type]string{
	arrow.BOOL: "boolean", arrow.INT8: "byte", arrow.INT16: "short", arrow.INT32: "integer", arrow.INT64: "long",
	arrow.FLOAT32: "float", arrow.FLOAT64: "double", arrow.DATE32: "date", arrow.BINARY: "binary",
	arrow.STRING: "string", arrow.NULL: "string",
}

// MarshalJSON writes a primitive type as its bare name.
func (t *dataType) MarshalJSON() ([]byte, error) {
	type plain dataType
	if t.Type != structType && t.Type != arrayType && t.Type != mapType {
		return json.Marshal(t.Type)
	}
	return json.Marshal((*plain)(t))
}

// UnmarshalJSON is the reverse of MarshalJSON.
func (t *dataType) UnmarshalJSON(data []byte) error {
	type plain dataType
	if data[0] == '"' {
		return json.Unmarshal(data, &t.Type)
	}
	return json.Unmarshal(data, (*plain)(t))
}

func (t *dataType) String() string {
	text, _ := json.Marshal(t) // Its notes were valid JSON when they were read.
	return string(text)
}

func parseSchema(text string) (*dataType, error) {
	columns := &dataType{}
	if err := json.Unmarshal([]byte(text), columns); err != nil {
		return nil, fmt.Errorf("the schema: %w", err)
	}
	if columns.Type != structType {
		return nil, errors.New("the schema is no struct")
	}
	return columns, nil
}

// schemaOf takes the fields of frames that Fit has returned.
func schemaOf(fields []arrow.Field) *dataType {
	columns := &dataType{Type: structType, Fields: []field{}}
	for _, f := range fields {
		notes := map[string]json.RawMessage{}
		for key, value := range f.Metadata.ToMap() {
			if !strings.HasPrefix(strings.ToLower(key), "delta.") { // Such a key would be an order to readers.
				notes[key], _ = json.Marshal(value)
			}
		}
		columns.Fields = append(columns.Fields, field{Name: f.Name, Type: typeOf(f.Type), Nullable: true, Notes: notes})
	}
	return columns
}

func typeOf(t arrow.DataType) *dataType {
	switch t := t.(type) {
	case *arrow.StructType:
		return schemaOf(t.Fields())
	case *arrow.MapType:
		key, value := typeOf(t.KeyType()), typeOf(t.ItemType())
		return &dataType{Type: mapType, Key: key, Value: value, ValueContainsNull: new(true)}
	case *arrow.ListType:
		return &dataType{Type: arrayType, Element: typeOf(t.Elem()), ContainsNull: new(true)}
	case *arrow.Decimal128Type:
		return &dataType{Type: fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)}
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return &dataType{Type: zonelessType}
		}
		return &dataType{Type: "timestamp"}
	}
	return &dataType{Type: primitiveNames[t.ID()]}
}

// contains reports whether a type, or any within it, matches.
func (t *dataType) contains(matches func(*dataType) bool) bool {
	if t == nil {
		return false
	}
	return matches(t) || t.Element.contains(matches) || t.Key.contains(matches) || t.Value.contains(matches) ||
		slices.ContainsFunc(t.Fields, func(f field) bool { return f.Type.contains(matches) })
}

func (t *dataType) hasZonelessTimes() bool {
	return t.contains(func(t *dataType) bool { return t.Type == zonelessType })
}

func (t *dataType) hasInvariants() bool {
	return t.contains(func(t *dataType) bool {
		return slices.ContainsFunc(t.Fields, func(f field) bool { return f.Notes["delta.invariants"] != nil })
	})
}

// shape spells the names and types, and leaves out the notes.
func (t *dataType) shape() string {
	if t == nil {
		return ""
	}
	var members strings.Builder
	for _, f := range t.Fields {
		fmt.Fprintf(&members, "%q %s %t,", f.Name, f.Type.shape(), f.Nullable)
	}
	return fmt.Sprintf("%s(%s%s;%s;%s)", t.Type, members.String(), t.Element.shape(), t.Key.shape(), t.Value.shape())
}

// keepEditsOf takes over the notes that another tool has put on a table's columns, such as comments. Those
// that say what values mean follow the files, which a forced run or a rollback may have changed.
func (t *dataType) keepEditsOf(published *dataType) {
	notes := map[string]map[string]json.RawMessage{}
	for _, f := range published.Fields {
		notes[f.Name] = f.Notes
	}
	for _, f := range t.Fields {
		for key, note := range notes[f.Name] {
			if key != ingestor.FieldUnits && !strings.HasPrefix(key, frame.DecodingPrefix) {
				f.Notes[key] = note
			}
		}
	}
}
