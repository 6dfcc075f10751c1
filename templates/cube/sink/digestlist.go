package sink

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/templates/cube/model"
)

// DigestList gathers the digests of one commit. It is safe for concurrent use.
type DigestList struct {
	mu      sync.Mutex
	digests map[string]chunkmanager.Digest
	rows    map[rowKind]rowRange
}

// Add notes the digest of an object.
func (l *DigestList) Add(a *model.Array, position []int, digest chunkmanager.Digest) {
	if !hasDigests(a) {
		return
	}
	key := a.Zarr.Key(a.Path, position)
	kind, row := rowOf(a, position)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.digests == nil {
		l.digests, l.rows = map[string]chunkmanager.Digest{}, map[rowKind]rowRange{}
	}
	rows, known := l.rows[kind]
	if !known {
		rows = rowRange{kind, row, row}
	}
	l.digests[key], l.rows[kind] = digest, rowRange{kind, min(rows.First, row), max(rows.Last, row)}
}

// Log commits the digests of objects that a run has encoded again, if there are any.
func (l *DigestList) Log(ctx context.Context, run *chunkmanager.Run) error {
	documents := model.Documents{}
	if err := l.store(ctx, run, encoderOf(run), documents); err != nil || len(documents) == 0 {
		return err
	}
	return run.Note(ctx, chunkmanager.Commit{Documents: documents})
}

// store writes the list, and adds its summary to the documents of the commit.
func (l *DigestList) store(ctx context.Context, run *chunkmanager.Run, encoder string, documents model.Documents) error {
	if len(l.digests) == 0 {
		return nil
	}
	order := 0
	for name := range run.State().Documents {
		if strings.HasPrefix(name, summaryDocuments) {
			order = max(order, orderOf(name))
		}
	}
	unlisted := uint32(math.MaxUint32)
	for key := range l.digests {
		unlisted &^= keyBits(key)
	}
	name := fmt.Sprintf("%d-%s_%08x", order+1, rand.Text()[:8], unlisted)
	described := summary{Key: digestsFolder + "/" + name + ".json", Encoder: encoder}
	for _, rows := range l.rows {
		described.Rows = append(described.Rows, rows)
	}
	list, err := json.Marshal(l.digests)
	if err != nil {
		return err
	}
	if err := run.Writer().Put(ctx, described.Key, list); err != nil {
		return err
	}
	return model.SetDocument(documents, run.State(), summaryDocuments+name, described)
}

// encoderOf is the version of firecube that a run has. One version always encodes the same values alike.
func encoderOf(run *chunkmanager.Run) string { return "firecube " + run.State().Run(run.ID()).Version }

// UnnamedLists returns the keys of the lists that no commit came to name.
func UnnamedLists(ctx context.Context, run *chunkmanager.Run) (keys []string, err error) {
	for object, err := range run.Store().List(ctx, digestsFolder) {
		if err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(strings.TrimPrefix(object.Key, digestsFolder+"/"), ".json")
		if run.State().Documents[summaryDocuments+name] == nil {
			keys = append(keys, object.Key)
		}
	}
	return keys, nil
}
