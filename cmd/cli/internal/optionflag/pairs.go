package optionflag

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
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
	var keys []string
	texts := map[string][]string{}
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
			if texts[key] == nil {
				keys = append(keys, key)
			}
			texts[key] = append(texts[key], text)
		}
	}
	var entries []string
	for _, key := range keys {
		value, err := joinValue(key, texts[key], element)
		if err != nil {
			return "", err
		}
		entries = append(entries, quote(key)+":"+value)
	}
	return "{" + strings.Join(entries, ",") + "}", nil
}

// joinValue spells what is given for one key. The parts of a map add up, and of any other values the last counts.
func joinValue(key string, texts []string, t reflect.Type) (string, error) {
	if isMap(t) {
		return joinParts(key, texts, t)
	}
	text := texts[len(texts)-1]
	if t == rawJSON {
		return attributeOf(key, text), nil
	}
	if _, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil && isNumber(t) {
		return "", fmt.Errorf("want a number for %s", key)
	}
	return jsonOf(text, t), nil
}

func isMap(t reflect.Type) bool { return t != nil && t.Kind() == reflect.Map }

// namedPart matches units=mm, and no expression such as a == b or a >= b.
var namedPart = regexp.MustCompile(`^[\pL\pN_:./-]+=($|[^=])`)

// mainKeyer is a map that can also be given as one text, which is then the value of its main key.
type mainKeyer interface{ MainKey() string }

// joinParts spells a map in a map, from what follows the key in uses such as rain=units=mm.
func joinParts(key string, texts []string, t reflect.Type) (string, error) {
	isJSON := func(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "{") }
	if slices.ContainsFunc(texts, isJSON) {
		if len(texts) > 1 {
			return "", fmt.Errorf("JSON is all of %s, so give it once, or each part as %[1]s=NAME=VALUE", key)
		}
		return jsonOf(texts[0], t), nil
	}
	if main, hasMain := reflect.Zero(t).Interface().(mainKeyer); hasMain {
		return joinWithMain(main.MainKey(), texts, t.Elem())
	}
	if slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(text, "=") }) {
		return "", fmt.Errorf("want %s=NAME=VALUE, and the flag again for each further name", key)
	}
	if t.Elem().Kind() == reflect.Interface {
		return joinMaps(texts, rawJSON)
	}
	return joinMaps(texts, t.Elem())
}

// joinWithMain gives the main key to the text that has no name. A lone text is always the main one,
// so that the plugin can say what is wrong with an expression such as a=b.
func joinWithMain(mainKey string, texts []string, element reflect.Type) (string, error) {
	if len(texts) == 1 && !strings.HasPrefix(texts[0], mainKey+"=") {
		return quote(texts[0]), nil
	}
	parts := slices.Clone(texts)
	for i, text := range texts {
		if !namedPart.MatchString(text) {
			parts[i] = mainKey + "=" + text
		}
	}
	return joinMaps(parts, element)
}

// rawJSON is the type of an attribute's value.
var rawJSON = reflect.TypeFor[json.RawMessage]()

// attributeOf spells the value of an attribute, where CF has units=1 as a text and valid_range=0,100 as numbers.
func attributeOf(name, text string) string {
	var numbers []float64
	areNumbers := json.Unmarshal([]byte("["+text+"]"), &numbers) == nil && !strings.Contains(text, "null")
	switch {
	case areNumbers && name == "units":
		return quote(text)
	case areNumbers && len(numbers) > 1:
		return "[" + text + "]"
	}
	return jsonOf(text, rawJSON)
}

func isNumber(t reflect.Type) bool {
	if t == nil {
		return false
	}
	zero := reflect.Zero(t)
	return t == reflect.TypeFor[json.Number]() || zero.CanInt() || zero.CanUint() || zero.CanFloat()
}

// isList is false for raw JSON, which is a slice only in Go.
func isList(t reflect.Type) bool {
	return t != nil && t != rawJSON && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array)
}

// jsonOf spells a value for its type. Where the type leaves it open, what is no JSON is text.
func jsonOf(text string, t reflect.Type) string {
	switch {
	case t != nil && t.Kind() == reflect.String && !isNumber(t):
		return quote(text)
	case isList(t) && !isWhole(text, "["):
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
