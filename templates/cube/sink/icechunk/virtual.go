package icechunk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	ice "github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/storage/local"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/write"
)

// Refer makes a chunk virtual.
func (w *writer) Refer(a *change.Array, position []int, file write.File, offset, length int64) error {
	ref, err := ice.Virtual(*file.Item)
	if err != nil {
		return err
	}
	ref.Offset, ref.Length = uint64(offset), uint64(length)
	w.ledger.NoteReference(a, position)
	w.place(a, position, ref)

	container := ice.ContainerOf(file.Origin)
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.record.Containers, container) {
		w.record.Containers = append(w.record.Containers, container)
	}
	return nil
}

// sourcesOf follows virtual chunks into the product's own items, and nowhere else. The log
// knows their versions more exactly than a reference does.
func sourcesOf(state *chunkmanager.State) *ice.Sources {
	recordOf := func(address string) *chunkmanager.Item {
		if !strings.Contains(address, "://") {
			address = local.URI(address)
		}
		return state.Items[address]
	}
	return &ice.Sources{
		Allow: func(address string) error {
			if recordOf(address) == nil {
				return fmt.Errorf("it refers to %s, which is no item of this cube; "+
					"copy the cube with `firecube ingest zarr` and --virtual-sources", address)
			}
			return nil
		},
		Matches: func(address string, file ingestor.Item) bool {
			record := recordOf(address)
			if record == nil {
				return false
			}
			alone := *record
			alone.Sidecars = "" // no chunk lies in those
			return alone.Unchanged(file)
		},
	}
}
