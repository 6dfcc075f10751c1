package engine

import (
	"bytes"
	"encoding/json"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/source"
)

// memoryDocument holds what an ingestor.Rememberer keeps in the log.
const memoryDocument = "product"

// group has the product join files into items, with what the log remembers of them.
func (r *run) group(files []ingestor.Item) ([]ingestor.Item, error) {
	known, err := r.recall(files)
	if err != nil {
		return nil, err
	}
	// A note tells of the fields that were selected when its file was read.
	if len(known) > 0 && !r.Options.Force && !r.asksForMore() {
		for i := range files {
			files[i].Note = known.Note(files[i])
		}
	}
	items, err := r.product.Group(r.ctx, files)
	for i := range items {
		items[i] = source.Summed(items[i])
	}
	if len(known) > 0 {
		known.Identify(items)
	}
	return items, err
}

func (r *run) recall(files []ingestor.Item) (chunkmanager.Groups, error) {
	if r.product.Memory == nil || r.Store == nil {
		return nil, nil
	}
	if err := r.readLog(r.ctx); err != nil {
		return nil, err
	}
	memory := r.state().Documents[memoryDocument]
	if err := r.product.Recall(memory); err != nil || memory == nil {
		return nil, err
	}
	return r.state().Groups(files), nil
}

// remember adds the run's settings and the product's memory to a commit, unless the log has them already.
func (r *run) remember(commit *chunkmanager.Commit) error {
	if r.review != nil {
		r.review.Stamp(r.state(), commit)
	}
	if r.product.Memory == nil {
		return nil
	}
	memory, err := r.product.Memory()
	if err != nil || memory == nil || bytes.Equal(memory, r.state().Documents[memoryDocument]) {
		return err
	}
	if commit.Documents == nil {
		commit.Documents = map[string]json.RawMessage{}
	}
	commit.Documents[memoryDocument] = memory
	return nil
}
