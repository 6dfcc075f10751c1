package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// The names of the cube's documents in the log.
const (
	layoutDocument  = "cube/layout"
	extentDocument  = "cube/extent"
	slotsDocument   = "cube/reserved"
	editsDocument   = "cube/edits"
	awaitedDocument = "cube/awaited"
)

// Documents are some of the log's, by name. A commit sets them.
type Documents = map[string]json.RawMessage

// Exists reports whether the log describes a cube.
func Exists(state *chunkmanager.State) bool { return state.Documents[layoutDocument] != nil }

// ReadDocument decodes one of the log's documents, if it is there.
func ReadDocument(state *chunkmanager.State, name string, into any) error {
	if document := state.Documents[name]; document != nil {
		if err := json.Unmarshal(document, into); err != nil {
			return fmt.Errorf("the log's document %s is damaged: %w", name, err)
		}
	}
	return nil
}

// SetDocument adds a document to those of a commit, unless the log has it already. Null removes one.
func SetDocument(documents Documents, state *chunkmanager.State, name string, content any) error {
	document, err := json.Marshal(content)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	stored, empty := state.Documents[name], string(document) == "null" || string(document) == "{}"
	switch {
	case empty && stored != nil:
		documents[name] = json.RawMessage("null")
	case !empty && !bytes.Equal(document, stored):
		documents[name] = document
	}
	return nil
}

// Outline reads all of a cube but its timelines, and so no record of an item.
func Outline(state *chunkmanager.State) (*Cube, error) {
	c := &Cube{}
	err := errors.Join(
		ReadDocument(state, layoutDocument, &c.Layout),
		ReadDocument(state, extentDocument, &c.Extent),
		ReadDocument(state, editsDocument, &c.Edits),
		ReadDocument(state, awaitedDocument, &c.Awaited),
	)
	if err != nil {
		return nil, err
	}
	if !c.isSound() {
		return nil, fmt.Errorf("the log's document %s is damaged", layoutDocument)
	}
	for number, a := range c.Arrays {
		c.Arrays[number] = a.WithZarr(a.Zarr)
	}
	c.SetLayout(c.Layout)
	return c.WithLevels(), nil
}

func (c *Cube) isSound() bool {
	for _, a := range c.Arrays {
		if a == nil || a.Zarr == nil || a.Zarr.Check() != nil {
			return false
		}
		timed := a.Axis >= 0 && a.Axis < len(c.Axes) && a.Along >= 0 && a.Along < len(a.Zarr.Shape)
		if static := a.Axis == Static && a.Along == Static; !timed && !static {
			return false
		}
	}
	for axis := range c.Axes {
		if grid := c.Axes[axis].Grid; c.TimeArray(axis) == nil || grid != nil && grid.Step.IsZero() {
			return false
		}
	}
	return len(c.Lengths) == len(c.Axes) && (c.Pyramid == nil || c.Pyramid.Levels <= chunking.MaxLevels)
}

// Load reads a cube. An axis is the union of its slots and of its items' times.
func Load(state *chunkmanager.State) (*Cube, error) {
	c, err := Outline(state)
	if err != nil {
		return nil, err
	}
	var slots []timeline.Times
	if err := ReadDocument(state, slotsDocument, &slots); err != nil {
		return nil, err
	}
	edits := make([]TimelineEdits, len(c.Axes))
	for axis := range min(len(edits), len(slots)) {
		edits[axis].Reserve(slots[axis])
	}
	records := NewRecords(state, c)
	for _, uri := range slices.Sorted(maps.Keys(state.Items)) {
		holdings, err := records.Held(uri)
		if err != nil {
			return nil, err
		}
		for _, holding := range holdings {
			for axis := range edits {
				edits[axis].Join(holding.Holder, holding.On(axis))
			}
		}
	}
	for axis, length := range c.Lengths {
		steps, _ := Timeline{}.Apply(edits[axis])
		if steps.Len() != length {
			return nil, fmt.Errorf("the log is damaged: it records %d times along %s, but a length of %d",
				steps.Len(), c.Axes[axis].Dim, length)
		}
		c.Timelines = append(c.Timelines, steps)
	}
	return c, nil
}

// Documents returns those of the cube's documents that differ from the log's.
func (c *Cube) Documents(state *chunkmanager.State) (Documents, error) {
	contents := map[string]any{
		layoutDocument: c.WithoutLevels().Layout, extentDocument: c.Extent,
		editsDocument: c.Edits, awaitedDocument: c.Awaited,
	}
	if isOutline := len(c.Timelines) < len(c.Axes); !isOutline {
		var slots []json.RawMessage
		for _, steps := range c.Timelines {
			slots = append(slots, timeline.Spell(steps.Slots()))
		}
		contents[slotsDocument] = slots
	}
	documents := Documents{}
	for name, content := range contents {
		if err := SetDocument(documents, state, name, content); err != nil {
			return nil, err
		}
	}
	return documents, nil
}
