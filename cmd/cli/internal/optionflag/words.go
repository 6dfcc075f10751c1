package optionflag

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Words returns the arguments that give a flag made by New the value of --option KEY=TEXT.
// For any other flag, or nil, they are that --option.
func Words(flag *pflag.Flag, key, text string) []string {
	var own *value
	if flag != nil {
		own, _ = flag.Value.(*value)
	}
	if own == nil {
		return []string{"--option", key + "=" + text}
	}
	name := "--" + flag.Name
	switch own.option.Type {
	case "bool":
		return []string{strings.TrimSuffix(name+"="+text, "=true")}
	case "map":
		if words := pairWords(name, text, own.option.Element); len(words) > 0 {
			return words
		}
	}
	return []string{name, text}
}

// pairWords spells a JSON object as pairs. It returns none unless they read back as the same values.
func pairWords(name, object string, element reflect.Type) (words []string) {
	pairs := pairsOf(object, element)
	again, err := joinMaps(pairs, element)
	if err != nil || !meanTheSame(object, again, element) {
		return nil
	}
	for _, pair := range pairs {
		words = append(words, name, pair)
	}
	return words
}

// pairsOf is the reverse of joinMaps, for most objects. It returns none for any other JSON.
func pairsOf(object string, element reflect.Type) (pairs []string) {
	var entries map[string]json.RawMessage
	if json.Unmarshal([]byte(object), &entries) != nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		for _, text := range textsOf(entries[key], element) {
			pairs = append(pairs, key+"="+text)
		}
	}
	return pairs
}

// textsOf is the reverse of joinValue.
func textsOf(value json.RawMessage, t reflect.Type) []string {
	text := string(value)
	var list []json.RawMessage
	switch {
	case isMap(t) && strings.HasPrefix(text, "{"):
		return pairsOf(text, t.Elem())
	case isList(t) && json.Unmarshal(value, &list) == nil:
		var elements []string
		for _, element := range list {
			elements = append(elements, textsOf(element, t.Elem())...)
		}
		return []string{strings.Join(elements, ",")}
	}
	_ = json.Unmarshal(value, &text) // This unquotes a string, and leaves anything else as it is.
	return []string{text}
}

func meanTheSame(one, other string, element reflect.Type) bool {
	if element == nil {
		element = rawJSON
	}
	t := reflect.MapOf(reflect.TypeFor[string](), element)
	a, b := reflect.New(t).Interface(), reflect.New(t).Interface()
	return json.Unmarshal([]byte(one), a) == nil && json.Unmarshal([]byte(other), b) == nil && reflect.DeepEqual(a, b)
}
