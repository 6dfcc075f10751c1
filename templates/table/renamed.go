package table

import (
	"fmt"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// originals are the stored items with rows, of which a batch's files may be renamed
// ones. The engine knows an item only under its own name.
type originals struct {
	sizes map[int64]bool
	// byHash gives the name of one with that content whose file has gone, or "".
	byHash map[string]func() (string, error)
}

// findOriginals finds none with merge_keys, by which rows replace their like.
func (c *change) findOriginals(items []ingestor.Item) (originals, error) {
	found := originals{map[int64]bool{}, map[string]func() (string, error){}}
	if c.template.IdenticalFiles == "keep" || len(c.layout.MergeKeys) > 0 {
		return found, nil
	}
	sizes := map[int64]bool{}
	for _, item := range items {
		sizes[item.Size] = true
	}
	_, left := c.countDropped()
	alike := map[string][]*chunkmanager.Item{}
	for _, record := range c.job.State().Items {
		if !sizes[record.Size] || record.Hash == "" {
			continue
		}
		number, err := numberOf(record)
		if err != nil {
			return found, err
		}
		if left[number] > 0 {
			found.sizes[record.Size], alike[record.Hash] = true, append(alike[record.Hash], record)
		}
	}
	for hash, records := range alike {
		found.byHash[hash] = sync.OnceValues(func() (string, error) { return firstGone(c.job, records) })
	}
	return found, nil
}

func firstGone(job *contract.Job, records []*chunkmanager.Item) (string, error) {
	for _, record := range records {
		if exists, err := job.Exists(record.URI); err != nil || !exists {
			return record.Name, err
		}
	}
	return "", nil
}

// isRenamed reports whether an item is to be recorded with no rows.
func (r *reading) isRenamed(item ingestor.Item) (bool, error) {
	if !r.originals.sizes[item.Size] {
		return false, nil
	}
	hash, err := r.job.Hash(item)
	if err != nil || r.originals.byHash[hash] == nil {
		return false, err
	}
	former, err := r.originals.byHash[hash]()
	switch {
	case former == "" || err != nil:
		return false, err
	case r.template.IdenticalFiles == "skip":
		r.job.Context.Logger().Info("a renamed file adds no rows", "item", item.Name, "was", former)
		return true, nil
	}
	return false, fmt.Errorf("it is the same as %s, whose rows the table has and whose file has gone; set identical_files=skip if it was renamed, or identical_files=keep to add its rows too", former)
}
