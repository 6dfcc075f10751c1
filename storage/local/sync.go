package local

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/storage"
)

// parallelSyncs is how many syncs wait at once, which lets the file system
// answer them with one journal commit and one flush of the disk's cache.
const parallelSyncs = storage.Requests / 2

func syncEach(paths []string, sync func(path string) error) error {
	var group errgroup.Group
	group.SetLimit(parallelSyncs)
	for _, path := range paths {
		group.Go(func() error { return sync(path) })
	}
	return group.Wait()
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	return cmp.Or(syncData(file), file.Close())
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
