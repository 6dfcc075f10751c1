// Package quality judges physical values by a user's rules, for `firecube check` and for the gate of an ingest.
// It knows nothing of products or stores.
package quality

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
)

// Rules are limits on the values of variables or columns.
type Rules struct {
	// maxMissing has the limit for all data under the empty name.
	maxMissing map[string]float64
	ranges     map[string]bounds
}

type bounds struct{ low, high float64 }

// Parse reads shares such as 0.2 or sst=0.4, and ranges such as t2m=180:340 or tp=0:.
func Parse(maxMissing, ranges []string) (Rules, error) {
	r := Rules{maxMissing: map[string]float64{}, ranges: map[string]bounds{}}
	for _, text := range maxMissing {
		name, value := splitName(text)
		share, err := strconv.ParseFloat(value, 64)
		if isShare := share >= 0 && share <= 1; err != nil || !isShare {
			return r, fmt.Errorf("'%s' is no share of missing values; want one from 0 to 1, as in 0.2 or sst=0.4", text)
		}
		if _, repeated := r.maxMissing[name]; repeated {
			return r, fmt.Errorf("'%s' is a second share of missing values for the same data; give one", text)
		}
		r.maxMissing[name] = share
	}
	for _, text := range ranges {
		name, value := splitName(text)
		within, sound := parseBounds(value)
		if name == "" || !sound {
			return r, fmt.Errorf("'%s' is no range; want NAME=LOW:HIGH, as in tp=0: or t2m=180:340", text)
		}
		if _, repeated := r.ranges[name]; repeated {
			return r, fmt.Errorf("'%s' is a second range for %s; give one", text, name)
		}
		r.ranges[name] = within
	}
	return r, nil
}

func splitName(text string) (name, value string) {
	at := strings.LastIndex(text, "=")
	return strings.TrimSpace(text[:max(at, 0)]), strings.TrimSpace(text[at+1:])
}

func parseBounds(text string) (b bounds, sound bool) {
	low, high, found := strings.Cut(text, ":")
	var lowErr, highErr error
	b.low, lowErr = strconv.ParseFloat(cmp.Or(strings.TrimSpace(low), "-inf"), 64)
	b.high, highErr = strconv.ParseFloat(cmp.Or(strings.TrimSpace(high), "inf"), 64)
	isWellFormed := found && low+high != "" && lowErr == nil && highErr == nil
	holdsNumbers := b.low <= b.high && !math.IsInf(b.low, 1) && !math.IsInf(b.high, -1)
	return b, isWellFormed && holdsNumbers
}

// IsEmpty reports whether there is no rule.
func (r Rules) IsEmpty() bool { return len(r.maxMissing)+len(r.ranges) == 0 }

// Names returns the variables or columns that the rules name.
func (r Rules) Names() []string {
	names := slices.Concat(slices.Collect(maps.Keys(r.maxMissing)), slices.Collect(maps.Keys(r.ranges)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// Rule is all that is asked of one variable or column.
type Rule struct {
	Name string
	// MaxMissing is 1 if any share may be missing.
	MaxMissing float64
	// Ranged says that the values have bounds, and so must be numbers.
	Ranged bool
	bounds
}

// forVariable returns the rule for the variable at a path, or false if there is none. A name matches in any
// group. A share with no name is only for data.
func (r Rules) forVariable(at string, isData bool) (Rule, bool) {
	return r.rule(at, isData, at, path.Base(at))
}

// ForColumn is forVariable for a table. A name matches in any case, unless another of the columns has it exactly.
func (r Rules) ForColumn(column string, columns *arrow.Schema) (Rule, bool) {
	alike := slices.DeleteFunc(r.Names(), func(name string) bool {
		return !strings.EqualFold(name, column) || columns.HasField(name)
	})
	return r.rule(column, true, append([]string{column}, alike...)...)
}

// rule takes each limit from the first of the names that has one.
func (r Rules) rule(subject string, isData bool, names ...string) (Rule, bool) {
	rule := Rule{Name: subject, MaxMissing: 1, bounds: bounds{math.Inf(-1), math.Inf(1)}}
	if share, given := r.maxMissing[""]; given && isData {
		rule.MaxMissing = share
	}
	for _, name := range slices.Backward(names) {
		if share, given := r.maxMissing[name]; given {
			rule.MaxMissing = share
		}
		if within, given := r.ranges[name]; given {
			rule.bounds, rule.Ranged = within, true
		}
	}
	return rule, rule.Ranged || rule.MaxMissing < 1
}

// CheckNames refuses rules that name none of some variables or columns.
func (r Rules) CheckNames(known []string, anyCase bool) error {
	for _, name := range r.Names() {
		matches := func(at string) bool {
			return at == name || path.Base(at) == name || anyCase && strings.EqualFold(at, name)
		}
		if !slices.ContainsFunc(known, matches) {
			return fmt.Errorf("there is no variable or column '%s' to check%s", name, ingestor.DidYouMean(name, known))
		}
	}
	return nil
}
