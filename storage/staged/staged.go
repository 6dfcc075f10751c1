// Package staged is the write mode that builds each batch in a local workspace and
// sends nothing to the store until the batch is flushed.
package staged

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/storage"
)

// parallelUploads is enough to keep a writer's own queue full.
const parallelUploads = storage.Requests / 16

type store struct {
	storage.Store
	workspace string
}

// Wrap returns inner with writers that stage in workspace ("" for the system's temporary folder).
func Wrap(inner storage.Store, workspace string) storage.Store { return store{inner, workspace} }

func (s store) Writer(ctx context.Context, run string, held func() error) (storage.Writer, error) {
	inner, err := s.Store.Writer(ctx, run, held)
	if err != nil {
		return nil, err
	}
	return &writer{Writer: inner, workspace: s.workspace}, nil
}

// writer passes a move on at once, since its caller must hear of a missing source.
type writer struct {
	storage.Writer
	workspace string

	flushing sync.Mutex
	failure  error

	mutex   sync.Mutex
	pending []func(context.Context) error
	// idle are the scratch files that no Stream is appending to. Each holds many objects.
	idle []*storage.ScratchFile
}

func (w *writer) Put(ctx context.Context, key string, data []byte) error {
	return w.Stream(ctx, key, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

func (w *writer) Stream(_ context.Context, key string, write func(io.Writer) error) error {
	if err := storage.CheckKey(key); err != nil {
		return err
	}
	file, err := w.takeFile()
	if err != nil {
		return err
	}
	staged, err := appendTo(file, write)

	// Both happen under one lock, so that Flush never closes a file whose objects it has not sent.
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.idle = append(w.idle, file)
	if err == nil {
		w.pending = append(w.pending, func(ctx context.Context) error { return w.upload(ctx, key, staged) })
	}
	return err
}

func (w *writer) takeFile() (*storage.ScratchFile, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.idle) == 0 {
		return storage.NewScratchFile(w.workspace)
	}
	file := w.idle[len(w.idle)-1]
	w.idle = w.idle[:len(w.idle)-1]
	return file, nil
}

// appendTo returns the part of the file that write produced.
func appendTo(file *storage.ScratchFile, write func(io.Writer) error) (*io.SectionReader, error) {
	start, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriter(file)
	failure := write(buffer)
	if err := buffer.Flush(); err != nil {
		return nil, storage.ScratchError(err)
	}
	end, err := file.Seek(0, io.SeekEnd)
	return io.NewSectionReader(file, start, end-start), cmp.Or(failure, err)
}

func (w *writer) upload(ctx context.Context, key string, staged *io.SectionReader) error {
	return w.Writer.Stream(ctx, key, func(out io.Writer) error {
		_, err := io.Copy(out, staged)
		return err
	})
}

func (w *writer) Delete(_ context.Context, key string) error {
	if err := storage.CheckKey(key); err != nil {
		return err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.pending = append(w.pending, func(ctx context.Context) error { return w.Writer.Delete(ctx, key) })
	return nil
}

func (w *writer) Flush(ctx context.Context) error {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	if w.failure != nil {
		return w.failure
	}
	changes, files := w.takeStaged()
	defer closeAll(files)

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

func (w *writer) takeStaged() (changes []func(context.Context) error, files []*storage.ScratchFile) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	changes, files = w.pending, w.idle
	w.pending, w.idle = nil, nil
	return changes, files
}

func closeAll(files []*storage.ScratchFile) {
	for _, file := range files {
		_ = file.Close() // nothing depends on it
	}
}

func (w *writer) Close() error {
	_, files := w.takeStaged()
	closeAll(files)
	return w.Writer.Close()
}
