package sink

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// comparison is a node whose documents are not byte for byte those of the log.
type comparison struct {
	path, key string
	// array is the log's, and nil for a group.
	array *model.Array
	// found is nil if the node is lost or cannot be read.
	want, found *zarr.Node
}

// parse reports false for a node whose documents are as the log has them.
func (s *Survey) parse(format int, path string) (c comparison, differs bool) {
	c = comparison{path: path, array: s.Cube.Array(path)}
	readable := true
	for _, key := range zarr.NodeKeys(format, path) {
		want, expected := s.expected[key]
		found, stored := s.documents[key]
		if !expected || bytes.Equal(want, found) {
			continue
		}
		c.key = key
		switch {
		case stored && zarr.CheckDocument(found) == nil:
			continue
		case stored:
			s.noteStale(key, "it is damaged")
		case !s.isOthers(c):
			s.noteStale(key, "it is missing")
		}
		readable = false
	}
	if c.key == "" {
		return c, false
	}
	c.want, _ = zarr.ParseNode(format, path, s.expected) // it was written here
	if readable {
		var err error
		if c.found, err = zarr.ParseNode(format, path, s.documents); err != nil {
			s.noteConflict(c.key, err.Error())
		}
	}
	return c, c.want != nil
}

// isOthers reports whether a node is there only because another tool added it.
func (s *Survey) isOthers(c comparison) bool {
	if c.array != nil {
		return c.array.Foreign
	}
	_, ours := s.Cube.Groups[c.path]
	holdsOurs := func(a *model.Array) bool { return !a.Foreign && strings.HasPrefix(a.Path, c.path+"/") }
	return !ours && c.path != "" && !slices.ContainsFunc(s.Cube.Arrays, holdsOurs)
}

func (s *Survey) noteConflict(key, problem string) {
	advice := "if that change is right, take it in with `firecube zarr adopt -p`; if not, " + s.Undo(key)
	s.Conflicts = append(s.Conflicts, Finding{key, problem, advice})
}

func (s *Survey) noteAhead(key string, a *model.Array, found *zarr.Array) {
	if s.Recovering && found.Shape[a.Along] == s.superseded.Lengths[a.Axis] {
		s.noteStale(key, "it shows steps that the log has given up")
		return
	}
	problem := fmt.Sprintf("%s has %d steps, and the log knows of %d",
		a.Path, found.Shape[a.Along], s.Cube.Lengths[a.Axis])
	advice := "if another tool added steps, take them in with `firecube zarr adopt -p`; " +
		"if this is a copy, copy it again together with its hidden folder .firecube"
	s.Conflicts = append(s.Conflicts, Finding{key, problem, advice})
}

// compareLength finds the arrays that show more or fewer steps than the log has.
func (s *Survey) compareLength(c comparison) {
	a := c.array
	switch {
	case a == nil:
	case c.found == nil:
		if !a.Foreign {
			s.Behind[a.Path] = 0
		}
	case !a.Timed() || c.found.Array == nil || !sameStructure(c.found.Array, c.want.Array, a.Along):
	case c.found.Array.Shape[a.Along] < s.Cube.Lengths[a.Axis]:
		s.noteStale(c.key, "it shows fewer steps than the log has")
		s.Behind[a.Path] = c.found.Array.Shape[a.Along]
	case c.found.Array.Shape[a.Along] > s.Cube.Lengths[a.Axis] && !a.Foreign:
		s.noteAhead(c.key, a, c.found.Array)
	}
}

// sameStructure compares all that says how chunks are kept, but for the length along time.
// Tools spell the settings of a codec in their own ways, so only its name counts.
func sameStructure(a, b *zarr.Array, along int) bool {
	sameName := func(x, y zarr.Codec) bool { return x.Name == y.Name }
	return len(a.Shape) == len(b.Shape) &&
		slices.Equal(model.WithoutTime(a.Shape, along), model.WithoutTime(b.Shape, along)) &&
		a.Type == b.Type && a.NumPy == b.NumPy && slices.Equal(a.Dims, b.Dims) && a.Keys == b.Keys &&
		slices.Equal(a.Chunks, b.Chunks) && slices.Equal(a.Shards, b.Shards) &&
		slices.EqualFunc(a.Codecs, b.Codecs, sameName)
}

