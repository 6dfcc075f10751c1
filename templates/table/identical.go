package table

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// ItemsWithRows returns the URIs of the items of which the table holds any row.
func (*Template) ItemsWithRows(state *chunkmanager.State) (map[string]bool, error) {
	stored, err := load(state)
	if err != nil {
		return nil, err
	}
	records, err := RecordsByNumber(state)
	if err != nil {
		return nil, err
	}
	uris := make(map[string]bool, len(records))
	for _, p := range stored.parts {
		for _, uri := range p.owners(records) {
			uris[uri] = true
		}
	}
	return uris, nil
}

// owners returns the URIs of the items whose rows a part holds.
func (p *partFile) owners(records map[int64]*chunkmanager.Item) (uris []string) {
	for _, share := range p.Items {
		if record := records[share.Item]; record != nil {
			uris = append(uris, record.URI)
		}
	}
	return uris
}

// KeepsIdentical reports whether identical_files=keep is set.
func (t *Template) KeepsIdentical() bool { return t.IdenticalFiles == "keep" }

func (t *Template) skipsIdentical() bool { return t.IdenticalFiles == "skip" }

// originals are the stored items with rows that have the size of one of a batch's files.
// The engine has followed the files that surely moved, so what is left here is in doubt.
type originals struct {
	sizes  map[int64]bool
	byHash map[string]*equals
	// format1Until is when format 1, which passed over copies, last added to the table.
	format1Until time.Time
	// copies holds the URIs of the batch's files that repeat an earlier one of the batch, and are to be skipped.
	copies map[string]bool
}

// equals are the stored items of one content.
type equals struct {
	records []*chunkmanager.Item
	// gone gives the name of one whose file has gone, or "".
	gone func() (string, error)
}

// findOriginals finds none with merge_keys, by which rows replace their like.
func (c *change) findOriginals(items []ingestor.Item) (originals, error) {
	found := originals{sizes: map[int64]bool{}, byHash: map[string]*equals{}}
	if c.template.KeepsIdentical() || len(c.layout.MergeKeys) > 0 {
		return found, nil
	}
	if c.template.skipsIdentical() {
		found.copies = findCopies(c.job, items)
	}
	sizes := map[int64]bool{}
	for _, item := range items {
		sizes[item.Size] = true
	}
	_, left := c.countDropped()
	state, format1Runs := c.job.State(), map[string]bool{}
	for _, record := range state.Items {
		if record.OfFormat1() {
			format1Runs[record.Run] = true
		}
		if !sizes[record.Size] || record.Hash == "" {
			continue
		}
		number, err := numberOf(record)
		if err != nil {
			return found, err
		}
		if left[number] > 0 {
			found.add(c.job, record)
		}
	}
	for _, run := range state.Runs {
		if format1Runs[run.ID] {
			found.format1Until = run.UpdatedAt
		}
	}
	return found, nil
}

func findCopies(job *contract.Job, items []ingestor.Item) map[string]bool {
	namesakes := map[string][]ingestor.Item{}
	for _, item := range items {
		namesakes[item.Name] = append(namesakes[item.Name], item)
	}
	copies := map[string]bool{}
	for _, alike := range namesakes {
		if len(alike) == 1 {
			continue
		}
		seen := map[string]bool{}
		for _, item := range alike {
			// An unreadable file fails in its own turn.
			if hash, err := job.Hash(item); err == nil && hash != "" {
				copies[item.URI], seen[hash] = seen[hash], true
			}
		}
	}
	return copies
}

func (o originals) add(job *contract.Job, record *chunkmanager.Item) {
	alike := o.byHash[record.Hash]
	if alike == nil {
		alike = &equals{}
		alike.gone = sync.OnceValues(func() (string, error) { return firstGone(job, alike.records) })
	}
	alike.records = append(alike.records, record)
	o.sizes[record.Size], o.byHash[record.Hash] = true, alike
}

func firstGone(job *contract.Job, records []*chunkmanager.Item) (string, error) {
	for _, record := range records {
		if exists, err := job.Exists(record.URI); err != nil || !exists {
			return record.Name, err
		}
	}
	return "", nil
}

// addsNoRows reports whether an item repeats another, and is to be recorded with no rows.
func (r *reading) addsNoRows(item ingestor.Item) (bool, error) {
	if r.originals.copies[item.URI] || !r.originals.sizes[item.Size] {
		return r.originals.copies[item.URI], nil
	}
	hash, err := r.job.Hash(item)
	alike := r.originals.byHash[hash]
	if err != nil || alike == nil {
		return false, err
	}
	isNamesake := func(record *chunkmanager.Item) bool { return record.Name == item.Name }
	if i := slices.IndexFunc(alike.records, isNamesake); i >= 0 {
		return r.skipsCopy(item, alike.records[i])
	}
	former, err := alike.gone()
	switch {
	case former == "" || err != nil:
		return false, err
	case r.template.skipsIdentical():
		r.job.Context.Logger().Info("a renamed file adds no rows", "item", item.Name, "was", former)
		return true, nil
	}
	return false, fmt.Errorf("it is the same as %s, whose rows the table has and whose file has gone; "+
		"add --identical-files skip if it was renamed, or --identical-files keep to add its rows too", former)
}

// skipsCopy decides for a file that is the same as its namesake in another folder.
func (r *reading) skipsCopy(item ingestor.Item, namesake *chunkmanager.Item) (bool, error) {
	logger := r.job.Context.Logger().With("item", item.URI, "namesake", namesake.URI)
	switch {
	case r.template.skipsIdentical():
		logger.Info("a copy of a file adds no rows")
		return true, nil
	case namesake.OfFormat1() && item.ModTime.Before(r.originals.format1Until):
		return false, fmt.Errorf("it is the same as %s, and an earlier version passed over such files; "+
			"add --identical-files skip if it is a copy, or --identical-files keep to add its rows too", namesake.URI)
	}
	logger.Warn("a file adds the same rows as its namesake; --identical-files skip passes over such copies")
	return false, nil
}
