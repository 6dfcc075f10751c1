package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/cmd/cli/internal/optionflag"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/labels"
	"github.com/firecube/firecube/ingestor/shell"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/drivers"
)

const (
	// comparedDates and comparedItems bound the dates that are checked for a collision, and the items of each.
	comparedDates = 3
	comparedItems = 64
	// mostLabels bounds the tries, each of which may show one more difference between the items.
	mostLabels = 4
)

// Describe reports on the source's first item, with a command that ingests them all.
// That command tells apart the items that would collide in a cube.
func (s Source) Describe(ctx context.Context) (*Report, error) {
	s.Options = maps.Clone(s.Options)
	if s.Product == stacProduct {
		return s.describeSTAC(ctx)
	}
	r, err := s.describeBest(ctx)
	if err != nil || r.Columns != nil || r.Items < 2 {
		return r, err
	}
	var followed []labels.Advice
	advice, refusal := s.tellApart(ctx)
	for advice != nil && len(followed) < mostLabels {
		s.Options[advice.Key] = advice.Value
		followed = append(followed, *advice)
		advice, refusal = s.tellApart(ctx)
	}
	if len(followed) > 0 {
		if r, err = s.describeAgain(ctx, r.Notes, followed); err != nil {
			return nil, err
		}
	}
	if refusal != nil && !slices.ContainsFunc(r.Notes, isRefusal) {
		r.note("%s %v", refusedNote, refusal)
	}
	return r, ctx.Err()
}

func isRefusal(note string) bool { return strings.HasPrefix(note, refusedNote) }

// describeAgain reports on the source once its options follow some advice.
func (s Source) describeAgain(ctx context.Context, earlier []string, followed []labels.Advice) (*Report, error) {
	r, err := s.describeFirst(ctx)
	if err != nil {
		return nil, err
	}
	// The notes that explain the first options still hold, but a refusal may not.
	isStale := func(note string) bool { return isRefusal(note) || slices.Contains(r.Notes, note) }
	r.Notes = append(slices.DeleteFunc(earlier, isStale), r.Notes...)
	for _, advice := range followed {
		r.note("Files of one time differ in %s, so the command tells them apart with --%s.",
			advice.Difference, optionflag.Name(advice.Key))
	}
	r.Notes = slices.Compact(r.Notes) // Two folders of one pattern need one note.
	return r, nil
}

// tellApart plans the items that may share a time. It returns the advice if they collide, and the first refusal.
func (s Source) tellApart(ctx context.Context) (advice *labels.Advice, refusal error) {
	// A fault of the whole source is in the report already.
	_ = s.try(ctx, func(t trial) error {
		var faults []error
		var noting sync.Mutex
		// The plan goes on without a bad item, since one on another grid would hide a collision of the others.
		job := *t.job
		job.Reject = func(item ingestor.Item, err error) error {
			noting.Lock()
			defer noting.Unlock()
			if !contract.IsUnwanted(err) {
				faults = append(faults, contract.Blame(item, err))
			}
			return nil
		}
		_, err := t.Template.Plan(&job, contemporaries(t.items))
		err = errors.Join(append(faults, err)...)
		if collision, collides := errors.AsType[*labels.Collision](err); collides {
			collision.All = slices.Values(t.items)
			if found, helps := collision.Advise(job.Context, host.AbilitiesOf(t.Product)); helps {
				advice = &found
			}
		}
		refusal = cmp.Or(faults...)
		return nil
	})
	return advice, refusal
}

// contemporaries are some of the items that share a date, and the first, which gives a cube its grid.
func contemporaries(items []ingestor.Item) []ingestor.Item {
	chosen := []ingestor.Item{items[0]}
	for _, alike := range crowdedDates(items) {
		if alike[0].URI == items[0].URI {
			alike = alike[1:]
		}
		// Neighbours differ in the innermost part of their paths, and those far apart in the outermost.
		neighbours := min(len(alike), comparedItems/2)
		chosen = slices.Concat(chosen, alike[:neighbours], Spread(alike[neighbours:], comparedItems/2))
	}
	return chosen
}

var longNumber = regexp.MustCompile(`\d{4,}`)

// crowdedDates returns the items of the dates that have the most, or all items if their names have no date.
// One date does not stand for all: a historical run has many members, and only later dates have several scenarios.
// So it takes one date of each kind, where dates are of a kind if their paths differ only in long numbers.
func crowdedDates(items []ingestor.Item) (crowds [][]ingestor.Item) {
	dates := cf.TimesInName(items[0].Name)
	if len(dates) == 0 {
		return [][]ingestor.Item{items}
	}
	byDate := map[cf.Time][]ingestor.Item{}
	for _, item := range items {
		if date, found := cf.FindTime(item.Name, dates[0].Pattern); found {
			byDate[date] = append(byDate[date], item)
		}
	}
	largestFirst := func(a, b []ingestor.Item) int { return cmp.Or(len(b)-len(a), cmp.Compare(a[0].URI, b[0].URI)) }
	kinds := map[string]bool{}
	for _, alike := range slices.SortedFunc(maps.Values(byDate), largestFirst) {
		if len(alike) < 2 || len(crowds) == comparedDates {
			break
		}
		var paths strings.Builder
		for _, item := range alike {
			paths.WriteString(longNumber.ReplaceAllString(item.URI, "*"))
		}
		if !kinds[paths.String()] {
			kinds[paths.String()], crowds = true, append(crowds, alike)
		}
	}
	return crowds
}

func (s Source) command(r *Report) string {
	target := "cube.zarr"
	if r.Columns != nil {
		target = "table.parquet"
	}
	if strings.HasSuffix(strings.TrimRight(s.Location, "/"), target) {
		target = "new-" + target
	}
	words := []string{"firecube", "ingest", s.Product, "-i", shown(s.Location), "-t", target}
	if s.table != nil && !s.table.needsNoFlag {
		words = append(words, "--output-format", "parquet")
	}
	for _, key := range slices.Sorted(maps.Keys(s.Options)) {
		words = append(words, s.Spell(key, telemetry.Mask(fmt.Sprint(s.Options[key])))...)
	}
	for i, word := range words {
		words[i] = shell.Quote(word)
	}
	return strings.Join(words, " ")
}

// shown is a location as it was typed, but for a URL's credentials and query.
func shown(location string) string {
	if isURL := (drivers.Location{Type: drivers.Type(location)}).IsURL(); !isURL {
		return location
	}
	// A pattern is no valid URL, so this goes by the text.
	location, _, _ = strings.Cut(location, "?")
	return userInfo.ReplaceAllString(location, "://")
}

var userInfo = regexp.MustCompile(`://[^/]*@`)
