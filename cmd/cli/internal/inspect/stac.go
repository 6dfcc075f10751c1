package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/cmd/cli/internal/optionflag"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/host"
)

const (
	stacProduct = "stac"
	maxItems    = "max_items"
	// sampledScenes bounds the items that are looked at, since an API may have millions.
	sampledScenes = 100
)

// isCatalogue reports whether a file is the root of a static STAC catalogue, whose assets may lie beside it.
func isCatalogue(item ingestor.Item) bool {
	return item.Name == "catalog.json" || item.Name == "collection.json"
}

// spread is how a catalogue's items lie in space and time.
type spread struct {
	systems map[string]int
	// places are their grids' transforms and sizes, and times their own.
	places, times map[string]bool
	count         int
}

func (s Source) describeSTAC(ctx context.Context) (*Report, error) {
	notes, err := s.completeSTAC(ctx)
	if err != nil {
		return nil, err
	}
	r, err := s.describeFirst(ctx)
	if err == nil {
		r.Notes = append(notes, r.Notes...)
	}
	return r, err
}

// completeSTAC adds the options without which a catalogue's items would not make one cube, and says why.
func (s Source) completeSTAC(ctx context.Context) (notes []string, _ error) {
	sample := s
	sample.Options = maps.Clone(s.Options)
	if sample.Options[maxItems] == nil {
		sample.Options[maxItems] = sampledScenes
	}
	set := func(key string, value any, reason string) {
		if s.Options[key] == nil {
			s.Options[key] = value
			notes = append(notes, fmt.Sprintf("%s, so the command has --%s.", reason, optionflag.Name(key)))
		}
	}
	found := spread{systems: map[string]int{}, places: map[string]bool{}, times: map[string]bool{}}
	err := sample.try(ctx, func(t trial) error {
		items := t.items
		if len(items) == sampledScenes {
			set(maxItems, sampledScenes, "There may be far more items, which --bbox and --time-range can choose among")
		}
		if first := collectionOf(items[0]); first != "" && s.Options["collections"] == nil {
			set("collections", first, "A cube holds one kind of data")
			items = slices.DeleteFunc(items, func(item ingestor.Item) bool { return collectionOf(item) != first })
		}
		for _, item := range items {
			found.add(t.job.Context, t.Product, item)
		}
		return nil
	})
	if len(found.systems) > 1 {
		bySize := func(a, b string) int { return found.systems[a] - found.systems[b] }
		commonest := slices.MaxFunc(slices.Sorted(maps.Keys(found.systems)), bySize)
		set("grid_crs", commonest, "The items have several reference systems")
	}
	if len(found.places) > 1 {
		set("grid_bounds", "union", "The items cover different places")
	}
	if len(found.times) < found.count {
		set("combine", "first", "Items of one time may overlap")
	}
	return notes, err
}

func collectionOf(item ingestor.Item) string {
	collection, _, _ := strings.Cut(strings.TrimPrefix(item.URI, "stac://"), "/")
	return collection
}

// add leaves an item that cannot be read to Describe, or to the ingest.
func (s *spread) add(ctx ingestor.Context, product any, item ingestor.Item) {
	data, err := host.Read(ctx, product, item)
	if err != nil {
		return
	}
	defer data.Close()
	grids, _ := geo.Groups(data.Dataset)[0].Grids()
	for _, v := range data.Dataset.Variables {
		if grid := grids[v]; grid != nil && grid.Transform != nil {
			s.places[fmt.Sprint(*grid.Transform, grid.Shape)] = true
			if grid.System.EPSG != 0 {
				s.systems[fmt.Sprintf("EPSG:%d", grid.System.EPSG)]++
			}
			break
		}
	}
	if axis, err := (cf.TimeOptions{}).FindAxis(data.Dataset, ""); err == nil && axis != nil {
		s.times[fmt.Sprint(axis.Times)] = true
		s.count++
	}
}
