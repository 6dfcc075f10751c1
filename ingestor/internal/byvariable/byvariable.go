// Package byvariable reads the options that give one value for all variables, or a value for each.
package byvariable

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Others is the key of the value for the variables that are not named.
const Others = "*"

// Named returns what is given for a variable's path or else for its name, or "".
func Named[T ~string](values map[string]T, at string) T {
	return cmp.Or(values[at], values[path.Base(at)])
}

// ParseMethods reads one of some known methods, or a JSON object of them such as the example.
func ParseMethods[T ~string](text []byte, known []T, example string) (map[string]T, error) {
	methods := map[string]T{}
	if !strings.HasPrefix(string(text), "{") {
		methods[Others] = T(text)
	} else if json.Unmarshal(text, &methods) != nil || len(methods) == 0 {
		return nil, fmt.Errorf("want a method, or one for each variable as in %s", example)
	}
	for _, method := range methods {
		if !slices.Contains(known, method) {
			return nil, fmt.Errorf("%q is no method; want %s", method, anyOf(known))
		}
	}
	return methods, nil
}

func anyOf[T ~string](choices []T) string {
	var words []string
	for _, choice := range choices {
		words = append(words, string(choice))
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
