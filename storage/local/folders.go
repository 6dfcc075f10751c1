package local

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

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

func (f *folders) take() []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	defer clear(f.changed)
	return slices.Collect(maps.Keys(f.changed))
}

func (f *folders) sync() error { return syncEach(f.take(), syncFolder) }
