package source

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/series"
	"github.com/firecube/firecube/storage/drivers"
)

type discovery struct {
	*Source
	query   Query
	filters filters
	// target is the excluded URI, with symbolic links resolved.
	target string
	// urlItems are the inputs that are URLs.
	urlItems       map[string]ingestor.Item
	sidecarEndings []string
}

// Discover returns the items of a query, sorted by URI. A file that several inputs or
// links lead to is one item. An input that does not exist gives storage.ErrNotFound. An
// archive that cannot be read is an item that cannot be opened.
func (s *Source) Discover(ctx context.Context, query Query) ([]ingestor.Item, error) {
	s.noteInputs(query.Inputs)
	filters, err := parseFilters(query.Filters)
	if err != nil {
		return nil, err
	}
	d := &discovery{Source: s, query: query, filters: filters}
	if target, err := drivers.Parse(query.Exclude); err == nil {
		d.target = realOf(target)
	}
	if query.Sidecars != nil {
		d.sidecarEndings = query.Sidecars("") // with no name, only the endings remain
	}
	if d.urlItems, err = s.visitURLs(ctx, query.Inputs); err != nil {
		return nil, err
	}
	files, err := gather(query.Inputs, func(input string) ([]file, error) {
		if series.Is(input) {
			return d.findSeries(ctx, input)
		}
		found, err := d.listInput(ctx, input)
		if err != nil {
			return nil, err
		}
		return d.itemsOf(ctx, found)
	})
	if err != nil {
		return nil, err
	}
	return s.withoutTwins(ctx, distinct(files)), ctx.Err()
}

// itemsOf returns what the product wants of an input's listing.
func (d *discovery) itemsOf(ctx context.Context, found listing) ([]file, error) {
	found.files = slices.DeleteFunc(found.files, d.inTarget)
	chosen, err := d.choose(ctx, found)
	if err != nil {
		return nil, err
	}
	return d.recognized(ctx, chosen)
}

func (d *discovery) inTarget(f file) bool {
	rest, within := strings.CutPrefix(f.real, d.target)
	return d.target != "" && within && (rest == "" || rest[0] == '/')
}

// gather joins what find gives for each value, asking for several at once.
func gather[T any](values []T, find func(T) ([]file, error)) (files []file, err error) {
	var group errgroup.Group
	var mutex sync.Mutex
	group.SetLimit(parallelism)
	for _, value := range values {
		group.Go(func() error {
			found, err := find(value)
			mutex.Lock()
			defer mutex.Unlock()
			if files == nil {
				files = found
			} else {
				files = append(files, found...)
			}
			return err
		})
	}
	err = group.Wait()
	return files, err
}

// rank orders the ways to one file: its own path, then its own name, then a link such as latest.nc.
func (f *file) rank() string {
	switch {
	case f.URI == f.real:
		return "0"
	case f.Name == path.Base(f.real):
		return "1" + f.URI
	}
	return "2" + f.URI
}

func distinct(files []file) []ingestor.Item {
	chosen := make(map[string]*file, len(files))
	for i := range files {
		if f, other := &files[i], chosen[files[i].real]; other == nil || f.rank() < other.rank() {
			chosen[f.real] = f
		}
	}
	order := make([]*file, 0, len(chosen))
	// Listings come nearly sorted, which the map's order would throw away.
	for i := range files {
		if f := &files[i]; chosen[f.real] == f {
			order = append(order, f)
		}
	}
	slices.SortFunc(order, func(a, b *file) int { return strings.Compare(a.URI, b.URI) })
	items := make([]ingestor.Item, len(order))
	for i, f := range order {
		items[i] = f.Item
	}
	return items
}

// choose returns the items of a listing: its folder items, its files, and those in its archives.
func (d *discovery) choose(ctx context.Context, in listing) ([]file, error) {
	in.files = slices.DeleteFunc(in.files, func(f file) bool { return d.filters.excludes(in.trail + f.key) })
	folders, loose := d.groupFolders(in)
	var archives []file
	wanted := loose[:0]
	for _, f := range loose {
		trail := in.trail + f.key
		if packing, _ := packingOf(f.Name); packing != nil {
			archives = append(archives, f)
		} else if d.filters.includes(trail) {
			f.doubtful = !d.wantsName(f, trail)
			if !f.doubtful || d.mayRecognize(f.Name) {
				wanted = append(wanted, f)
			}
		}
	}
	d.attachSidecars(in, wanted)
	unpacked, err := gather(archives, func(f file) ([]file, error) { return d.lookInto(ctx, f, in) })
	return append(append(wanted, folders...), unpacked...), err
}

func (d *discovery) wantsName(f file, trail string) bool {
	return f.named || !hidden(f.Name) && (d.query.knows(f.Name) || d.filters.spellOut(trail))
}
