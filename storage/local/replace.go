package local

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/firecube/firecube/storage"
)

const (
	// lockPatience is how long one holder may keep a lock before it is taken to be dead or paused.
	lockPatience = time.Second
	lockPause    = time.Millisecond
)

// Replace excludes other calls of Replace, in any process, but no other way of writing the file.
//
// Its lock is a folder that holds the new file, and the file leaves it by being renamed into place. So a
// lock is broken by removing that file, after which a holder that was only paused has nothing to rename.
func (s *Store) Replace(ctx context.Context, key string, old, data []byte) error {
	return s.store(ctx, key, data, func(partial, path string) error {
		lock := filepath.Join(filepath.Dir(path), partialPrefix+"lock-"+filepath.Base(path))
		locked, err := takeLock(ctx, lock, partial)
		if err != nil {
			return err
		}
		defer os.Remove(lock) // this fails, rightly, once the folder is the next holder's
		defer os.Remove(locked)

		changed := fmt.Errorf("%s: %w", path, storage.ErrChanged)
		current, err := s.Get(ctx, key)
		if storage.UnlessMissing(err) != nil {
			return err
		}
		if err != nil || !bytes.Equal(current, old) {
			return changed
		}
		if err = os.Rename(locked, path); missing(err) {
			return changed
		}
		return err
	})
}

// takeLock makes a folder with the file in it become the lock, and returns the file's new path.
func takeLock(ctx context.Context, lock, file string) (string, error) {
	own := filepath.Join(filepath.Dir(lock), partialPrefix+rand.Text())
	name := filepath.Base(file)
	if err := os.Mkdir(own, 0o777); err != nil {
		return "", err
	}
	defer os.RemoveAll(own)
	if err := os.Rename(file, filepath.Join(own, name)); err != nil {
		return "", err
	}
	var holder string
	var heldSince time.Time
	for ; ctx.Err() == nil; time.Sleep(lockPause) {
		_ = os.Remove(lock) // only an empty folder goes, which is a free lock
		refusal := os.Rename(own, lock)
		if refusal == nil {
			return filepath.Join(lock, name), nil
		}
		seen := ""
		if entries, _ := os.ReadDir(lock); len(entries) > 0 {
			seen = entries[0].Name()
		} else if !errors.Is(refusal, fs.ErrExist) {
			return "", refusal
		}
		if seen != holder || heldSince.IsZero() {
			holder, heldSince = seen, time.Now()
		} else if time.Since(heldSince) > lockPatience {
			if err := os.Remove(filepath.Join(lock, holder)); err != nil && !missing(err) {
				return "", fmt.Errorf("a stopped process left a lock behind; remove %s: %w", lock, err)
			}
		}
	}
	return "", ctx.Err()
}
