package ingestor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
)

// Validator is a plugin that checks its options once they are set.
// An error that starts with an option's key and a colon is shown with its flag, or at its line of a recipe.
type Validator interface {
	Validate() error
}

// NameChecker is a product or a transform whose options name variables. One item may lack
// a variable, so the names are checked only when all of a run's items have been described.
type NameChecker interface {
	// CheckNames refuses a name that matched nothing in any item so far.
	CheckNames() error
}

// Reselector applies a selection to a variable that has been given another name, and had the path former.
// It returns the variable as it is to be kept, or nil.
type Reselector func(v *Variable, former string) (*Variable, error)

// ErrNothingSelected marks the refusal of an item that holds nothing of what the options select.
var ErrNothingSelected = errors.New("nothing is selected")

// ByteSize is an option type for a size such as 512MB or 2GiB.
type ByteSize int64

// UnmarshalText parses a size.
func (b *ByteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > math.MaxInt64 {
		return errors.New("want a size such as 512MB")
	}
	*b = ByteSize(size)
	return nil
}

// DidYouMean returns "; did you mean 'x'?" for a name that is close to a mistyped one.
// If none is close, it lists the names where they are few, and otherwise returns "".
func DidYouMean(typed string, names []string) string {
	if nearest, isClose := Nearest(typed, names); isClose {
		return fmt.Sprintf("; did you mean '%s'?", nearest)
	}
	const few = 8
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) == 0 || len(names) > few {
		return ""
	}
	return "; the choices are '" + strings.Join(names, "', '") + "'"
}

// Nearest returns the name that is most like a typed one, if any is close enough to have been meant.
func Nearest(typed string, names []string) (nearest string, isClose bool) {
	least := math.MaxInt
	for _, name := range names {
		if edits, isClose := closeness(comparedPart(typed), comparedPart(name)); isClose && edits < least {
			nearest, least = name, edits
		}
	}
	return nearest, least < math.MaxInt
}

// comparedPart bounds a name, since a distance costs the product of the lengths.
func comparedPart(name string) string {
	const longest = 100
	return strings.ToLower(name[:min(len(name), longest)])
}

// closeness counts the edits between two names. A slip changes at most one letter in three.
func closeness(typed, name string) (edits int, isClose bool) {
	const shortestPart = 3
	edits = levenshtein.ComputeDistance(typed, name)
	stem := strings.TrimSuffix(typed, "s") // "zarr_chunks" means "zarr_chunk_shape".
	isPart := len(stem) >= shortestPart && strings.Contains(name, stem)
	isLonger := len(name) >= shortestPart && strings.HasPrefix(typed, name) // "latitude" means "lat".
	if isPart || isLonger {
		return min(edits, 2), true
	}
	if edits == 1 && (strings.HasPrefix(typed, name) || strings.HasPrefix(name, typed)) {
		return edits, typed != "" && name != ""
	}
	letters := func(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
	if edits == 2 && slices.Equal(letters(typed), letters(name)) { // Two letters were swapped.
		edits = 1
	}
	return edits, 3*edits <= max(utf8.RuneCountInString(typed), utf8.RuneCountInString(name))
}
