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
	// MaxRequests is how many changes a writer has in flight, and maxBuffered how many bytes they hold.
	MaxRequests = 64
	maxBuffered = 64 << 20
	// largePut is the size above which an object is uploaded in parts.
	largePut = 16 << 20
	// maxConflicts bounds the attempts at a key that others keep changing.
	maxConflicts = 20
	maxETags     = 1 << 14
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

	mutex sync.Mutex
	// etags holds what this writer stored lately, since metadata is replaced again and again.
	etags map[string]string
}

func (s *Store) Writer(ctx context.Context, run string, held func() error) (storage.Writer, error) {
	if err := s.check(ctx); err != nil {
		return nil, err
	}
	w := &writer{Store: s, run: run, held: held, tasks: background.New(maxBuffered), etags: map[string]string{}}
	w.buffers.New = func() any { return new(bytes.Buffer) }
	return w, nil
}

// start runs a change in the background, where it outlives the context of the call.
func (w *writer) start(ctx context.Context, size int, change func(context.Context) error) error {
	detached := context.WithoutCancel(ctx)
	return w.tasks.Go(ctx, int64(max(size, maxBuffered/MaxRequests)), func() error { return change(detached) })
}

// expect returns the condition that a key is as it is now, or as etag says.
func (w *writer) expect(ctx context.Context, key, etag string) (Condition, error) {
	condition := Condition{ETag: etag, Held: w.held}
	if etag == "" {
		info, err := w.Stat(ctx, key)
		if storage.UnlessMissing(err) != nil {
			return condition, err
		}
		condition.Absent, condition.ETag = err != nil, info.ETag
	}
	// The order matters: with no mark now, what was seen above is older than any takeover.
	_, err := w.Stat(ctx, storage.RunKey(w.run))
	return condition, storage.UnlessMissing(cmp.Or(err, storage.ErrFenced))
}

// change repeats a request for as long as it finds the key changed, which the run's
// own request does when its reply is lost, and other runs do to metadata they share.
func (w *writer) change(ctx context.Context, key, etag string, request func(Condition) error) (err error) {
	for range maxConflicts {
		var condition Condition
		if condition, err = w.expect(ctx, key, etag); err != nil {
			return err
		}
		if err = request(condition); !errors.Is(err, storage.ErrChanged) {
			return err
		}
		etag = ""
	}
	return err
}

func (w *writer) swapETag(key, etag string) (old string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if old = w.etags[key]; len(w.etags) >= maxETags {
		clear(w.etags)
	}
	w.etags[key] = etag
	return old
}

func (w *writer) put(ctx context.Context, key string, data []byte) error {
	request := func(condition Condition) error {
		etag, err := w.bucket.Put(ctx, w.prefix+key, data, condition)
		w.swapETag(key, etag)
		return err
	}
	etag := w.swapETag(key, "")
	if etag == "" {
		// Most keys are new, and take this one request.
		if err := request(Condition{Absent: true, Held: w.held}); !errors.Is(err, storage.ErrChanged) {
			return err
		}
	}
	return w.change(ctx, key, etag, request)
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
		return w.bucket.Upload(ctx, w.prefix+key, body, condition)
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
		source, err := w.bucket.Stat(ctx, w.prefix+from)
		if err != nil {
			return storage.UnlessMissing(err)
		}
		err = w.change(ctx, to, "", func(condition Condition) error {
			return w.bucket.Copy(ctx, source, w.prefix+to, condition)
		})
		if err != nil {
			return err
		}
		return w.delete(ctx, from, source.ETag)
	})
}

func (w *writer) Delete(ctx context.Context, key string) error {
	if err := storage.CheckKey(key); err != nil {
		return err
	}
	return w.start(ctx, 0, func(ctx context.Context) error {
		info, err := w.Stat(ctx, key)
		if err != nil {
			return storage.UnlessMissing(err)
		}
		return w.delete(ctx, key, info.ETag)
	})
}

func (w *writer) delete(ctx context.Context, key, etag string) error {
	return w.change(ctx, key, etag, func(condition Condition) error {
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
