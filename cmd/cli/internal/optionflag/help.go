package optionflag

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/shell"
)

// usageOf returns an option's help as the text of its flag.
func usageOf(option host.Option) string {
	// In a flag's text, backquotes would mark the name of its value.
	usage := strings.ReplaceAll(withPairs(option), "`", "'")
	switch {
	case option.Required:
		usage += " (required)"
	case option.Default != "" && !option.Secret:
		usage += " (default " + option.Default + ")"
	}
	return usage
}

var exampleStart = regexp.MustCompile(`(such as|as in|:) \{"`)

// withPairs returns an option's help with its example in pairs. The help has JSON, which suits recipes and --option.
func withPairs(option host.Option) string {
	found := exampleStart.FindStringIndex(option.Help)
	if found == nil || option.Type != "map" && option.Element == nil {
		return option.Help
	}
	start := found[1] - len(`{"`)
	var example json.RawMessage
	if json.NewDecoder(strings.NewReader(option.Help[start:])).Decode(&example) != nil {
		return option.Help
	}
	element := option.Element
	if isByVariable(option) {
		element = nil
	}
	words := pairWords("--"+Name(option.Name), string(example), element)
	if len(words) == 0 {
		return option.Help
	}
	for i, word := range words {
		if isByVariable(option) {
			word = strings.TrimPrefix(word, "*=")
		}
		words[i] = shell.Quote(word)
	}
	return option.Help[:start] + strings.Join(words, " ") + option.Help[start+len(example):]
}
