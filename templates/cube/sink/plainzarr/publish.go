package plainzarr

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
)

// hiding is what readers must not see while a rewrite is applied.
type hiding struct {
	// Lengths are the first rewritten steps, by axis.
	Lengths map[int]int `json:"lengths,omitempty"`
	Arrays  []string    `json:"arrays,omitempty"`
}

func (h hiding) isEmpty() bool { return len(h.Lengths)+len(h.Arrays) == 0 }

// hidingOf hides an axis from its first step that is moved or cleared, and an array that is rebuilt.
func hidingOf(set *change.Set) hiding {
	hidden := hiding{Lengths: map[int]int{}}
	shorten := func(axis, length int) {
		if earlier, shortened := hidden.Lengths[axis]; !shortened || length < earlier {
			hidden.Lengths[axis] = length
		}
	}
	for axis := range set.Before.Axes {
		if position, moves := set.FirstMoved(axis); moves {
			shorten(axis, position)
		}
	}
	for _, old := range set.Before.Arrays {
		a := set.Array(old.Path)
		switch {
		case set.Rebuilds(old.Path) || !a.Timed() && a.ReplacesParts():
			hidden.Arrays = append(hidden.Arrays, old.Path)
		case set.Expires && a.KeepsObjectsOf(old) && reflect.DeepEqual(a.Attrs(), old.Attrs()):
			// Under the metadata that readers have, each chunk shows either its old values or missing ones.
		default:
			if first := slices.IndexFunc(a.Clears, func(c change.Clear) bool { return !c.Merged }); first >= 0 {
				shorten(a.Axis, a.Clears[first].Steps.From)
			}
		}
	}
	if hidden.isEmpty() {
		return hidden
	}
	// Hiding publishes the new shapes, before the staged chunks that fill them are in place.
	for _, a := range set.Arrays {
		if !a.Timed() && a.Before != nil && len(a.Writes) > 0 && a.Outgrows(a.Before) {
			hidden.Arrays = append(hidden.Arrays, a.Path)
		}
	}
	return hidden
}

// shown is the cube as readers see it meanwhile.
func (h hiding) shown(cube *model.Cube) *zarr.Hierarchy {
	lengths := slices.Clone(cube.Lengths)
	for axis := range cube.Axes {
		if length, shortened := h.Lengths[axis]; shortened {
			lengths[axis] = max(0, min(length, lengths[axis]))
		}
		if slices.Contains(h.Arrays, cube.TimeArray(axis).Path) {
			lengths[axis] = 0
		}
	}
	shown := cube.Shortened(lengths)
	for _, path := range h.Arrays {
		delete(shown.Arrays, path)
	}
	return shown
}

// Hide publishes a cube that ends before the first rewritten step, without the arrays that are rebuilt.
func (f *Format) Hide(ctx context.Context, run *chunkmanager.Run, what json.RawMessage) error {
	var hidden hiding
	if err := json.Unmarshal(what, &hidden); err != nil || hidden.isEmpty() {
		return err
	}
	cube, err := model.Outline(run.State())
	if err != nil {
		return err
	}
	return f.show(ctx, run, cube, hidden, nil)
}

// Publish writes the metadata of the cube in the log. If that has none yet, it writes an empty root of a Zarr version.
func (f *Format) Publish(ctx context.Context, run *chunkmanager.Run, version int) error {
	cube, err := model.Outline(run.State())
	if err != nil {
		return err
	}
	var gone []string
	if !model.Exists(run.State()) { // an earlier run that stored nothing may have begun in the other version
		other := 2
		if version == 2 {
			other = 3
		}
		cube.Options.ZarrFormat, gone = version, zarr.GroupKeys(other, "")
	}
	return f.show(ctx, run, cube, hiding{}, gone)
}

func (f *Format) show(ctx context.Context, run *chunkmanager.Run, cube *model.Cube, hidden hiding, gone []string) error {
	shown, absent := hidden.shown(cube), slices.Clone(hidden.Arrays)
	for _, a := range cube.Arrays {
		if shown.Arrays[a.Path] == nil {
			absent = append(absent, a.Path)
		}
	}
	slices.Sort(absent)
	for _, path := range slices.Compact(absent) {
		gone = append(gone, zarr.MetadataKeys(shown.Format, path)...)
	}
	documents, err := shown.Documents()
	if err != nil {
		return err
	}
	return f.put(ctx, run, documents, gone)
}

// put writes the documents that differ from the stored ones, and the consolidated one last.
func (f *Format) put(ctx context.Context, run *chunkmanager.Run, documents []zarr.Document, gone []string) error {
	known, written := f.knownTo(run), map[string][]byte{}
	f.known = nil // after a failure nothing is known
	for _, key := range gone {
		if err := run.Writer().Delete(ctx, key); err != nil {
			return err
		}
	}
	for _, document := range documents {
		written[document.Key] = document.Data
		if slices.Equal(known[document.Key], document.Data) {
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
	f.known, f.knownBy = written, run.ID()
	return nil
}

// knownTo returns the known metadata, unless another run may have published since.
func (f *Format) knownTo(run *chunkmanager.Run) map[string][]byte {
	state := run.State()
	othersCommits := state.Version - int64(state.Run(run.ID()).Commits) - f.knownAt
	if f.knownBy == run.ID() || f.knownBy == "" && othersCommits == 0 {
		return f.known
	}
	return nil
}
