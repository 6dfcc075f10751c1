package optionflag

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
	if _, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err != nil && t != nil && reflect.Zero(t).CanInt() {
		return "", fmt.Errorf("want a whole number for %s", key)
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
