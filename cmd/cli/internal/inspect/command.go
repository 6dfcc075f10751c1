package inspect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/firecube/firecube/cmd/cli/internal/optionflag"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/labels"
	"github.com/firecube/firecube/ingestor/shell"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/drivers"
)

const (
	// comparedItems bounds the items that are checked for a collision.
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
	for len(followed) < mostLabels {
		advice, found := s.tellApart(ctx)
		if !found {
			break
		}
		s.Options[advice.Key] = advice.Value
		followed = append(followed, advice)
	}
	if len(followed) == 0 {
		return r, ctx.Err()
	}
	earlier := r.Notes
	if r, err = s.describeFirst(ctx); err != nil {
		return nil, err
	}
	// The notes that explain the first options still hold, but a refusal may not.
	isStale := func(note string) bool { return strings.HasPrefix(note, refusedNote) || slices.Contains(r.Notes, note) }
	r.Notes = append(slices.DeleteFunc(earlier, isStale), r.Notes...)
	for _, advice := range followed {
		r.note("Files of one time differ in %s, so the command tells them apart with --%s.",
			advice.Difference, optionflag.Name(advice.Key))
	}
	return r, nil
}

// tellApart plans the items that may share a time, and returns the advice if they collide.
func (s Source) tellApart(ctx context.Context) (advice labels.Advice, found bool) {
	// Any other fault is in the report already.
	_ = s.try(ctx, func(t trial) error {
		_, err := t.Template.Plan(t.job, contemporaries(t.items))
		if collision, collides := errors.AsType[*labels.Collision](err); collides {
			collision.All = slices.Values(t.items)
			advice, found = collision.Advise(t.job.Context, host.AbilitiesOf(t.Product))
		}
		return nil
	})
	return advice, found
}

// contemporaries are some of the items whose names start with the commonest date, or have none.
// The first date may have too few rivals, as where one historical run leads to several scenarios.
func contemporaries(items []ingestor.Item) []ingestor.Item {
	alike := items
	if dates := cf.TimesInName(items[0].Name); len(dates) > 0 {
		alike = nil
		byDate := map[cf.Time][]ingestor.Item{}
		for _, item := range items {
			date, found := cf.FindTime(item.Name, dates[0].Pattern)
			if !found {
				continue
			}
			byDate[date] = append(byDate[date], item)
			if len(byDate[date]) > len(alike) {
				alike = byDate[date]
			}
		}
	}
	// Neighbours differ in the innermost part of their paths, and those far apart in the outermost.
	neighbours := min(len(alike), comparedItems/2)
	return slices.Concat(alike[:neighbours], Spread(alike[neighbours:], comparedItems/2))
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
