package engine

import (
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
)

// leastLookups is how many files of old records a run may look for, beside two for each record that it has aged.
// So records go faster than they come, and a run does not ask for every file that there ever was.
const leastLookups = 100

// countSkipped tells the items that are skipped for their age from those that are stored.
func (r *run) countSkipped(items []ingestor.Item, decision chunkmanager.Decision) {
	isOld := func(uri string) bool {
		record := r.state().Items[uri]
		return record != nil && record.Aged.Wholly
	}
	old := 0
	if r.retention.cutoff != nil {
		for _, item := range items {
			if isOld(item.URI) {
				old++
			}
		}
		for _, item := range decision.Ingest {
			if isOld(item.URI) {
				old--
			}
		}
	}
	r.result.TooOld = min(old, decision.Skipped)
	r.result.Skipped = decision.Skipped - r.result.TooOld
}

// whollyOld returns those of some items that the template has found to have nothing but old data.
func (k *retention) whollyOld(items []ingestor.Item) (old []ingestor.Item) {
	if len(k.aged) == 0 {
		return nil
	}
	for _, item := range items {
		if k.aged[item.URI].Wholly {
			old = append(old, item)
		}
	}
	return old
}

// noteOldItems records the old items that were in no batch, so that no later run opens them.
// It also forgets those whose files are gone.
func (r *run) noteOldItems(listed, unbatched []ingestor.Item, aged int) error {
	var note chunkmanager.Commit
	for _, item := range unbatched {
		record := chunkmanager.Record(item)
		record.Run, record.Aged = r.id, r.retention.aged[item.URI]
		note.Items = append(note.Items, record)
	}
	note.Removed = r.vanished(listed, leastLookups+2*(aged+len(r.retention.aged)))
	if len(note.Items)+len(note.Removed) == 0 {
		return nil
	}
	if err := r.remember(&note); err != nil {
		return err
	}
	return r.note(note)
}

// vanished looks for the files of some old records, and returns the URIs of those that are gone.
// That a run does not list a file is no proof, since it may belong to another input.
func (r *run) vanished(listed []ingestor.Item, limit int) []string {
	isListed := make(map[string]bool, len(listed))
	for _, item := range listed {
		isListed[item.URI] = true
	}
	var uris []string
	records := r.state().Items
	for uri, record := range records { // a map's order is random, so each has its turn
		if record.Aged.Wholly && r.canLookFor(fileOf(record)) && !isListed[uri] && len(uris) < limit {
			uris = append(uris, uri)
		}
	}
	// A record whose file cannot be looked for stays, which does no harm.
	gone := make([]string, len(uris))
	_ = contract.Parallel(r.ctx, r.Options.Workers, len(uris), func(_, i int) error {
		if exists, err := r.source.Exists(r.ctx, fileOf(records[uris[i]])); err == nil && !exists {
			gone[i] = uris[i]
		}
		return nil
	})
	slices.Sort(gone)
	return slices.DeleteFunc(gone, func(uri string) bool { return uri == "" })
}

// fileOf returns the URI of a record's file, or of the first in its group.
func fileOf(record *chunkmanager.Item) string {
	if len(record.Files) > 0 {
		return record.Files[0].URI
	}
	return record.URI
}

// canLookFor is false for what a product discovered elsewhere, and for a record that stands for no file.
func (r *run) canLookFor(uri string) bool {
	return storage.IsLocal(uri) || r.product.Discover == nil && strings.Contains(uri, "://")
}
