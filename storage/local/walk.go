package local

import (
	"context"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/firecube/firecube/storage"
)

// Entry is a file that Walk found.
type Entry struct {
	storage.Info
	// Real is the file's own path, with no symbolic link in it.
	Real string
}

// Walk yields the files below dir, in no set order, but for the files and folders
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
	dir, err := os.Open(entered[len(entered)-1])
	if err != nil {
		return err
	}
	defer dir.Close()
	for w.ctx.Err() == nil {
		infos, err := dir.Readdir(1024)
		for _, info := range infos {
			if err := w.entry(prefix+info.Name(), info, entered); err != nil && !missing(err) {
				return err
			}
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	return w.ctx.Err()
}

func (w walker) entry(key string, info fs.FileInfo, entered []string) error {
	if w.skip(key) {
		return nil
	}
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
