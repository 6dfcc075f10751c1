package settings

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/shell"
)

// Spell describes a setting in a message.
func Spell(key, value string) string {
	if value == "" {
		return "no " + Flag(key)
	}
	return Flags(key, value)
}

// Pair writes a setting as KEY=VALUE.
func Pair(key, value string) string { return key + "=" + withCommas(value) }

// withCommas writes a JSON list as a,b if that means the same, and leaves any other value as it is.
func withCommas(value string) string {
	list, isList := parse(value).([]any)
	if !isList || strings.ContainsAny(strings.Join(elements(list), ""), ",[]") {
		return value
	}
	return strings.Join(elements(list), ",")
}

// Flag returns the flag of a key.
func Flag(key string) string { return "--" + strings.ReplaceAll(key, "_", "-") }

// Flags returns what to type in a shell to give a key its value.
func Flags(key, value string) string {
	if value == "true" || value == "false" { // a boolean flag takes no separate word
		return Flag(key) + "=" + value
	}
	pairs := plainPairs(value)
	if pairs == nil {
		return Flag(key) + " " + shell.Quote(withCommas(value))
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		words = append(words, Flag(key), shell.Quote(name+"="+pairs[name]))
	}
	return strings.Join(words, " ")
}

// plainPairs returns a JSON map if it can be typed as KEY=VALUE with no change of meaning, and otherwise nil.
func plainPairs(value string) (pairs map[string]string) {
	if json.Unmarshal([]byte(value), &pairs) != nil || len(pairs) == 0 {
		return nil
	}
	for name, text := range pairs {
		if text == "" || json.Valid([]byte(text)) || strings.ContainsAny(name+text, "=,") {
			return nil
		}
	}
	return pairs
}
