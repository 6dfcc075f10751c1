package cube

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/firecube/firecube/templates/cube/timeline"
)

// blanks lists, by array, the objects of a row that items cover but that are not
// stored, because they hold nothing but fill values. Each row has a document of its
// own, so that slot workers never share one.
type blanks map[string]timeline.Numbers

// blankOf returns the document that lists an object, and its number there.
func blankOf(a *array, position []int) (document string, number int) {
	step := 0
	for d, size := range a.Zarr.ObjectShape() {
		if d == a.Along {
			step = position[d] * size
		} else {
			number = number*((a.Zarr.Shape[d]+size-1)/size) + position[d]
		}
	}
	return fmt.Sprintf("cube/blank/%d/%d", a.Axis, step), number
}

func (s *stored) blanksIn(document string) blanks {
	if s.state.Documents[document] == nil {
		return nil
	}
	if known, ok := s.blanks.Load(document); ok {
		return known.(blanks)
	}
	var listed blanks
	_ = json.Unmarshal(s.state.Documents[document], &listed) // a damaged one lists nothing, and its objects count as lost
	s.blanks.Store(document, listed)
	return listed
}

// blankChanges say, by document and array, which objects have become blank (true) or have ceased to be.
type blankChanges map[string]map[string]map[int]bool

func (b *blankChanges) note(before *stored, a *array, position []int, blank bool) {
	document, number := blankOf(a, position)
	if blank == before.blanksIn(document)[a.Path].Has(number) {
		return
	}
	if *b == nil {
		*b = blankChanges{}
	}
	if (*b)[document] == nil {
		(*b)[document] = map[string]map[int]bool{}
	}
	arrays := (*b)[document]
	if arrays[a.Path] == nil {
		arrays[a.Path] = map[int]bool{}
	}
	arrays[a.Path][number] = blank
}

// record adds the documents that have changed.
func (b blankChanges) record(before *stored, documents map[string]json.RawMessage) (err error) {
	for document, arrays := range b {
		listed := blanks{}
		maps.Copy(listed, before.blanksIn(document))
		for path, changed := range arrays {
			if listed[path] = listed[path].With(changed); len(listed[path]) == 0 {
				delete(listed, path)
			}
		}
		if len(listed) == 0 {
			listed = nil
		}
		if documents[document], err = json.Marshal(listed); err != nil {
			return err
		}
	}
	return nil
}
