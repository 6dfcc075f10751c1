package zarr

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// Attrs are ingestor.Attrs that keep the Go types of their numbers, and NaN,
// through encoding/json. That form is for our own records, not for Zarr metadata.
type Attrs map[string]any

var goTypes = map[string]reflect.Type{
	"int8": reflect.TypeFor[int8](), "int16": reflect.TypeFor[int16](),
	"int32": reflect.TypeFor[int32](), "int64": reflect.TypeFor[int64](),
	"uint8": reflect.TypeFor[uint8](), "uint16": reflect.TypeFor[uint16](),
	"uint32": reflect.TypeFor[uint32](), "uint64": reflect.TypeFor[uint64](),
	"float32": reflect.TypeFor[float32](), "float64": reflect.TypeFor[float64](),
}

// MarshalJSON writes a string as it is, and any other value as {"its type": value}.
func (a Attrs) MarshalJSON() ([]byte, error) {
	tagged := make(object, len(a))
	for name, value := range a {
		tag := fmt.Sprintf("%T", value)
		if tag == "string" {
			tagged[name] = value
			continue
		}
		if goTypes[strings.TrimPrefix(tag, "[]")] == nil {
			tag = "json"
		}
		tagged[name] = object{tag: toJSON(value)}
	}
	return json.Marshal(tagged)
}

// UnmarshalJSON is the reverse of MarshalJSON.
func (a *Attrs) UnmarshalJSON(text []byte) error {
	var tagged object
	if err := unmarshal(text, &tagged); err != nil {
		return err
	}
	for name, value := range tagged {
		wrapper, _ := value.(object)
		for tag, content := range wrapper {
			tagged[name] = untag(tag, content)
		}
	}
	*a = tagged
	return nil
}

func untag(tag string, content any) any {
	kind := strings.TrimPrefix(tag, "[]")
	if goTypes[kind] == nil {
		return fromJSON(content)
	}
	if kind == tag {
		raw, _ := elementOf(ingestor.DataType(kind), fromJSON(content))
		return valueOf(ingestor.DataType(kind), raw)
	}
	members, _ := content.([]any)
	list := reflect.MakeSlice(reflect.SliceOf(goTypes[kind]), len(members), len(members))
	for i, member := range members {
		list.Index(i).Set(reflect.ValueOf(untag(kind, member)))
	}
	return list.Interface()
}

func attrsFromJSON(decoded object) Attrs {
	fromJSON(decoded)
	if decoded == nil {
		return Attrs{}
	}
	return decoded
}

// attrsJSON returns an array's attributes but _FillValue, and that as an element
// if there is one. The two versions keep it in different places.
func (a *Array) attrsJSON() (attrs object, fill []byte, hasFill bool) {
	attrs = toJSON(object(a.Attrs)).(object)
	delete(attrs, fillValue)
	declared := a.Attrs[fillValue]
	if complexPart(a.Type) == "" {
		declared = first(declared)
	}
	// One that the type cannot hold matches no value, so it is dropped.
	fill, hasFill = declaredElement(a.Type, ingestor.Attrs(a.Attrs), declared)

	// xarray would compare the values with the word "NaN" or "Infinity".
	if word, isWord := attrs[missingValue].(string); isWord && a.Type != ingestor.String {
		if _, special := nonFinite[word]; special && (!hasFill || word == "NaN") {
			delete(attrs, missingValue)
			if !hasFill {
				fill, hasFill = elementOf(a.Type, word)
			}
		}
	}
	if list, isList := attrs[missingValue].([]any); isList && a.Type != ingestor.String {
		finite := []any{}
		for _, member := range list {
			if _, isWord := member.(string); !isWord {
				finite = append(finite, member)
			}
		}
		attrs[missingValue] = finite
	}
	return attrs, fill, hasFill
}

// attrsV3 encodes _FillValue as xarray's FillValueCoder does.
func (a *Array) attrsV3() object {
	attrs, fill, hasFill := a.attrsJSON()
	if !hasFill {
		return attrs
	}
	switch value := valueOf(a.Type, fill); {
	case a.Type == ingestor.String:
		markMissingText(attrs, fill) // xarray fails on a text array's _FillValue
	case a.Type.IsFloat():
		attrs[fillValue] = base64Float(value)
	case complexPart(a.Type) != "":
		parts := value.([]any)
		attrs[fillValue] = []string{base64Float(parts[0]), base64Float(parts[1])}
	default:
		attrs[fillValue] = value
	}
	return attrs
}

// markMissingText states a text's _FillValue as missing_value, which xarray treats alike.
func markMissingText(attrs object, fill []byte) {
	if _, taken := attrs[missingValue]; !taken && len(fill) > 0 {
		attrs[missingValue] = string(fill)
	}
}

func base64Float(value any) string {
	raw, _ := elementOf(ingestor.Float64, value)
	return base64.StdEncoding.EncodeToString(raw)
}

// setAttrs takes decoded attributes, and gives _FillValue the array's type.
func (a *Array) setAttrs(decoded object) {
	a.Attrs = attrsFromJSON(decoded)
	declared := a.Attrs[fillValue]
	if text, isText := declared.(string); isText && strings.HasPrefix(a.NumPy, "S") {
		if raw, err := base64.StdEncoding.DecodeString(text); err == nil {
			a.Attrs[fillValue] = string(raw)
		}
	}
	if a.Type == ingestor.String {
		return
	}
	if parts, isPair := declared.([]string); isPair && len(parts) == 2 {
		declared = []any{fromBase64Float(parts[0]), fromBase64Float(parts[1])}
	} else if text, isText := declared.(string); isText {
		declared = fromBase64Float(text)
	}
	if fill, ok := elementOf(a.Type, declared); ok {
		a.Attrs[fillValue] = valueOf(a.Type, fill)
	}
}

func fromBase64Float(text string) any {
	raw, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(raw) != 8 {
		return text
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(raw))
}
