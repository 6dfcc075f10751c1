package grib

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// add returns the file's times as its note.
func (l *layout) add(fields []*gribfile.Field) string {
	var times axis[string]
	for _, f := range fields {
		l.addField(f)
		times.add(strconv.FormatInt(l.time(f), 10))
	}
	times.sort(strings.Compare)
	return strings.Join(times.values, " ")
}

// items joins the files whose notes share a time.
func (l *layout) items(files []ingestor.Item) []ingestor.Item {
	sets := fileSets{make([]int, len(files)), map[string]int{}}
	for i, file := range files {
		sets.parent[i] = i
		for time := range strings.FieldsSeq(file.Note) {
			sets.add(i, time)
		}
	}
	return sets.items(files)
}

// fileSets is a union-find over files, which a shared time unites.
type fileSets struct {
	parent []int
	holder map[string]int
}

func (s *fileSets) add(file int, time string) {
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
		members[s.root(i)] = append(members[s.root(i)], file)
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
	item := ingestor.Item{Name: fmt.Sprintf("%s and %d more", members[0].Name, len(members)-1), Members: members}
	hash := xxh3.New()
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
