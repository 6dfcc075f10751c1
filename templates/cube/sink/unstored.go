package sink

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/model"
)

// unstoredDocuments begins the names of the lists of objects that items cover but that are not stored,
// because they hold nothing but fill values. Each row has its own, so that slot workers never share one.
const unstoredDocuments = "cube/blank/"

// unstoredList has the numbers of a row's unstored objects, by array.
type unstoredList map[string]numberSet

// listedAs returns the document that would list an object, and its number there.
func listedAs(a *model.Array, position []int) (document string, number int) {
	step := 0
	for d, size := range a.Zarr.ObjectShape() {
		if d == a.Along {
			step = position[d] * size
		} else {
			number = number*objectsAlong(a, d) + position[d]
		}
	}
	return fmt.Sprintf("%s%d/%d", unstoredDocuments, a.Axis, step), number
}

func (s *Stored) isUnstored(a *model.Array, position []int) bool {
	document, number := listedAs(a, position)
	return s.unstoredIn(document)[a.Path].has(number)
}

func (s *Stored) unstoredIn(document string) unstoredList {
	if s.State.Documents[document] == nil {
		return nil
	}
	if known, ok := s.unstored.Load(document); ok {
		return known.(unstoredList)
	}
	var list unstoredList
	_ = json.Unmarshal(s.State.Documents[document], &list) // a damaged one lists nothing, so its objects count as lost
	s.unstored.Store(document, list)
	return list
}

// unstoredChanges say, by document and array, which objects have become unstored (true) or have ceased to be.
type unstoredChanges map[string]map[string]map[int]bool

func (c unstoredChanges) note(before *Stored, a *model.Array, position []int, unstored bool) {
	document, number := listedAs(a, position)
	if a.Foreign || unstored == before.unstoredIn(document)[a.Path].has(number) {
		return
	}
	if c[document] == nil {
		c[document] = map[string]map[int]bool{}
	}
	if c[document][a.Path] == nil {
		c[document][a.Path] = map[int]bool{}
	}
	c[document][a.Path][number] = unstored
}

// record adds the lists that have changed to the documents of a commit.
func (c unstoredChanges) record(before *Stored, documents model.Documents) error {
	for document, arrays := range c {
		list := unstoredList{}
		maps.Copy(list, before.unstoredIn(document))
		for path, changed := range arrays {
			list[path] = list[path].with(changed)
			if len(list[path]) == 0 {
				delete(list, path)
			}
		}
		if err := model.SetDocument(documents, before.State, document, list); err != nil {
			return err
		}
	}
	return nil
}

// renumber gives the unstored objects of arrays that grow their numbers in the new shapes.
func (l *Ledger) renumber() error {
	l.listed, l.renumbered = l.before, model.Documents{}
	grown := slices.DeleteFunc(slices.Clone(l.set.After.Arrays), func(a *model.Array) bool {
		return !a.Outgrows(l.before.Array(a.Path)) || l.set.Rebuilds(a.Path)
	})
	if len(grown) == 0 {
		return nil
	}
	for document := range l.before.State.Documents {
		if !strings.HasPrefix(document, unstoredDocuments) {
			continue
		}
		list := maps.Clone(l.before.unstoredIn(document))
		for _, a := range grown {
			if numbers, listed := list[a.Path]; listed {
				list[a.Path] = numbers.regridded(objectCounts(l.before.Array(a.Path)), objectCounts(a))
			}
		}
		if err := model.SetDocument(l.renumbered, l.before.State, document, list); err != nil {
			return err
		}
	}
	l.listed = Open(l.before.ctx, l.before.View, l.before.State.WithDocuments(l.renumbered), l.before.Cube)
	return nil
}

// objectCounts is the objects of a row along each dimension.
func objectCounts(a *model.Array) []int {
	counts := make([]int, len(a.Zarr.Shape))
	for d := range counts {
		counts[d] = objectsAlong(a, d)
	}
	return model.WithoutTime(counts, a.Along)
}

func objectsAlong(a *model.Array, d int) int {
	size := a.Zarr.ObjectShape()[d]
	return ingestor.CeilDiv(a.Zarr.Shape[d], size)
}

// AsFound returns the documents that make the log take a cube's objects as they are in the store,
// whatever it said of them before. has reports whether a key is there.
func (s *Stored) AsFound(has func(key string) bool) (model.Documents, error) {
	documents := model.Documents{}
	for name := range s.State.Documents {
		if strings.HasPrefix(name, unstoredDocuments) || strings.HasPrefix(name, summaryDocuments) {
			documents[name] = json.RawMessage("null")
		}
	}
	blank, absent := Open(s.ctx, s.View, s.State.WithDocuments(documents), s.Cube), unstoredChanges{}
	for _, a := range s.Arrays {
		for position := range s.Positions(a) {
			absent.note(blank, a, position, !has(a.Zarr.Key(a.Path, position)))
		}
	}
	return documents, absent.record(blank, documents)
}
