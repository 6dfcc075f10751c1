package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/internal/background"
)

const (
	// maxBuffered is how many bytes the changes that a writer has in flight may hold.
	maxBuffered = 64 << 20
	// largePut is the size above which an object is uploaded in parts.
	largePut = 16 << 20
)

// writer makes a run's changes in the background, behind that run's fence.
type writer struct {
	changer
	tasks   *background.Tasks
	buffers sync.Pool
}

func (s *Store) Writer(ctx context.Context, run string, held func() error) (storage.Writer, error) {
	if err := s.check(ctx, storage.RunKey(run)); err != nil {
		return nil, err
	}
	w := &writer{changer: changer{store: s, fence: newFence(s, run, held)}, tasks: background.New(maxBuffered)}
	w.buffers.New = func() any { return new(bytes.Buffer) }
	return w, nil
}

// start runs a change in the background, where it outlives the context of the call.
func (w *writer) start(ctx context.Context, size int, change func(context.Context) error) error {
	detached := context.WithoutCancel(ctx)
	return w.tasks.Go(ctx, int64(max(size, maxBuffered/storage.Requests)), func() error {
		err := change(detached)
		if errors.Is(err, storage.ErrNotFound) {
			// A later Move may report this, and its caller would take it for a missing source.
			return errors.New(err.Error())
		}
		return err
	})
}

func (w *writer) Put(ctx context.Context, key string, data []byte) error {
	if len(data) > largePut && storage.CheckKey(key) == nil {
		return w.put(ctx, key, data)
	}
	return w.Stream(ctx, key, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

func (w *writer) Stream(ctx context.Context, key string, write func(io.Writer) error) error {
	if err := storage.CheckKey(key); err != nil {
		return err
	}
	buffer := w.buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	out := &overflow{buffer: buffer, upload: func(rest io.Reader) error {
		body := newReplay(buffer.Bytes(), rest)
		defer body.close()
		return w.upload(ctx, key, body.fromStart)
	}}
	if err := out.fill(write); err != nil || out.pipe != nil {
		return err
	}
	return w.start(ctx, buffer.Cap(), func(ctx context.Context) error {
		defer w.buffers.Put(buffer)
		return w.put(ctx, key, buffer.Bytes())
	})
}

// overflow collects a small object, and begins to upload one that turns out large.
type overflow struct {
	buffer *bytes.Buffer
	upload func(rest io.Reader) error
	pipe   *io.PipeWriter
	done   chan error
}

func (o *overflow) Write(data []byte) (int, error) {
	if o.pipe == nil && o.buffer.Len()+len(data) <= largePut {
		return o.buffer.Write(data)
	}
	if o.pipe == nil {
		var rest *io.PipeReader
		rest, o.pipe = io.Pipe()
		o.done = make(chan error, 1)
		go func() {
			err := o.upload(rest)
			rest.CloseWithError(err)
			o.done <- err
		}()
	}
	return o.pipe.Write(data)
}

func (o *overflow) fill(write func(io.Writer) error) error {
	err := write(o)
	if o.pipe == nil {
		return err
	}
	if err != nil {
		// Not err itself, which might be io.EOF and so complete the upload.
		o.pipe.CloseWithError(context.Canceled)
	}
	o.pipe.Close()
	return cmp.Or(err, <-o.done)
}

func (w *writer) Move(ctx context.Context, from, to string) error {
	if err := cmp.Or(storage.CheckKey(from), storage.CheckKey(to)); err != nil {
		return err
	}
	source, err := w.store.bucket.Stat(ctx, w.store.prefix+from)
	if err != nil {
		return err
	}
	return w.start(ctx, 0, func(ctx context.Context) error { return w.move(ctx, from, source, to) })
}

func (w *writer) Delete(ctx context.Context, key string) error {
	if err := storage.CheckKey(key); err != nil {
		return err
	}
	return w.start(ctx, 0, func(ctx context.Context) error { return w.delete(ctx, key) })
}

func (w *writer) Flush(ctx context.Context) error { return w.tasks.Wait(ctx) }

func (w *writer) Close() error {
	w.tasks.Close()
	return nil
}
