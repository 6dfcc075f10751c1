package grib

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// maxKeptFields bounds the headers that stay in memory; files beyond are scanned again.
const maxKeptFields = 200_000

// Group joins the files that share a time into one item, as a cube takes each
// time from one item. It also gives the run one layout, so that a time which
// lacks a step or a level has a gap there.
func (p *Product) Group(ctx ingestor.Context, files []ingestor.Item) ([]ingestor.Item, error) {
	l, scanned, kept := p.newLayout(), map[string][]*gribfile.Field{}, 0
	sets := newFileSets(len(files))
	var unreadable, strangers []ingestor.Item
	for i, file := range files {
		fields, err := p.scan(ctx, file)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil && isStranger(file.Name, err):
			strangers = append(strangers, file)
		case err != nil: // Dataset will say why, and on_error decides what follows
			unreadable = append(unreadable, file)
		}
		for _, f := range fields {
			l.add(f)
			sets.add(i, l.time(f))
		}
		if kept += len(fields); err == nil && kept <= maxKeptFields {
			scanned[file.URI] = fields
		}
	}
	l.finish()
	p.mutex.Lock()
	p.layout, p.scanned = l, scanned
	p.mutex.Unlock()

	items := append(sets.items(files), unreadable...)
	switch {
	case len(items) == 0 && len(strangers) == len(files):
		return strangers[:1], nil
	case len(items) == 0:
		return nil, errNoMatch
	case len(strangers) > 0:
		ctx.Logger().Info("passed over files that are not GRIB", "count", len(strangers), "first", strangers[0].Name)
	}
	return items, nil
}

// isStranger tells an index or a README from a GRIB file whose download failed.
func isStranger(name string, err error) bool {
	name = strings.ToLower(name)
	sidecars := []string{".idx", ".index", ".inv", ".ctl", ".gbx9", ".ncx4", ".md5", ".sha1", ".sha256", ".json", ".xml", ".txt", ".log", ".nc", ".png"}
	looksLikeGRIB := strings.Contains(name, "grb") || strings.Contains(name, "grib")
	return errors.Is(err, gribfile.ErrNotGRIB) && (!looksLikeGRIB || slices.Contains(sidecars, path.Ext(name)))
}

// fileSets is a union-find over files, which a shared time unites.
type fileSets struct {
	// parent is -1 for a file with no field.
	parent []int
	holder map[int64]int
}

func newFileSets(count int) *fileSets {
	return &fileSets{slices.Repeat([]int{-1}, count), map[int64]int{}}
}

func (s *fileSets) add(file int, time int64) {
	if s.parent[file] < 0 {
		s.parent[file] = file
	}
	if other, held := s.holder[time]; held {
		s.parent[s.root(file)] = s.root(other)
	} else {
		s.holder[time] = file
	}
}

func (s *fileSets) root(file int) int {
	for s.parent[file] != file {
		s.parent[file] = s.parent[s.parent[file]]
		file = s.parent[file]
	}
	return file
}

func (s *fileSets) items(files []ingestor.Item) []ingestor.Item {
	members := make([][]ingestor.Item, len(files))
	for i, file := range files {
		if s.parent[i] >= 0 {
			members[s.root(i)] = append(members[s.root(i)], file)
		}
	}
	var items []ingestor.Item
	for _, set := range members {
		if len(set) == 1 {
			items = append(items, set[0])
		} else if len(set) > 1 {
			items = append(items, join(set))
		}
	}
	return items
}

// join makes an item whose URI depends on its members: with one more it is a new
// item that overlaps a stored time, and on_overlap decides.
func join(members []ingestor.Item) ingestor.Item {
	slices.SortFunc(members, func(a, b ingestor.Item) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.URI, b.URI))
	})
	item, hash := ingestor.Item{Name: fmt.Sprintf("%s and %d more", members[0].Name, len(members)-1), Members: members}, xxh3.New()
	for _, member := range members {
		_, _ = hash.WriteString(member.URI + "\n") // a hash cannot fail
		item.Size += member.Size
		if member.ModTime.After(item.ModTime) {
			item.ModTime = member.ModTime
		}
	}
	item.URI = fmt.Sprintf("%s#%016x", members[0].URI, hash.Sum64())
	return item
}
