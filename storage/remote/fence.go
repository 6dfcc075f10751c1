package remote

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/firecube/firecube/storage"
)

const (
	// maxConflicts bounds the attempts at a key that others keep changing.
	maxConflicts = 20
	maxETags     = 1 << 14
	// parallelChecks is how many looks for the mark may be under way.
	parallelChecks = 8
)

// etags holds the versions that a store has lately read or written, which spares a
// request before they are replaced. One that is out of date only fails its condition.
type etags struct {
	mutex sync.Mutex
	byKey map[string]string
}

func (e *etags) swap(key, etag string) (old string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if old = e.byKey[key]; e.byKey == nil || len(e.byKey) >= maxETags {
		e.byKey = map[string]string{}
	}
	if delete(e.byKey, key); etag != "" {
		e.byKey[key] = etag
	}
	return old
}

// markCheck is one look for a run's mark of revocation, which has its answer once done is closed.
type markCheck struct {
	done chan struct{}
	err  error
}

// checkMark answers from a request that is sent after the call. Callers that come
// while all are under way share the next.
func (w *writer) checkMark(ctx context.Context) error {
	own := &markCheck{done: make(chan struct{})}
	for !w.nextCheck.CompareAndSwap(nil, own) {
		if shared := w.nextCheck.Load(); shared != nil {
			<-shared.done
			return shared.err
		}
	}
	w.markChecks <- struct{}{}
	w.nextCheck.Store(nil)
	_, err := w.Stat(context.WithoutCancel(ctx), storage.RunKey(w.run))
	own.err = storage.UnlessMissing(cmp.Or(err, storage.ErrFenced))
	<-w.markChecks
	close(own.done)
	return own.err
}

// expect returns the condition that a key is as it is now, or as etag says.
func (w *writer) expect(ctx context.Context, key, etag string) (Condition, error) {
	condition := Condition{ETag: etag, Held: w.held}
	if etag == "" {
		info, err := w.bucket.Stat(ctx, w.prefix+key)
		if storage.UnlessMissing(err) != nil {
			return condition, err
		}
		condition.Absent, condition.ETag = err != nil, info.ETag
	}
	// The order matters: with no mark now, what was seen above is older than any takeover.
	return condition, w.checkMark(ctx)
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
