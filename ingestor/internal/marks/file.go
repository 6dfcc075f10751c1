package marks

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

type file struct {
	Path string `option:"path" required:"true" help:"The file, which serves one product. Delete it to start over."`

	markType string
}

// savedMark says whose mark it is, since another's would pass over the wrong items.
type savedMark struct {
	Product string `json:"product"`
	Type    string `json:"mark_type"`
	Mark    string `json:"mark"`
}

// Join notes whose marks the file is to hold.
func (f *file) Join(peers host.Peers) { f.markType = peers.MarkType }

func (f *file) LoadMark(ctx ingestor.Context) (string, error) {
	text, err := os.ReadFile(f.Path)
	if errors.Is(err, os.ErrNotExist) || err == nil && len(text) == 0 {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var saved savedMark
	if err := json.Unmarshal(text, &saved); err != nil {
		return "", fmt.Errorf("%s is not a mark file: %w", f.Path, err)
	}
	if saved.Product != ctx.Storage().URI || saved.Type != f.markType {
		return "", fmt.Errorf("%s holds the %s mark of %s; delete it, or give this run another file",
			f.Path, saved.Type, saved.Product)
	}
	return saved.Mark, nil
}

// SaveMark does not sync: a mark that is lost only makes the next run look at more items.
func (f *file) SaveMark(ctx ingestor.Context, mark string) error {
	text, _ := json.Marshal(savedMark{ctx.Storage().URI, f.markType, mark}) // cannot fail on text
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(f.Path+".new", append(text, '\n'), 0o666); err != nil {
		return err
	}
	return os.Rename(f.Path+".new", f.Path)
}
