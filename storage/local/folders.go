package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// parallelSyncs is how many syncs wait at once, which lets the file system
// answer them with one journal commit and one flush of the disk's cache.
const parallelSyncs = 32

// folders is the set of folders whose entries have changed since the last sync.
type folders struct {
	mutex   sync.Mutex
	changed map[string]bool
}

func (f *folders) add(dir string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.changed == nil {
		f.changed = map[string]bool{}
	}
	f.changed[dir] = true
}

// within makes a change in a folder, and creates the folder if need be. It tries
// again because another writer may remove a folder while it is empty.
func (f *folders) within(dir string, change func() error) error {
	err := change()
	for attempt := 0; attempt < 4 && errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir); attempt++ {
		if err = f.make(dir); err == nil {
			err = change()
		}
	}
	if err == nil {
		f.add(dir)
	}
	return err
}

func (f *folders) make(dir string) error {
	return f.within(filepath.Dir(dir), func() error {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}

func (f *folders) take() map[string]bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	changed := f.changed
	f.changed = nil
	return changed
}

func (f *folders) sync() error {
	var group errgroup.Group
	group.SetLimit(parallelSyncs)
	for dir := range f.take() {
		group.Go(func() error { return syncFolder(dir) })
	}
	return group.Wait()
}

func syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // It has no such call; NTFS journals renames in order.
	}
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if missing(err) {
		return syncFolder(filepath.Dir(dir))
	} else if err != nil {
		return err
	}
	defer file.Close()
	// Some network file systems cannot sync a folder, and have no need to.
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
