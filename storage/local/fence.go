package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/firecube/firecube/storage"
)

// fence is a run's own folder. Every change of the run names a path that leads
// through it, so the system itself refuses them all once the folder is gone.
type fence string

func (s *Store) fence(run string) fence {
	return fence(filepath.Join(s.root, storage.RunKey(run)))
}

// through returns a path to a key that resolves only while the folder exists.
// Windows shortens such a path first, so there it adds nothing to check.
func (f fence) through(key string) string { return string(f) + "/../../../" + key }

func (f fence) check() error {
	info, err := os.Stat(string(f))
	if missing(err) || err == nil && !info.IsDir() {
		return storage.ErrFenced
	}
	return err
}

// raise creates the folder, unless the run was revoked.
func (f fence) raise(root string) error {
	if err := os.Mkdir(string(f), 0o777); missing(err) {
		// The folders on the way must last, since others will take them for granted.
		var made folders
		if err := cmp.Or(made.make(string(f)), made.sync()); err != nil {
			return err
		}
	} else if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := f.check(); err != nil {
		return err
	}
	direct, err := os.Stat(root)
	if err != nil {
		return err
	}
	if reached, err := os.Stat(f.through(".")); err != nil || !os.SameFile(direct, reached) {
		return fmt.Errorf("%s must be a folder of its own, not a link", filepath.Dir(string(f)))
	}
	return nil
}

// Revoke replaces the run's folder with an empty file, which also stops a run that
// was paused before it had made the folder.
func (s *Store) Revoke(ctx context.Context, run string) error {
	own := s.fence(run)
	var changed folders
	for ctx.Err() == nil {
		err := changed.within(filepath.Dir(string(own)), func() error { return os.WriteFile(string(own), nil, 0o666) })
		if err == nil {
			return nil
		} else if own.check() != nil {
			return err
		}
		// A rename ends the fence in one step, however busy its writer is.
		removed := filepath.Join(filepath.Dir(string(own)), rand.Text())
		if err := os.Rename(string(own), removed); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = os.RemoveAll(removed) // on NFS, a file that the paused run has open stays until it ends
	}
	return ctx.Err()
}
