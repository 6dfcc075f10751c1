package faulty

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/storage"
)

type lazyStore struct {
	storage.Store
	owner *Store
}

func (s lazyStore) Writer(ctx context.Context, run string, held func() error) (storage.Writer, error) {
	inner, err := s.Store.Writer(ctx, run, held)
	if err != nil {
		return nil, err
	}
	w := &lazyWriter{store: s, inner: inner, pending: map[string]change{}}
	s.owner.mutex.Lock()
	defer s.owner.mutex.Unlock()
	s.owner.writers = append(s.owner.writers, w)
	return w, nil
}

// lazyWriter holds changes back, and refuses those that the contract of
// storage.Writer forbids, which a real store would get wrong only now and then.
type lazyWriter struct {
	store lazyStore
	inner storage.Writer

	mutex   sync.Mutex
	pending map[string]change
}

type change struct {
	apply func(context.Context) error
	// from is the source of a move.
	from string
}

func (w *lazyWriter) hold(key string, held change) error {
	if err := storage.CheckKey(key); err != nil {
		return err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, touched := range []string{key, held.from} {
		if _, twice := w.pending[touched]; twice {
			return fmt.Errorf("misuse of storage.Writer: %s is changed twice between flushes", touched)
		}
	}
	w.pending[key] = held
	if held.from != "" {
		w.pending[held.from] = change{apply: func(context.Context) error { return nil }}
	}
	return nil
}

func (w *lazyWriter) Put(_ context.Context, key string, data []byte) error {
	data = bytes.Clone(data)
	return w.hold(key, change{apply: func(ctx context.Context) error { return w.inner.Put(ctx, key, data) }})
}

func (w *lazyWriter) Stream(ctx context.Context, key string, write func(io.Writer) error) error {
	var buffer bytes.Buffer
	if err := write(&buffer); err != nil {
		return err
	}
	return w.Put(ctx, key, buffer.Bytes())
}

func (w *lazyWriter) isPending(key string) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	_, pending := w.pending[key]
	return pending
}

func (w *lazyWriter) Move(ctx context.Context, from, to string) error {
	if err := storage.CheckKey(to); err != nil {
		return err
	}
	// A source that is not flushed is a misuse, which hold reports.
	if _, err := w.store.Stat(ctx, from); err != nil && !w.isPending(from) {
		return err
	}
	return w.hold(to, change{func(ctx context.Context) error { return w.inner.Move(ctx, from, to) }, from})
}

func (w *lazyWriter) Delete(_ context.Context, key string) error {
	return w.hold(key, change{apply: func(ctx context.Context) error { return w.inner.Delete(ctx, key) }})
}

// lot is a key's random number, which does not depend on how goroutines were scheduled.
func (w *lazyWriter) lot(key string) uint64 {
	plan := w.store.owner.plan
	return xxh3.HashStringSeed(key, plan.Seed<<32+uint64(plan.At))
}

func (w *lazyWriter) Flush(ctx context.Context) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	defer clear(w.pending)
	byLot := func(a, b string) int { return cmp.Compare(w.lot(a), w.lot(b)) }
	for _, key := range slices.SortedFunc(maps.Keys(w.pending), byLot) {
		if err := w.pending[key].apply(ctx); err != nil {
			return err
		}
	}
	return w.inner.Flush(ctx)
}

// abandon lets about half of the pending changes happen. Some other moves get as
// far as the copy, as they can on an object store.
func (w *lazyWriter) abandon() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	defer clear(w.pending)
	ctx := context.Background()
	for key, held := range w.pending {
		if lot := w.lot(key) % 4; lot < 2 {
			_ = held.apply(ctx)
		} else if lot == 2 && held.from != "" {
			if data, err := w.store.Get(ctx, held.from); err == nil {
				_ = w.inner.Put(ctx, key, data)
			}
		}
	}
	_ = w.inner.Flush(ctx)
}

func (w *lazyWriter) Close() error {
	w.abandon()
	if w.store.owner.crashed() {
		return ErrInjected
	}
	return w.inner.Close()
}