// takeEdits puts what another tool changed in a node into the cube, unless it is a conflict.
func (s *Survey) takeEdits(c comparison, layout *model.Layout) {
	switch {
	case s.isSuperseded(c.path):
		s.noteStale(c.key, "it is from before the last commit")
	case c.found == nil && s.isOthers(c) && !s.lags():
		delete(s.Cube.Edits, c.path)
		layout.Arrays = slices.DeleteFunc(layout.Arrays, func(a *model.Array) bool { return a.Path == c.path })
	case c.found == nil:
	case c.array != nil && c.array.Foreign && c.found.Array != nil:
		if a := s.foreignArray(c.path, c.key, c.found.Array, c.array); a != nil {
			layout.Arrays[slices.Index(layout.Arrays, c.array)] = a
		}
	case (c.array == nil) != (c.found.Array == nil):
		s.noteConflict(c.key, "an array has become a group, or the reverse")
	case c.array != nil && meaningChange(c) != "":
		s.noteConflict(c.key, meaningChange(c))
	default:
		s.takeAttrs(c)
	}
}

// meaningChange says how an edit changes what an array's values mean, or is empty.
func meaningChange(c comparison) string {
	found, want := c.found.Array, c.want.Array
	units, logged := ingestor.Attrs(found.Attrs).Text("units"), c.array.Attrs().Text("units")
	switch {
	case !sameStructure(found, want, c.array.Along):
		return "its type, dimensions, chunks or codecs were changed"
	case !c.array.Form().IsTime() && units != "" && logged != "" && !cf.SameUnits(units, logged):
		return fmt.Sprintf("its units were changed from %q to %q", logged, units)
	case view.StoredForm(found) != view.StoredForm(want) || !bytes.Equal(found.FillElement(), want.FillElement()):
		return "its packing, fill value or units of time were changed"
	}
	return ""
}

// isDescriptive is false for the attributes that the cube must be free to change with its data.
func isDescriptive(c comparison, name string) bool {
	switch name {
	case model.CoverageStart, model.CoverageEnd:
		_, follows := c.want.Attrs[name]
		return !follows
	case "units", "calendar":
		return c.array == nil || !c.array.Form().IsTime()
	}
	return c.array == nil || !slices.Contains(cf.EncodingNames, name)
}

func (s *Survey) takeAttrs(c comparison) {
	edit := s.Cube.Edits[c.path]
	edit.Set, edit.Removed = maps.Clone(edit.Set), slices.Clone(edit.Removed)
	for _, name := range differingAttrs(c.want.Attrs, c.found.Attrs) {
		if !isDescriptive(c, name) || s.lags() && slices.Contains(s.superseded.Attrs[c.path], name) {
			continue
		}
		delete(edit.Set, name)
		edit.Removed = slices.DeleteFunc(edit.Removed, func(removed string) bool { return removed == name })
		if value, set := c.found.Attrs[name]; !set {
			edit.Removed = append(edit.Removed, name)
		} else if edit.Set == nil {
			edit.Set = zarr.Attrs{name: value}
		} else {
			edit.Set[name] = value
		}
		s.Cube.Edits[c.path] = edit
	}
}

// takeAdded puts an array or a group that another tool added into the cube.
func (s *Survey) takeAdded(format int, path string, layout *model.Layout) {
	key := zarr.MetadataKeys(format, path)[0]
	node, err := zarr.ParseNode(format, path, s.documents)
	switch {
	case errors.Is(err, zarr.ErrNoMetadata): // it is only a folder
	case err != nil:
		s.noteForeignConflict(key, err.Error())
	case node.Array == nil:
		s.Cube.Edits[path] = model.Edit{Set: node.Attrs}
	default:
		if a := s.foreignArray(path, key, node.Array, nil); a != nil {
			layout.Arrays = append(layout.Arrays, a)
		}
	}
}

func (s *Survey) noteForeignConflict(key, problem string) {
	problem = "another tool's array cannot be kept in step with the cube: " + problem
	s.Conflicts = append(s.Conflicts, Finding{key, problem, "mend that with the tool, or move the array out of the cube"})
}

// foreignArray describes another tool's array. known is what the log has of it, or nil.
func (s *Survey) foreignArray(path, key string, found *zarr.Array, known *model.Array) *model.Array {
	a := model.Array{Path: path, Axis: model.Static, Along: model.Static, Foreign: true}
	for number, axis := range s.Cube.Axes { // a group's axis comes after that of its parent, and overrides it
		within := axis.Group == "" || strings.HasPrefix(path, axis.Group+"/")
		if along := slices.Index(found.Dims, axis.Dim); within && along >= 0 {
			a.Axis, a.Along = number, along
		}
	}
	if !a.Timed() {
		return a.WithZarr(found)
	}
	length, want := found.Shape[a.Along], s.Cube.Lengths[a.Axis]
	if length > want || length < want && known == nil && !s.lags() {
		s.noteForeignConflict(key, fmt.Sprintf("it has %d steps, and the cube has %d", length, want))
		return nil
	}
	unshaped := *found
	unshaped.Shape = model.WithTime(model.WithoutTime(found.Shape, a.Along), a.Along, 0)
	return a.WithZarr(&unshaped)
}
