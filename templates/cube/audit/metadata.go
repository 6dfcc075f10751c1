package audit

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
)

// CheckMetadata compares every metadata document with the hierarchy's. restorers
// are the items to name for one that differs.
func (a *Audit) CheckMetadata(restorers []string) error {
	documents, err := a.Hierarchy.Documents()
	if err != nil {
		return err
	}
	return contract.Parallel(a.job.Context, requests, len(documents), func(_, i int) error {
		stored, err := a.readDocument(documents[i])
		switch {
		case errors.Is(err, storage.ErrNotFound):
			a.add(Problem{Key: documents[i].Key, Problem: errMissing.Error(), Items: restorers})
		case err != nil:
			return err
		case !bytes.Equal(stored, documents[i].Data) && !sameMeaning(a.job.Context, documents, documents[i], stored):
			a.add(Problem{Key: documents[i].Key, Problem: "it differs from the metadata in the log", Items: restorers})
		}
		return nil
	})
}

// readDocument reads no more than it takes to tell that the stored document is not the wanted one.
func (a *Audit) readDocument(want zarr.Document) ([]byte, error) {
	object, err := a.job.Store.Open(a.job.Context, want.Key)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	stored := make([]byte, min(object.Size(), int64(8*len(want.Data)+1<<20)))
	_, err = io.ReadFull(io.NewSectionReader(object, 0, object.Size()), stored)
	return stored, err
}

// sameMeaning lets pass a document that another tool, or another release, wrote in its own way.
func sameMeaning(ctx context.Context, all []zarr.Document, want zarr.Document, stored []byte) bool {
	node, _ := zarr.Split(want.Key)
	own := documents{}
	for _, document := range all {
		if parent, _ := zarr.Split(document.Key); parent == node || parent == "" {
			own[document.Key] = document.Data
		}
	}
	expected := own.meaning(ctx, want.Last)
	own[want.Key] = stored
	return expected != nil && bytes.Equal(expected, own.meaning(ctx, want.Last))
}

// documents is a zarr.Source of metadata alone.
type documents map[string][]byte

func (d documents) Get(_ context.Context, key string) ([]byte, error) {
	if data, found := d[key]; found {
		return data, nil
	}
	return nil, storage.ErrNotFound
}

func (documents) Open(context.Context, string) (storage.Object, error) {
	return nil, storage.ErrNotFound
}

// meaning is the documents as they are written here, or nil if they cannot be read.
func (d documents) meaning(ctx context.Context, consolidated bool) []byte {
	sizes := map[string]int64{}
	for key, data := range d {
		sizes[key] = int64(len(data))
	}
	h, err := zarr.Load(ctx, d, sizes)
	if consolidated {
		h, err = zarr.LoadConsolidated(ctx, d)
	}
	if err != nil {
		return nil
	}
	written, err := h.Documents()
	if err != nil {
		return nil
	}
	return written[len(written)-1].Data
}
