// Package settings decides what a run takes from the settings that shaped a product's items,
// and whether it contradicts them. It knows options only by their tags, and touches no store.
//
// The log holds each distinct Set once, and an item's record names the sets that shaped it.
// What a product remembers is therefore always true of the items that it holds.
package settings

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/host"
)

// Setting is an option's value, spelled as host.Option.Normalize does.
type Setting struct {
	Shapes host.Shapes `json:"shapes"`
	Value  string      `json:"value"`
}

// Set is the settings with which a run read one input.
type Set struct {
	Product string `json:"product"`
	// Input is the input's name, and is empty if the command line gave none.
	Input string `json:"input,omitempty"`
	// Values are by key. An option that had its default is absent.
	Values map[string]Setting `json:"values,omitempty"`
}

// documentPrefix starts the name of each set's document in the log.
const documentPrefix = "settings/"

// document returns a set as it is logged, and its ID. The ID follows from the content,
// so that slot workers that log the same set at once agree.
func (s Set) document() (id string, document json.RawMessage) {
	document, _ = json.Marshal(s) // cannot fail on text
	sum := sha256.Sum256(document)
	return hex.EncodeToString(sum[:6]), document
}

// Run is the settings of one run.
type Run struct {
	Set
	// Given has the keys that the user gave, even with their defaults.
	Given map[string]bool
	// FromRecipe says that Input is the name of a recipe's input, which may have been renamed.
	FromRecipe bool
	// Sole says that the recipe's output has no other input.
	Sole bool
	// ByVariable says that the output replaces single variables of an item, and not the whole item.
	ByVariable bool
	// Forced says that the run writes its items again.
	Forced bool
	// Forgets says that the run takes no setting from the product.
	Forgets bool
}

// difference is a key that two sets disagree on.
type difference struct{ key, stored, asked string }

// contradiction returns the first setting of a run that cannot go with a stored set, or nil.
func (s Set) contradiction(run Set) *difference {
	// The list of transforms comes first, since it explains any difference in their settings.
	keys := slices.AppendSeq([]string{TransformKey}, maps.Keys(s.Values))
	keys = slices.AppendSeq(keys, maps.Keys(run.Values))
	slices.Sort(keys[1:])
	for _, key := range keys {
		stored, asked := s.Values[key], run.Values[key]
		agrees := true
		switch cmp.Or(asked.Shapes, stored.Shapes) {
		case host.ShapesValues:
			agrees = equal(stored.Value, asked.Value)
		case host.ShapesOnce:
			agrees = stored.Value == "" || equal(stored.Value, asked.Value)
		case host.ShapesReading:
			agrees = extends(asked.Value, stored.Value) || extends(stored.Value, asked.Value) && asked.Value != ""
		}
		if !agrees {
			return &difference{key, stored.Value, asked.Value}
		}
	}
	return nil
}

// TransformKey holds the list of a run's transforms. Their own settings are NAME.KEY.
const TransformKey = "transform"

// parse returns a list or a map for JSON, and otherwise the text.
func parse(value string) any {
	var parsed any
	if strings.IndexAny(value, "[{") != 0 || json.Unmarshal([]byte(value), &parsed) != nil {
		return value
	}
	return parsed
}

func equal(a, b string) bool { return reflect.DeepEqual(parse(a), parse(b)) }

// elements returns the members of a list, or of a text that is separated by commas.
func elements(value any) (all []string) {
	list, isList := value.([]any)
	if !isList {
		return strings.Split(fmt.Sprint(value), ",")
	}
	for _, element := range list {
		all = append(all, fmt.Sprint(element))
	}
	return all
}

// extends reports whether a value says all that an earlier one does.
func extends(value, earlier string) bool {
	return earlier == "" || holds(parse(value), parse(earlier))
}

func holds(whole, part any) bool {
	entries, isMap := part.(map[string]any)
	if !isMap {
		return whole != nil && containsAll(elements(whole), elements(part))
	}
	others, _ := whole.(map[string]any)
	for key, entry := range entries {
		if !reflect.DeepEqual(others[key], entry) && !holds(others[key], entry) {
			return false
		}
	}
	return true
}

func containsAll(whole, part []string) bool {
	return !slices.ContainsFunc(part, func(element string) bool { return !slices.Contains(whole, element) })
}
