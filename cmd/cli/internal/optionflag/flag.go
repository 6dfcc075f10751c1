// Package optionflag spells options as flags, and flags as options. It knows no command and no plugin.
package optionflag

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/firecube/firecube/ingestor/host"
)

// Name returns the flag of an option's key, without its dashes.
func Name(key string) string { return strings.ReplaceAll(key, "_", "-") }

// New returns the flag of an option. Each use of it passes KEY=VALUE to give, as --option would.
func New(option host.Option, give func(setting string) error) *pflag.Flag {
	flag := &pflag.Flag{Name: Name(option.Name), Usage: usageOf(option), Value: &value{option: option, give: give}}
	if option.Type == "bool" {
		flag.NoOptDefVal = "true"
	}
	return flag
}

// value gathers the uses of one flag.
type value struct {
	option host.Option
	give   func(setting string) error
	uses   []string
	// given is the option's value that the uses add up to.
	given string
}

func (v *value) String() string { return "" }

// Type names the value in the help.
func (v *value) Type() string {
	switch v.option.Type {
	case "bool":
		return "bool"
	case "map":
		return "KEY=VALUE"
	case "list":
		return "A,B"
	}
	return cmp.Or(strings.Join(v.option.Choices, "|"), strings.ToUpper(v.option.Type))
}

// Set adds to a list or a map. It refuses a second text, since a user who
// gives --where or --filter twice means both, and the first would be lost.
func (v *value) Set(text string) (err error) {
	v.uses = append(v.uses, text)
	switch {
	case v.option.Type == "list":
		text, err = joinLists(v.uses)
	case v.option.Type == "map", isMap(v.option.Element) && slices.ContainsFunc(v.uses, isPair):
		text, err = joinMaps(v.uses, v.option.Element)
	case v.option.Name == nullValues:
		text, err = joinNullValues(v.uses)
	case isByVariable(v.option) && slices.ContainsFunc(v.uses, isPair):
		text, err = joinByVariable(v.uses)
	case v.option.Type == "text" && text != v.uses[0]:
		err = errors.New("it takes one value, so give the flag once and put all its parts in that")
	}
	if err != nil {
		return err
	}
	v.given = text
	return v.give(v.option.Name + "=" + text)
}

var errRepeatedWhole = errors.New("JSON or none is the whole value, so give the flag only once")

// isWhole reports whether a text is all of a list or a map, as --option takes it.
func isWhole(text, opening string) bool {
	word := strings.ToLower(strings.TrimSpace(text))
	return strings.HasPrefix(word, opening) || word == "none" || word == "null"
}

func joinLists(uses []string) (string, error) {
	for _, use := range uses {
		if len(uses) > 1 && isWhole(use, "[") {
			return "", errRepeatedWhole
		}
	}
	return strings.Join(uses, ","), nil
}
