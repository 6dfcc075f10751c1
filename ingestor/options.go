package ingestor

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
)

// Validator is a plugin that checks its options once they are set.
type Validator interface {
	Validate() error
}

// NameChecker is a product or a transform whose options name variables. One item may lack
// a variable, so the names are checked only when all of a run's items have been described.
type NameChecker interface {
	// CheckNames refuses a name that matched nothing in any item so far.
	CheckNames() error
}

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

// DidYouMean returns "; did you mean 'x'?" for the name closest to a mistyped
// one, or "" if there are no names.
func DidYouMean(typed string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	const longest = 100 // the distance costs the product of the lengths
	typed = strings.ToLower(typed[:min(len(typed), longest)])
	distance := func(name string) int {
		name = strings.ToLower(name[:min(len(name), longest)])
		edits := levenshtein.ComputeDistance(typed, name)
		if strings.Contains(name, strings.TrimSuffix(typed, "s")) { // "zarr_chunks" means "zarr_chunk_shape"
			return min(edits, 2)
		}
		return edits
	}
	closest, least := "", math.MaxInt
	for _, name := range names {
		if edits := distance(name); edits < least {
			closest, least = name, edits
		}
	}
	return fmt.Sprintf("; did you mean '%s'?", closest)
}
