package remote

import (
	"context"
	"sync/atomic"

	"github.com/firecube/firecube/storage"
)

// parallelChecks is how many looks for the mark may be under way.
const parallelChecks = storage.Requests / 8

// fence tells whether a run may still change things. A change is conditional on a state of the key
// that was seen while it could, so a request that is delayed cannot overwrite what a later run wrote.
type fence struct {
	store *Store
	run   string
	held  func() error
	// nextCheck waits for a token of markChecks.
	nextCheck  atomic.Pointer[markCheck]
	markChecks chan struct{}
}

func newFence(store *Store, run string, held func() error) *fence {
	return &fence{store: store, run: run, held: held, markChecks: make(chan struct{}, parallelChecks)}
}

// markCheck is one look for a run's mark of revocation, which has its answer once done is closed.
type markCheck struct {
	done chan struct{}
	err  error
}

// checkMark answers from a request that is sent after the call. Callers that come
// while all are under way share the next.
func (f *fence) checkMark(ctx context.Context) error {
	own := &markCheck{done: make(chan struct{})}
	for !f.nextCheck.CompareAndSwap(nil, own) {
		if shared := f.nextCheck.Load(); shared != nil {
			<-shared.done
			return shared.err
		}
	}
	f.markChecks <- struct{}{}
	f.nextCheck.Store(nil)
	_, err := f.store.Stat(context.WithoutCancel(ctx), storage.RunKey(f.run))
	if err == nil {
		err = storage.ErrFenced
	}
	own.err = storage.UnlessMissing(err)
	<-f.markChecks
	close(own.done)
	return own.err
}
