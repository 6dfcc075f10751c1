package cube

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// The names of the cube's documents in the log.
const (
	layoutDocument   = "cube/layout"
	extentDocument   = "cube/extent"
	reservedDocument = "cube/reserved"
)

// cube is what the log says of a cube, at one moment.
type cube struct {
	layout
	extent
	// steps has a timeline for each axis.
	steps []timeline.Timeline
}

// extent is what an append changes of the metadata.
type extent struct {
	Lengths []int    `json:"lengths"`
	Start   coverage `json:"start,omitzero"`
	End     coverage `json:"end,omitzero"`
}

func readDocument(state *chunkmanager.State, name string, into any) error {
	if document := state.Documents[name]; document != nil {
		if err := json.Unmarshal(document, into); err != nil {
			return fmt.Errorf("the log's document %s is damaged: %w", name, err)
		}
	}
	return nil
}

// outline reads all of a cube but its timelines.
func outline(state *chunkmanager.State) (*cube, error) {
	c := &cube{}
	if err := errors.Join(readDocument(state, layoutDocument, &c.layout), readDocument(state, extentDocument, &c.extent)); err != nil {
		return nil, err
	}
	sound := len(c.Lengths) == len(c.Axes)
	for _, axis := range c.Axes {
		sound = sound && axis.Array >= 0 && axis.Array < len(c.Arrays)
	}
	for _, a := range c.Arrays {
		sound = sound && a != nil && a.Zarr != nil && a.Zarr.Check() == nil && a.Axis >= static && a.Axis < len(c.Axes) &&
			a.Along >= static && a.Along < len(a.Zarr.Shape) && a.timed() == (a.Along != static)
		if sound {
			a.form = view.StoredForm(a.Zarr)
		}
	}
	if !sound {
		return nil, fmt.Errorf("the log's document %s is damaged", layoutDocument)
	}
	return c, nil
}

// load reads a cube.
func load(state *chunkmanager.State) (*cube, error) {
	c, err := outline(state)
	if err != nil {
		return nil, err
	}
	var reserved []timeline.Times
	if err := readDocument(state, reservedDocument, &reserved); err != nil {
		return nil, err
	}
	edits := make([]timeline.Edits, len(c.Axes))
	for x := range min(len(edits), len(reserved)) {
		edits[x].Add(timeline.Reserve, nil, reserved[x])
	}
	for _, uri := range slices.Sorted(maps.Keys(state.Items)) {
		holdings, err := c.held(state.Items[uri])
		if err != nil {
			return nil, err
		}
		for _, holding := range holdings {
			for x := range edits {
				edits[x].Add(timeline.Join, holding.Holder, holding.On(x))
			}
		}
	}
	for x, axis := range c.Axes {
		steps, _ := timeline.Timeline{}.Apply(edits[x])
		if len(steps) != c.Lengths[x] {
			return nil, fmt.Errorf("the log is damaged: it records %d times along %s, but a length of %d", len(steps), axis.Dim, c.Lengths[x])
		}
		c.steps = append(c.steps, steps)
	}
	return c, nil
}

// held returns an item's holdings without the steps that the cube lacks.
func (c *cube) held(record *chunkmanager.Item) ([]timeline.Holding, error) {
	if record == nil {
		return nil, nil
	}
	holdings, err := timeline.Holdings(record)
	for _, holding := range holdings {
		for x := range min(len(holding.Steps), len(c.Axes)) {
			holding.Steps[x] = holding.Steps[x].Without(func(t cf.Time) bool { return timeline.Lacks(record.Missing, c.Axes[x].Group, t) })
		}
	}
	return holdings, err
}

func (c *cube) line(axis int) timeline.Timeline {
	if axis < len(c.steps) {
		return c.steps[axis]
	}
	return nil
}

// edited returns the cube with another layout and edited timelines, and where each of those changed.
func (c *cube) edited(target layout, edits []timeline.Edits) (*cube, []timeline.Span) {
	next := &cube{layout: target, extent: extent{Start: c.Start, End: c.End}}
	next.Arrays = slices.Clone(target.Arrays)
	spans := make([]timeline.Span, len(target.Axes))
	for x := range target.Axes {
		var steps timeline.Timeline
		steps, spans[x] = c.line(x).Apply(edits[x])
		next.steps, next.Lengths = append(next.steps, steps), append(next.Lengths, len(steps))
	}
	return next, spans
}

// shaped returns an array's description with its length along time.
func (c *cube) shaped(a *array) *zarr.Array {
	shaped := *a.Zarr
	if a.timed() {
		shaped.Shape = slices.Clone(shaped.Shape)
		shaped.Shape[a.Along] = c.Lengths[a.Axis]
	}
	return &shaped
}

// documents returns those of the cube's documents that differ from the log's.
func (c *cube) documents(state *chunkmanager.State) (map[string]json.RawMessage, error) {
	var reserved []timeline.Times
	for _, steps := range c.steps {
		reserved = append(reserved, steps.Times(func(s timeline.Step) bool { return s.Reserved }))
	}
	documents := map[string]json.RawMessage{}
	for name, content := range map[string]any{layoutDocument: c.layout, extentDocument: c.extent, reservedDocument: reserved} {
		document, err := json.Marshal(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if !bytes.Equal(document, state.Documents[name]) && (state.Documents[name] != nil || string(document) != "null") {
			documents[name] = document
		}
	}
	return documents, nil
}
