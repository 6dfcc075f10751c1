// Package staged is the write mode that builds each batch in a local workspace and
// sends nothing to the store until the batch is flushed.
package staged

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/storage"
)

// parallelUploads is enough to keep a writer's own queue full.
const parallelUploads = 4

type store struct {
	storage.Store
	workspace string
}

// Wrap returns inner with writers that stage in workspace ("" for the system's temporary folder).
func Wrap(inner storage.Store, workspace string) storage.Store {
	return store{inner, cmp.Or(workspace, os.TempDir())}
}

// folder is hidden, in case the workspace lies among the inputs.
func (s store) folder(run string) string {
	return filepath.Join(s.workspace, ".firecube-staged-"+filepath.Base(storage.RunKey(run)))
}

func (s store) Writer(ctx context.Context, run string, held func() error) (storage.Writer, error) {
	inner, err := s.Store.Writer(ctx, run, held)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(os.MkdirAll(s.workspace, 0o777), os.MkdirAll(s.folder(run), 0o700)); err != nil {
		inner.Close()
		return nil, err
	}
	return &writer{Writer: inner, folder: s.folder(run)}, nil
}

func (s store) Revoke(ctx context.Context, run string) error {
	err := s.Store.Revoke(ctx, run)
	// The folder is there only if the run used this workspace, and nothing depends on it.
	_ = os.RemoveAll(s.folder(run))
	return err
}

type writer struct {
	storage.Writer
	folder string

	flushing sync.Mutex
	failure  error

	mutex   sync.Mutex
	pending []func(context.Context) error
}

func (w *writer) later(change func(context.Context) error, keys ...string) error {
	for _, key := range keys {
		if err := storage.CheckKey(key); err != nil {
			return err
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.pending = append(w.pending, change)
	return nil
}

func (w *writer) Put(ctx context.Context, key string, data []byte) error {
	return w.Stream(ctx, key, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

func (w *writer) Stream(_ context.Context, key string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(w.folder, "")
	if errors.Is(err, os.ErrNotExist) {
		return errors.Join(storage.ErrFenced, err)
	} else if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	if err := cmp.Or(write(buffer), buffer.Flush(), file.Close()); err != nil {
		os.Remove(file.Name())
		return err
	}
	return w.later(func(ctx context.Context) error { return w.upload(ctx, key, file.Name()) }, key)
}

func (w *writer) upload(ctx context.Context, key, path string) error {
	defer os.Remove(path)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return w.Writer.Stream(ctx, key, func(out io.Writer) error {
		_, err := io.Copy(out, file)
		return err
	})
}

func (w *writer) Move(_ context.Context, from, to string) error {
	return w.later(func(ctx context.Context) error { return w.Writer.Move(ctx, from, to) }, from, to)
}

func (w *writer) Delete(_ context.Context, key string) error {
	return w.later(func(ctx context.Context) error { return w.Writer.Delete(ctx, key) }, key)
}

func (w *writer) Flush(ctx context.Context) error {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	if w.failure != nil {
		return w.failure
	}
	w.mutex.Lock()
	changes := w.pending
	w.pending = nil
	w.mutex.Unlock()

	var group errgroup.Group
	group.SetLimit(parallelUploads)
	for _, change := range changes {
		group.Go(func() error { return change(ctx) })
	}
	if w.failure = group.Wait(); w.failure != nil {
		return w.failure
	}
	return w.Writer.Flush(ctx)
}

func (w *writer) Close() error { return errors.Join(w.Writer.Close(), os.RemoveAll(w.folder)) }
