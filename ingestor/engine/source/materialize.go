package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/drivers"
)

// materialized is a copy of an item, alone in a folder.
type materialized struct{ folder, path string }

// Materialize returns a local path of an item: a file, or a folder of its members.
// What is not on the disk as it is gets copied, and lasts until Release.
func (s *Source) Materialize(ctx context.Context, item ingestor.Item) (string, error) {
	if path, ok := s.inPlace(item); ok {
		s.pins.pin(path)
		return path, nil
	}
	made, err := s.materialized.get(item.URI, func() (made materialized, err error) {
		scratch, err := s.scratch.folder()
		if err != nil {
			return made, err
		}
		if made.folder, err = os.MkdirTemp(scratch, ""); err != nil {
			return made, err
		}
		// Readers go by a file's name, so the copy keeps it where that is safe.
		name := filepath.Base(item.Name)
		if !filepath.IsLocal(name) || name == "." {
			name = "item"
		}
		if err = s.copyItem(ctx, item, made.folder, name); err != nil {
			os.RemoveAll(made.folder)
		}
		made.path = filepath.Join(made.folder, name)
		return made, err
	})
	return made.path, err
}

// Release removes the copies that Materialize has made.
func (s *Source) Release() {
	s.materialized.drain(func(made materialized) { os.RemoveAll(made.folder) })
}

func (s *Source) inPlace(item ingestor.Item) (path string, ok bool) {
	_, isPacked := s.packed.get(item.URI)
	_, isBroken := s.broken.get(item.URI)
	at, err := drivers.Parse(item.URI)
	if isPacked || isBroken || err != nil || at.Type != drivers.Local {
		return "", false
	}
	info, err := os.Stat(at.Path)
	return at.Path, err == nil && info.IsDir() == (len(item.Members) > 0)
}

func (s *Source) copyItem(ctx context.Context, item ingestor.Item, folder, name string) error {
	if len(item.Members) == 0 {
		return s.copyFile(ctx, item, filepath.Join(folder, name))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for _, member := range item.Members {
		group.Go(func() error {
			if !filepath.IsLocal(member.Name) {
				return fmt.Errorf("the member %q cannot be a file's name", member.Name)
			}
			return s.copyItem(ctx, member, filepath.Join(folder, name), member.Name)
		})
	}
	return group.Wait()
}

func (s *Source) copyFile(ctx context.Context, item ingestor.Item, path string) error {
	file, err := s.open(ctx, item)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, whole(file))
	return cmp.Or(err, out.Close())
}
