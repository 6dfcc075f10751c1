package icechunk

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/firecube/firecube/storage"
)

// oldMainKey is where version 1 of the specification keeps the tip of main.
const oldMainKey = "refs/branch.main/ref.json"

// IsHead reports whether a key is that of the object which names the tip of main, in either version.
func IsHead(key string) bool { return key == RepoKey || key == oldMainKey }

// ReadTip returns the newest snapshot of main, or ErrNoRepository. Unlike Open, it also takes
// a repository of version 1, which can only be read.
func ReadTip(ctx context.Context, files Files) (*Snapshot, error) {
	r := &Repository{files: files}
	tip, failure := r.Tip(ctx)
	if !errors.Is(failure, ErrNoRepository) {
		return tip, failure
	}
	file, err := files.Get(ctx, oldMainKey)
	if errors.Is(err, storage.ErrNotFound) {
		return nil, failure
	} else if err != nil {
		return nil, err
	}
	var branch struct {
		Snapshot ID `json:"snapshot"`
	}
	if err := json.Unmarshal(file, &branch); err != nil {
		return nil, r.damaged(oldMainKey, err)
	}
	return r.Snapshot(ctx, branch.Snapshot)
}
