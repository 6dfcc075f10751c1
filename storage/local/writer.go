package local

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/internal/background"
)

// writer writes each file in its caller's goroutine, and syncs and renames it in the background.
type writer struct {
	store *Store
	fence fence
	held  func() error
	names atomic.Int64
	tasks *background.Tasks
	// changed holds paths to sync, and emptied the keys of folders that have lost a file.
	changed, emptied folders
}

func (s *Store) Writer(_ context.Context, run string, held func() error) (storage.Writer, error) {
	w := &writer{store: s, fence: s.fence(run), held: held, tasks: background.New(parallelSyncs)}
	if err := w.fence.raise(s.root, &w.changed); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *writer) Put(ctx context.Context, key string, data []byte) error {
	return w.write(ctx, key, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

func (w *writer) Stream(ctx context.Context, key string, write func(io.Writer) error) error {
	return w.write(ctx, key, func(file *os.File) error {
		buffer := bufio.NewWriterSize(&eagerFile{file: file}, 64<<10)
		if err := write(buffer); err != nil {
			return err
		}
		return buffer.Flush()
	})
}

// eagerFile keeps the disk busy while a long file is being written.
type eagerFile struct {
	file  *os.File
	dirty int
}

func (f *eagerFile) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	if f.dirty += n; f.dirty >= 4<<20 {
		f.dirty = 0
		startWriteback(f.file)
	}
	return n, err
}

func (w *writer) write(ctx context.Context, key string, fill func(*os.File) error) error {
	target, err := w.store.path(ctx, key)
	if err != nil {
		return err
	}
	file, err := createFile(filepath.Join(string(w.fence), strconv.FormatInt(w.names.Add(1), 10)))
	if err != nil {
		return w.explain(key, err)
	}
	if err = fill(file); err == nil {
		startWriteback(file)
		err = w.tasks.Go(ctx, 1, func() error { return w.explain(key, w.place(file, target)) })
	}
	if err != nil {
		file.Close()
		os.Remove(file.Name())
	}
	return err
}

func (w *writer) place(file *os.File, target string) error {
	if err := errors.Join(syncData(file), file.Close()); err != nil {
		return err
	}
	return w.rename(file.Name(), target)
}

func (w *writer) rename(from, to string) error {
	if err := w.held(); err != nil {
		return err
	}
	return w.changed.within(filepath.Dir(to), func() error {
		err := os.Rename(from, to)
		if missing(err) && w.fence.check() != nil {
			return storage.ErrFenced
		}
		return err
	})
}

// explain names the key, and the takeover where that is the cause.
func (w *writer) explain(key string, err error) error {
	if err == nil {
		return nil
	}
	if missing(err) && errors.Is(w.fence.check(), storage.ErrFenced) {
		err = storage.ErrFenced
	}
	return fmt.Errorf("writing %s: %w", filepath.Join(w.store.root, key), err)
}

// remove takes a key's file away by the given means, if there is one.
func (w *writer) remove(ctx context.Context, key string, take func(path string) error) error {
	source, err := w.store.path(ctx, key)
	if err != nil {
		return err
	}
	if err := errors.Join(w.held(), w.fence.check()); err != nil {
		return err
	}
	if _, err := os.Lstat(source); missing(err) {
		return nil
	}
	if err := take(w.fence.through(key)); err != nil {
		return w.explain(key, err)
	}
	w.changed.add(filepath.Dir(source))
	w.emptied.add(path.Dir(key))
	return nil
}

func (w *writer) Move(ctx context.Context, from, to string) error {
	target, err := w.store.path(ctx, to)
	if err != nil {
		return err
	}
	return w.remove(ctx, from, func(source string) error { return w.rename(source, target) })
}

func (w *writer) Delete(ctx context.Context, key string) error { return w.remove(ctx, key, os.Remove) }

func (w *writer) Flush(ctx context.Context) error {
	return w.tasks.Flush(ctx, func() error {
		// Zarr readers warn of a folder that holds no array.
		for folder := range w.emptied.take() {
			for folder != "." && syscall.Rmdir(w.fence.through(folder)) == nil {
				folder = path.Dir(folder)
			}
		}
		return w.changed.sync()
	})
}

func (w *writer) Close() error {
	w.tasks.Close()
	if w.fence.check() != nil {
		return nil
	}
	return os.RemoveAll(string(w.fence))
}
