package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/internal/background"
)

const (
	// MaxRequests is how many changes a writer has in flight, and maxBuffered how many bytes they hold.
	MaxRequests = 64
	maxBuffered = 64 << 20
	// largePut is the size above which an object is uploaded in parts.
	largePut = 16 << 20
)

// writer fences a change by making it conditional on a state of the key that was
// seen while the run still held its claim. Whatever a later run has written there,
// a request that was delayed in between cannot overwrite.
type writer struct {
	*Store
	run     string
	held    func() error
	tasks   *background.Tasks
	buffers sync.Pool
	// replacing is set while the keys that are put turn out to be taken.
	replacing atomic.Bool
	// nextCheck waits for a token of markChecks.
	nextCheck  atomic.Pointer[markCheck]
	markChecks chan struct{}
}

func (s *Store) Writer(ctx context.Context, run string, held func() error) (storage.Writer, error) {
	if err := s.check(ctx); err != nil {
		return nil, err
	}
	w := &writer{Store: s, run: run, held: held, tasks: background.New(maxBuffered), markChecks: make(chan struct{}, parallelChecks)}
	w.buffers.New = func() any { return new(bytes.Buffer) }
	return w, nil
}

// start runs a change in the background, where it outlives the context of the call.
func (w *writer) start(ctx context.Context, size int, change func(context.Context) error) error {
	detached := context.WithoutCancel(ctx)
	return w.tasks.Go(ctx, int64(max(size, maxBuffered/MaxRequests)), func() error { return change(detached) })
}

func (w *writer) put(ctx context.Context, key string, data []byte) error {
	request := func(condition Condition) error {
		etag, err := w.bucket.Put(ctx, w.prefix+key, data, condition)
		w.etags.swap(key, etag)
		return err
	}
	etag := w.etags.swap(key, "")
	if etag != "" {
		return w.change(ctx, key, etag, request)
	}
	if !w.replacing.Load() {
		// Most keys are new, and take this one request.
		if err := request(Condition{Absent: true, Held: w.held}); !errors.Is(err, storage.ErrChanged) {
			return err
		}
	}
	return w.change(ctx, key, "", func(condition Condition) error {
		w.replacing.Store(!condition.Absent)
		return request(condition)
	})
}

func (w *writer) Put(ctx context.Context, key string, data []byte) error {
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
	out := &overflow{buffer: buffer, upload: func(body io.Reader) error {
		condition, err := w.expect(ctx, key, "")
		if err != nil {
			return err
		}
		w.etags.swap(key, "")
		return w.bucket.Upload(ctx, w.prefix+key, body, condition, w.receipts(w.run)+rand.Text())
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
	upload func(io.Reader) error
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
			err := o.upload(io.MultiReader(o.buffer, rest))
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
	return w.start(ctx, 0, func(ctx context.Context) error {
		stat := sync.OnceValues(func() (storage.Info, error) { return w.bucket.Stat(ctx, w.prefix+from) })
		go func() { _, _ = stat() }() // while change looks at the other key
		err := w.change(ctx, to, w.etags.swap(to, ""), func(condition Condition) error {
			source, err := stat()
			if err != nil {
				return storage.UnlessMissing(err)
			}
			return w.bucket.Copy(ctx, source, w.prefix+to, condition)
		})
		source, missing := stat()
		if err != nil || missing != nil {
			return err
		}
		// Now that it has been copied, any later run would remove this version too.
		w.etags.swap(from, "")
		err = w.bucket.Delete(ctx, source.Key, Condition{ETag: source.ETag, Held: w.held})
		if errors.Is(err, storage.ErrChanged) {
			return w.delete(ctx, from)
		}
		return storage.UnlessMissing(err)
	})
}

func (w *writer) Delete(ctx context.Context, key string) error {
	if err := storage.CheckKey(key); err != nil {
		return err
	}
	return w.start(ctx, 0, func(ctx context.Context) error { return w.delete(ctx, key) })
}

func (w *writer) delete(ctx context.Context, key string) error {
	return w.change(ctx, key, w.etags.swap(key, ""), func(condition Condition) error {
		if condition.Absent {
			return nil
		}
		return storage.UnlessMissing(w.bucket.Delete(ctx, w.prefix+key, condition))
	})
}

func (w *writer) Flush(ctx context.Context) error { return w.tasks.Wait(ctx) }

func (w *writer) Close() error {
	w.tasks.Close()
	return nil
}
