package optionflag

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// joinMaps turns uses such as t2m=degC into a JSON object. element is the type of its values, or nil for any.
func joinMaps(uses []string, element reflect.Type) (string, error) {
	if len(uses) == 1 && isWhole(uses[0], "{") {
		return uses[0], nil
	}
	var entries []string
	for _, use := range uses {
		if isWhole(use, "{") {
			return "", errRepeatedWhole
		}
		pairs := []string{use}
		if isNumber(element) { // Any other value may hold a comma of its own.
			pairs = strings.Split(use, ",")
		}
		for _, pair := range pairs {
			key, text, found := strings.Cut(pair, "=")
			key = strings.TrimSpace(key)
			if !found || key == "" {
				return "", errors.New("want KEY=VALUE, and the flag again for each further key")
			}
			if _, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil && isNumber(element) {
				return "", fmt.Errorf("want a number for %s", key)
			}
			entries = append(entries, quote(key)+":"+jsonOf(text, element))
		}
	}
	return "{" + strings.Join(entries, ",") + "}", nil
}

func isNumber(t reflect.Type) bool {
	if t == nil {
		return false
	}
	zero := reflect.Zero(t)
	return t == reflect.TypeFor[json.Number]() || zero.CanInt() || zero.CanUint() || zero.CanFloat()
}

// jsonOf spells a value for its type. Where the type leaves it open, what is no JSON is text.
func jsonOf(text string, t reflect.Type) string {
	kind := reflect.Interface
	if t != nil {
		kind = t.Kind()
	}
	switch isList := kind == reflect.Slice || kind == reflect.Array; {
	case kind == reflect.String && !isNumber(t):
		return quote(text)
	case isList && !isWhole(text, "["):
		var elements []string
		for element := range strings.SplitSeq(text, ",") {
			elements = append(elements, jsonOf(strings.TrimSpace(element), t.Elem()))
		}
		return "[" + strings.Join(elements, ",") + "]"
	case json.Valid([]byte(text)):
		return text
	}
	return quote(text)
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always has a JSON form.
	return strings.TrimSuffix(quoted.String(), "\n")
}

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
	var entries map[string]json.RawMessage
	if json.Unmarshal([]byte(object), &entries) != nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		text := string(entries[key])
		_ = json.Unmarshal(entries[key], &text) // This unquotes a string, and leaves anything else as it is.
		pair := key + "=" + text
		again, err := joinMaps([]string{pair}, element)
		if err != nil || again != "{"+quote(key)+":"+string(entries[key])+"}" {
			return nil
		}
		words = append(words, name, pair)
	}
	return words
}
