package cube

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
)

// hiding is what readers must not see while a rewrite is applied.
type hiding struct {
	// Lengths are the first rewritten steps, by axis.
	Lengths map[int]int `json:"lengths,omitempty"`
	Arrays  []string    `json:"arrays,omitempty"`
}

func (h *hiding) shorten(axis, length int) {
	if old, shortened := h.Lengths[axis]; shortened {
		length = min(length, old)
	} else if h.Lengths == nil {
		h.Lengths = map[int]int{}
	}
	h.Lengths[axis] = length
}

// hierarchy is the cube as readers see it, but for what is hidden.
func (c *cube) hierarchy(hidden hiding) *zarr.Hierarchy {
	shown := cube{extent: extent{Lengths: slices.Clone(c.Lengths)}}
	for x, axis := range c.Axes {
		if length, shortened := hidden.Lengths[x]; shortened {
			shown.Lengths[x] = min(length, c.Lengths[x])
		}
		if slices.Contains(hidden.Arrays, c.Arrays[axis.Array].Path) {
			shown.Lengths[x] = 0
		}
	}
	h := &zarr.Hierarchy{Format: c.Options.Version(), Groups: c.coveredGroups(), Arrays: map[string]*zarr.Array{}}
	for _, a := range c.Arrays {
		// xarray cannot open an empty axis in another calendar.
		empty := a.timed() && shown.Lengths[a.Axis] == 0 && (c.Lengths[a.Axis] > 0 || !c.Axes[a.Axis].Calendar.Compatible(cf.Standard))
		if !empty && !slices.Contains(hidden.Arrays, a.Path) {
			h.Arrays[a.Path] = shown.shaped(a)
		}
	}
	return h
}

// Hide publishes a cube that ends before the first rewritten step, without the arrays that are rebuilt.
func (t *Template) Hide(ctx context.Context, run *chunkmanager.Run, what json.RawMessage) error {
	var hidden hiding
	if err := json.Unmarshal(what, &hidden); err != nil {
		return err
	}
	return t.publish(ctx, run, hidden)
}

// Publish writes the metadata of the cube in the log.
func (t *Template) Publish(ctx context.Context, run *chunkmanager.Run) error {
	return t.publish(ctx, run, hiding{})
}

func (t *Template) publish(ctx context.Context, run *chunkmanager.Run, hidden hiding) error {
	c, err := outline(run.State())
	if err != nil {
		return err
	}
	var gone []string
	if run.State().Documents[layoutDocument] == nil {
		// An earlier run that stored nothing may have begun in the other version.
		if c.Options, gone = t.Options, zarr.GroupKeys(2, ""); t.Version() == 2 {
			gone = zarr.GroupKeys(3, "")
		}
	}
	h := c.hierarchy(hidden)
	for _, a := range c.Arrays {
		if h.Arrays[a.Path] == nil && !slices.Contains(hidden.Arrays, a.Path) {
			hidden.Arrays = append(hidden.Arrays, a.Path)
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(hidden.Arrays))) {
		gone = append(gone, zarr.MetadataKeys(h.Format, path)...)
	}
	documents, err := h.Documents()
	if err != nil {
		return err
	}
	return t.putMetadata(ctx, run, documents, gone)
}

// putMetadata writes the documents that this run has not written already.
func (t *Template) putMetadata(ctx context.Context, run *chunkmanager.Run, documents []zarr.Document, gone []string) error {
	known, written := t.published, map[string]string{}
	if t.publishedBy != run.ID() {
		known = nil
	}
	t.published = nil // after a failure nothing is known
	for _, key := range gone {
		if err := run.Writer().Delete(ctx, key); err != nil {
			return err
		}
	}
	for _, document := range documents {
		if written[document.Key] = string(document.Data); known[document.Key] == written[document.Key] {
			continue
		}
		if document.Last {
			if err := run.Writer().Flush(ctx); err != nil {
				return err
			}
		}
		if err := run.Writer().Put(ctx, document.Key, document.Data); err != nil {
			return err
		}
	}
	t.published, t.publishedBy = written, run.ID()
	return nil
}
