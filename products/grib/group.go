package grib

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// maxKeptFields bounds the headers that stay in memory; files beyond are scanned again.
const maxKeptFields = 200_000

// scanAhead is how many files are scanned at once, which is mostly waiting.
const scanAhead = 16

// Group joins the files that share a time into one item, as a cube takes each
// time from one item. It also gives the run one layout, so that a time which
// lacks a step or a level has a gap there. A file's note lists its times, and a
// file that comes with one is not read.
func (p *Product) Group(ctx ingestor.Context, files []ingestor.Item) ([]ingestor.Item, error) {
	if files = slices.Clone(files); slices.ContainsFunc(files, func(file ingestor.Item) bool { return !isIndex(file) }) {
		files = slices.DeleteFunc(files, isIndex)
	}
	l, scanned, kept := p.newLayout(), map[string]scan{}, 0
	var unreadable, strangers []ingestor.Item
	for i, s := range p.scanNew(ctx, files) {
		switch {
		case s.err == nil:
			files[i].Note = l.addAll(s.fields)
		case isStranger(s.file.Name, s.err):
			strangers = append(strangers, s.file)
		default: // Dataset will say why, and on_error decides what follows
			unreadable = append(unreadable, s.file)
			continue
		}
		if kept += len(s.fields); kept <= maxKeptFields {
			scanned[s.file.URI] = s
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	l.finish()
	p.mutex.Lock()
	firstLook := p.scanned == nil
	p.layout, p.scanned = l, scanned
	p.mutex.Unlock()

	items := append(byTime(files), unreadable...)
	switch {
	case len(items) == 0 && len(strangers) > 0 && len(strangers) == len(files):
		return strangers[:1], nil
	case len(items) == 0:
		return nil, errNoMatch
	case len(strangers) > 0 && firstLook:
		ctx.Logger().Info("passed over files that are not GRIB", "count", len(strangers), "first", strangers[0].Name)
	}
	return items, nil
}

// scanNew scans the files that have no note, and yields them in order with their indexes.
func (p *Product) scanNew(ctx ingestor.Context, files []ingestor.Item) iter.Seq2[int, scan] {
	var fresh []int
	for i, file := range files {
		if file.Note == "" {
			fresh = append(fresh, i)
		}
	}
	return func(yield func(int, scan) bool) {
		for some := range slices.Chunk(fresh, scanAhead) {
			scans := make([]scan, len(some))
			var scanning sync.WaitGroup
			for j, i := range some {
				scanning.Go(func() {
					defer func() {
						if cause := recover(); cause != nil { // Dataset meets it again, where the engine reports it
							scans[j] = scan{file: files[i], err: fmt.Errorf("%v", cause)}
						}
					}()
					fields, err := p.scan(ctx, files[i])
					scans[j] = scan{files[i], fields, err}
				})
			}
			scanning.Wait()
			for j, i := range some {
				if ctx.Err() != nil || !yield(i, scans[j]) {
					return
				}
			}
		}
	}
}

// addAll adds a file's fields and returns its note.
func (l *layout) addAll(fields []*gribfile.Field) string {
	var times axis[string]
	for _, f := range fields {
		l.add(f)
		times.add(strconv.FormatInt(l.time(f), 10))
	}
	times.sort(strings.Compare)
	return strings.Join(times.values, " ")
}

// isIndex is true of the files that come one for each GRIB file, which are passed over unread.
func isIndex(file ingestor.Item) bool {
	return slices.Contains([]string{".idx", ".index", ".inv", ".gbx9", ".md5", ".sha1", ".sha256", ".sha512"}, strings.ToLower(path.Ext(file.Name)))
}

// isStranger tells a README or a list of checksums from a GRIB file whose download failed.
func isStranger(name string, err error) bool {
	name = strings.ToLower(name)
	others := []string{".ctl", ".ncx4", ".json", ".xml", ".txt", ".md", ".html", ".pdf", ".log", ".nc", ".png", ".sh", ".py", ".md5sum", ".sha256sum", ".sig", ".asc"}
	looksLikeGRIB := (strings.Contains(name, "grb") || strings.Contains(name, "grib")) && !strings.HasPrefix(name, "readme")
	return errors.Is(err, gribfile.ErrNotGRIB) && (!looksLikeGRIB || slices.Contains(others, path.Ext(name)))
}

// byTime joins the files whose notes share a time, and leaves out those with no note.
func byTime(files []ingestor.Item) []ingestor.Item {
	sets := fileSets{slices.Repeat([]int{-1}, len(files)), map[string]int{}}
	for i, file := range files {
		for time := range strings.FieldsSeq(file.Note) {
			sets.add(i, time)
		}
	}
	return sets.items(files)
}

// fileSets is a union-find over files, which a shared time unites.
type fileSets struct {
	// parent is -1 for a file with no field.
	parent []int
	holder map[string]int
}

func (s *fileSets) add(file int, time string) {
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

// join makes an item of several files. Once it is stored, the engine keeps its URI as files come and go.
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
