package zarr

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// Python writes bare words for floats that are not finite. They are read as
// these numbers, which no one writes.
const (
	nanNumber      = "0e99999"
	infinityNumber = "1e99999"
)

// unmarshal decodes JSON as Python writes it, leaving numbers exact.
func unmarshal(document []byte, target any) error {
	document = replaceBareWords(bytes.TrimPrefix(document, []byte("\ufeff")))
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	if err := decoder.Decode(target); err != nil {
		return err
	}
	if len(bytes.TrimSpace(document[decoder.InputOffset():])) > 0 {
		return errors.New("text follows the end of the JSON")
	}
	return nil
}

// unquoted yields the bytes of a JSON document that are outside its strings, with their offsets.
func unquoted(document []byte) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		for i, quoted := 0, false; i < len(document); i++ {
			switch c := document[i]; {
			case c == '"':
				quoted = !quoted
			case quoted && c == '\\':
				i++
			case !quoted && !yield(i, c):
				return
			}
		}
	}
}

func replaceBareWords(document []byte) []byte {
	var out []byte
	copied := 0
	replace := func(at int, word, number string) {
		if bytes.HasPrefix(document[at:], []byte(word)) && at >= copied {
			out = append(append(out, document[copied:at]...), number...)
			copied = at + len(word)
		}
	}
	for i, c := range unquoted(document) {
		switch c {
		case 'N':
			replace(i, "NaN", nanNumber)
		case 'I':
			replace(i, "Infinity", infinityNumber)
		}
	}
	if out == nil {
		return document
	}
	return append(out, document[copied:]...)
}

// toJSON returns what encoding/json must be given so that Python reads a value
// back: a float stays a float and keeps every bit, and bytes are numbers.
func toJSON(value any) any {
	if _, custom := value.(json.Marshaler); custom {
		return value
	}
	switch v := reflect.ValueOf(value); {
	case v.CanFloat():
		return floatJSON(v.Float())
	case v.CanComplex():
		return []any{floatJSON(real(v.Complex())), floatJSON(imag(v.Complex()))}
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = toJSON(v.Index(i).Interface())
		}
		return list
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		members := make(object, v.Len())
		for key, member := range v.Seq2() {
			members[key.String()] = toJSON(member.Interface())
		}
		return members
	}
	return value
}

func floatJSON(number float64) any {
	for word, special := range nonFinite {
		if number == special || math.IsNaN(number) && math.IsNaN(special) {
			return word
		}
	}
	text, _ := json.Marshal(number) // cannot fail on a finite number
	if !bytes.ContainsAny(text, ".e") {
		text = append(text, ".0"...)
	}
	return json.Number(text)
}

// fromJSON gives decoded numbers the type int64, uint64 or float64, and a list
// of one kind of thing the type of a slice of it.
func fromJSON(value any) any {
	switch v := value.(type) {
	case json.Number:
		return numberOf(string(v))
	case object:
		for key, member := range v {
			v[key] = fromJSON(member)
		}
	case []any:
		for i, member := range v {
			v[i] = fromJSON(member)
		}
		return typedList(v)
	}
	return value
}

func numberOf(text string) any {
	if text == nanNumber {
		return math.NaN()
	}
	if !strings.ContainsAny(text, ".eE") {
		if signed, err := strconv.ParseInt(text, 10, 64); err == nil {
			return signed
		}
		if unsigned, err := strconv.ParseUint(text, 10, 64); err == nil {
			return unsigned
		}
	}
	number, _ := strconv.ParseFloat(text, 64) // out of range is infinite, as in Python
	return number
}

func typedList(list []any) any {
	if len(list) == 0 {
		return list
	}
	if integers, ok := listOf[int64](list); ok {
		return integers
	}
	if texts, ok := listOf[string](list); ok {
		return texts
	}
	floats := make([]float64, len(list))
	for i, member := range list {
		number, ok := floatOf(member)
		if _, isBool := member.(bool); !ok || isBool {
			return list
		}
		floats[i] = number
	}
	if !slices.ContainsFunc(list, func(member any) bool { _, isFloat := member.(float64); return isFloat }) {
		return list // integers that a float may not hold
	}
	return floats
}

func listOf[T any](list []any) ([]T, bool) {
	typed := make([]T, len(list))
	for i, member := range list {
		var ok bool
		if typed[i], ok = member.(T); !ok {
			return nil, false
		}
	}
	return typed, true
}
