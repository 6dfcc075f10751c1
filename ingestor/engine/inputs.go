package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/engine/source"
)

// inputs looks at a run's files on behalf of one decision.
type inputs struct {
	*run
	// keeper is nil unless the template can replace an item's rows.
	keeper   contract.RowKeeper
	withRows func() (map[string]bool, error)
}

func (r *run) newInputs() *inputs {
	in := &inputs{run: r}
	in.keeper, _ = r.Template.(contract.RowKeeper)
	in.withRows = sync.OnceValues(func() (map[string]bool, error) { return in.keeper.ItemsWithRows(r.manager.State()) })
	return in
}

// Identify rejects an unreadable item, which must not pass for a new one whose rows would double.
func (in *inputs) Identify(items []ingestor.Item) (map[string]chunkmanager.Item, error) {
	return in.identifyAll(in.ctx, items, in.readers(items), in.reject)
}

// identifyAll returns records by URI. It leaves out an unreadable item, if failed lets it go on.
func (r *run) identifyAll(
	ctx context.Context, items []ingestor.Item, workers int, failed func(ingestor.Item, error) error,
) (map[string]chunkmanager.Item, error) {
	var mutex sync.Mutex
	records := make(map[string]chunkmanager.Item, len(items))
	return records, contract.Parallel(ctx, workers, len(items), func(_, i int) error {
		record, err := r.identify(ctx, items[i])
		if err != nil {
			return failed(items[i], err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		records[record.URI] = record
		return nil
	})
}

// identify reads an item, and returns its record with all that tells its content.
func (r *run) identify(ctx context.Context, item ingestor.Item) (chunkmanager.Item, error) {
	record := chunkmanager.Record(item)
	if !r.isFile(item) {
		return record, nil
	}
	content, err := r.source.Content(ctx, item)
	record.Hash, record.Head, record.SidecarHash = content.Hash, content.Head, content.SidecarHash
	if content.Length != item.Size {
		record.Unpacked = content.Length
	}
	return record, err
}

// continuable returns the records that a longer file may continue.
func (in *inputs) continuable(records []*chunkmanager.Item) ([]*chunkmanager.Item, error) {
	if in.keeper == nil {
		// A watch cannot tell a finished file from one whose writer has paused, so it passes that on again.
		if in.watching && !in.Template.Labelled() {
			return records, nil
		}
		return nil, nil
	}
	// Every file of a series begins with the bytes of one that holds only the header.
	withRows, err := in.withRows()
	isEmpty := func(record *chunkmanager.Item) bool { return !withRows[record.URI] }
	return slices.DeleteFunc(slices.Clone(records), isEmpty), err
}

func (in *inputs) Beginnings(
	items []ingestor.Item, records []*chunkmanager.Item,
) (map[string][]*chunkmanager.Item, error) {
	if len(items) == 0 {
		return nil, nil
	}
	records, err := in.continuable(records)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	lengths, byHash := source.Lengths{}, map[string][]*chunkmanager.Item{}
	for _, record := range records {
		lengths[record.Head] = append(lengths[record.Head], record.Length())
		byHash[record.Hash] = append(byHash[record.Hash], record)
	}
	for head := range lengths {
		slices.Sort(lengths[head])
		lengths[head] = slices.Compact(lengths[head])
	}
	for _, alike := range byHash {
		slices.SortFunc(alike, func(a, b *chunkmanager.Item) int { return cmp.Compare(a.URI, b.URI) })
	}
	found := make([][]*chunkmanager.Item, len(items))
	err = contract.Parallel(in.ctx, in.readers(items), len(items), func(_, i int) (err error) {
		if found[i], err = in.beginningsOf(items[i], lengths, byHash); err != nil {
			return in.reject(items[i], err)
		}
		return nil
	})
	beginnings := make(map[string][]*chunkmanager.Item, len(items))
	for i, item := range items {
		beginnings[item.URI] = found[i]
	}
	return beginnings, err
}

func (in *inputs) beginningsOf(
	item ingestor.Item, lengths source.Lengths, byHash map[string][]*chunkmanager.Item,
) (records []*chunkmanager.Item, _ error) {
	if !in.isFile(item) {
		return nil, nil
	}
	if len(item.Members) > 0 {
		hash, err := in.hashOfEarlierMembers(item)
		return byHash[hash], err
	}
	hashes, whole, err := in.source.HashStarts(in.ctx, item, lengths)
	for i, hash := range slices.Backward(hashes) {
		identical := whole && i == len(hashes)-1
		for _, record := range byHash[hash] {
			if !identical || in.wasRenamed(item, record) {
				records = append(records, record)
			}
		}
	}
	return records, err
}

// hashOfEarlierMembers returns the hash that a folder had when it was recorded, if it has only gained files since.
func (in *inputs) hashOfEarlierMembers(item ingestor.Item) (string, error) {
	record := in.manager.State().Items[item.URI]
	if record == nil {
		return "", nil
	}
	item.Members = slices.DeleteFunc(slices.Clone(item.Members), func(member ingestor.Item) bool {
		return member.ModTime.UnixNano() > record.ModTime
	})
	if len(item.Members) == 0 {
		return "", nil
	}
	return in.source.Hash(in.ctx, item)
}

// wasRenamed tells a renamed file from another day's that happens to be equal: it has kept its
// time, or has made way for a new one. In doubt, the template refuses the file.
func (in *inputs) wasRenamed(item ingestor.Item, record *chunkmanager.Item) bool {
	if rotated, _ := in.source.Exists(in.ctx, record.URI); rotated { // Gone reports a failure
		return true
	}
	addsRows := in.keeper != nil && in.keeper.KeepsIdentical()
	return !addsRows && item.ModTime.UnixNano() == record.ModTime
}

func (in *inputs) Gone(records []*chunkmanager.Item, items []ingestor.Item) (map[string]bool, error) {
	if len(records) == 0 {
		return nil, nil
	}
	realms, names := map[string]bool{}, map[string]bool{}
	for _, item := range items {
		realms[source.Realm(item.URI)], names[item.Name] = true, true
	}
	held := make([]bool, len(records))
	err := contract.Parallel(in.ctx, in.readers(items), len(records), func(_, i int) (err error) {
		record := records[i]
		if transferred := names[record.Name] && !realms[source.Realm(record.URI)]; transferred {
			return nil
		}
		seen := ingestor.Item{URI: record.URI, Size: record.Length(), ETag: record.ETag}
		seen.ModTime = time.Unix(0, record.ModTime)
		held[i], err = in.source.Holds(in.ctx, seen, record.Hash)
		return err
	})
	gone := make(map[string]bool, len(records))
	for i, record := range records {
		gone[record.URI] = !held[i]
	}
	return gone, err
}

// SameLabels reports whether an item's path gives it the labels that a record's did.
func (in *inputs) SameLabels(item ingestor.Item, record *chunkmanager.Item) bool {
	labelsOf := in.product.PathLabels
	return labelsOf == nil || labelsOf(item.URI, item.Name) == labelsOf(record.URI, record.Name)
}

func (in *inputs) SameFile(item ingestor.Item, uri string) bool { return in.source.SameFile(item, uri) }

func (in *inputs) FormerURI(item ingestor.Item) string { return in.source.FormerURI(item) }

// isKnown reports whether the product has an item of a URI. Discovery may ask before the log is read.
func (r *run) isKnown(uri string) bool {
	return r.readLog(r.ctx) == nil && r.manager.State().Items[uri] != nil
}

// errNoInput begins the error of a discovery that finds nothing.
var errNoInput = errors.New("no input")

// discoverNews is discover for an ingest. Once a product exists, an input folder that has
// been cleared only means that a resume has nothing to do.
func (r *run) discoverNews() ([]ingestor.Item, error) {
	items, err := r.discover()
	if !errors.Is(err, errNoInput) || !r.Options.Resume || r.Options.Force {
		return items, err
	}
	if r.readLog(r.ctx) != nil || r.manager.State().Format == "" {
		return nil, err
	}
	r.ctx.logger.Info("there is nothing to ingest", "reason", describe(err))
	return nil, nil
}
