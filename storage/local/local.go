// Package local is the storage driver for a folder of the file system. A file is
// written under another name, synced, and only then renamed into place.
package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/firecube/firecube/storage"
)

// partialPrefix begins the name of a file that Put or Create has not finished.
const partialPrefix = ".firecube-partial-"

// LostAndFound is in the root of a fresh volume, where only root may read it.
const LostAndFound = "lost+found"

// Store is a storage.Store over a folder.
type Store struct{ root string }

// New returns the store of a folder, which need not exist.
func New(dir string) *Store {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return &Store{dir}
}

// URI returns the file:// form of an absolute path. Nothing in it is escaped.
func URI(path string) string {
	path = filepath.ToSlash(path)
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	return "file://" + path
}

func (s *Store) URI() string { return URI(s.root) }

func (s *Store) path(ctx context.Context, key string) (string, error) {
	if err := storage.CheckKey(key); err != nil {
		return "", err
	}
	// Windows has further ways out of a folder, and names of devices.
	if !filepath.IsLocal(key) {
		return "", fmt.Errorf("%q cannot be a file's name on this system", key)
	}
	return filepath.Join(s.root, key), ctx.Err()
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func notFound(path string) error { return fmt.Errorf("%s: %w", path, storage.ErrNotFound) }

// File is an opened file.
type File struct {
	*os.File
	size int64
}

func (f *File) Size() int64 { return f.size }

// Open opens a file for reading, or gives storage.ErrNotFound.
func Open(path string) (*File, error) {
	// O_NONBLOCK spares the runtime's attempt to poll the file, and a wait on a pipe.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if missing(err) {
		return nil, notFound(path)
	} else if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = notFound(path)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &File{file, info.Size()}, nil
}

func (s *Store) Open(ctx context.Context, key string) (storage.Object, error) {
	path, err := s.path(ctx, key)
	if err != nil {
		return nil, err
	}
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (s *Store) Get(ctx context.Context, key string) ([]byte, error) {
	object, err := s.Open(ctx, key)
	if errors.Is(err, storage.ErrNotFound) && s.revalidate(key) {
		object, err = s.Open(ctx, key)
	}
	if err != nil {
		return nil, err
	}
	defer object.Close()
	data := make([]byte, object.Size())
	_, err = object.ReadAt(data, 0)
	return data, err
}

// revalidate opens a key's folder, if it has one. An NFS client remembers that a name was
// missing until it next asks about the folder, and would hide another host's log entry.
func (s *Store) revalidate(key string) bool {
	folder, err := os.OpenFile(filepath.Dir(filepath.Join(s.root, key)), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return err == nil && folder.Close() == nil
}

func (s *Store) Stat(ctx context.Context, key string) (storage.Info, error) {
	path, err := s.path(ctx, key)
	if err != nil {
		return storage.Info{}, err
	}
	info, err := Stat(path)
	info.Key = key
	return info, err
}

// Stat describes a file, or gives storage.ErrNotFound.
func Stat(path string) (storage.Info, error) {
	info, err := os.Stat(path)
	if missing(err) || err == nil && info.IsDir() {
		return storage.Info{}, notFound(path)
	} else if err != nil {
		return storage.Info{}, err
	}
	return storage.Info{Size: info.Size(), ModTime: info.ModTime()}, nil
}

func (s *Store) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		prefix, err := storage.Prefix(folder)
		if err != nil {
			yield(storage.Info{}, err)
			return
		}
		leftOut := func(key string) bool {
			return prefix+key == storage.RunsFolder || prefix+key == LostAndFound || strings.Contains(key, partialPrefix)
		}
		for entry, err := range Walk(ctx, filepath.Join(s.root, folder), leftOut) {
			entry.Key = prefix + entry.Key
			if !yield(entry.Info, err) {
				return
			}
		}
	}
}

func (s *Store) Folders(_ context.Context, folder string) (names []string, err error) {
	prefix, err := storage.Prefix(folder)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(s.root, folder)
	entries, err := os.ReadDir(path)
	if missing(err) {
		return nil, nil
	}
	for _, entry := range entries {
		isFolder := entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			target, err := os.Stat(filepath.Join(path, entry.Name()))
			isFolder = err == nil && target.IsDir()
		}
		if isFolder && prefix+entry.Name() != LostAndFound {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (s *Store) Create(ctx context.Context, key string, data []byte) error {
	err := s.store(ctx, key, data, renameIfFree)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w", filepath.Join(s.root, key), storage.ErrExists)
	}
	return err
}

func (s *Store) Put(ctx context.Context, key string, data []byte) error {
	return s.store(ctx, key, data, os.Rename)
}

// store writes data beside its place, gives it its name and syncs the folders.
func (s *Store) store(ctx context.Context, key string, data []byte, name func(from, to string) error) error {
	path, err := s.path(ctx, key)
	if err != nil {
		return err
	}
	var changed folders
	var file *os.File
	dir := filepath.Dir(path)
	partial := filepath.Join(dir, partialPrefix+rand.Text())
	err = changed.within(dir, func() (err error) {
		file, err = createFile(partial)
		return err
	})
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = syncData(file)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = name(partial, path)
	}
	if err != nil {
		os.Remove(partial)
		return err
	}
	return changed.sync()
}

func createFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o666)
}

// linkIfFree renames a file unless the new name is taken, on any system with hard links.
func linkIfFree(from, to string) error {
	if err := os.Link(from, to); err != nil {
		return err
	}
	os.Remove(from)
	return nil
}

func (s *Store) Delete(ctx context.Context, key string) error {
	path, err := s.path(ctx, key)
	if err != nil {
		return err
	}
	if err := os.Remove(path); missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}
