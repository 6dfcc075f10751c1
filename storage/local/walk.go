package local

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/storage"
)

// Entry is a file that Walk found.
type Entry struct {
	storage.Info
	// Real is the file's own path, with no symbolic link in it.
	Real string
}

// Walk yields the files below dir, but for the files and folders
// whose key skip accepts. It follows symbolic links, except into a folder that it
// is already in. A broken link is yielded, so that opening it reports the fault.
func Walk(ctx context.Context, dir string, skip func(key string) bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		real, err := filepath.EvalSymlinks(dir)
		if err == nil {
			w := walker{ctx: ctx, skip: skip, yield: yield}
			err = w.folder("", []string{real})
		}
		if err != nil && err != fs.SkipAll && !missing(err) {
			yield(Entry{}, err)
		}
	}
}

type walker struct {
	ctx   context.Context
	skip  func(key string) bool
	yield func(Entry, error) bool
}

// folder walks the last of the folders that have been entered, which are real paths.
func (w walker) folder(prefix string, entered []string) error {
	infos, err := readFolder(entered[len(entered)-1], func(name string) bool { return w.skip(prefix + name) })
	if err != nil {
		return err
	}
	for _, info := range infos {
		if err := w.entry(prefix+info.Name(), info, entered); err != nil && !missing(err) {
			return err
		}
	}
	return w.ctx.Err()
}

// readFolder describes a folder's entries in order of name. It asks about several at
// once, which uses idle cores on a local disk and hides the latency of a remote one.
func readFolder(path string, skip func(name string) bool) ([]fs.FileInfo, error) {
	// With the dot, the system itself reports a path that is no folder.
	root, err := os.OpenRoot(path + string(filepath.Separator) + ".")
	if err != nil {
		return nil, err
	}
	defer root.Close()
	dir, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, skip)
	slices.Sort(names)

	const parallelStats, namesEach = storage.Requests / 8, 256
	infos := make([]fs.FileInfo, len(names))
	var group errgroup.Group
	group.SetLimit(parallelStats)
	for first := 0; first < len(names); first += namesEach {
		group.Go(func() (err error) {
			for i := first; i < min(first+namesEach, len(names)); i++ {
				if infos[i], err = root.Lstat(names[i]); err != nil && !missing(err) {
					return fmt.Errorf("in %s: %w", path, err)
				}
			}
			return nil
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(infos, func(info fs.FileInfo) bool { return info == nil }), err
}

func (w walker) entry(key string, info fs.FileInfo, entered []string) error {
	real := filepath.Join(entered[len(entered)-1], info.Name())
	if info.Mode()&fs.ModeSymlink != 0 {
		if target, err := os.Stat(real); err == nil {
			info = target
			if real, err = filepath.EvalSymlinks(real); err != nil {
				return err
			}
		}
	}
	switch {
	case info.IsDir() && !slices.Contains(entered, real):
		return w.folder(key+"/", append(entered, real))
	case info.Mode().Type()&^(fs.ModeSymlink|fs.ModeIrregular) != 0:
		return nil
	case !w.yield(Entry{storage.Info{Key: key, Size: info.Size(), ModTime: info.ModTime()}, real}, nil):
		return fs.SkipAll
	}
	return nil
}
