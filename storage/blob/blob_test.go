package blob

import (
	"crypto/md5"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
	"github.com/firecube/firecube/storage/storagetest"
)

func held() error { return nil }

func TestConformance(t *testing.T) {
	onEach(t, func(t *testing.T, e *emulator) {
		storagetest.Run(t, func(t *testing.T) storage.Store { return e.newStore(t, nil) })
	})
}

// failing has every seventh request go wrong, in three ways by turns.
func failing() storagetest.Around {
	var requests atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		switch number := requests.Add(1); {
		case number%7 != 0:
			service.ServeHTTP(w, r)
		case number%3 == 0:
			w.WriteHeader(http.StatusServiceUnavailable)
		case number%3 == 1:
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			service.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
	}
}

func TestConformanceWhileRequestsFail(t *testing.T) {
	onEach(t, func(t *testing.T, e *emulator) {
		storagetest.Run(t, func(t *testing.T) storage.Store { return e.newStore(t, failing()) })
	})
}

func TestALateAttemptUndoesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, e *emulator) { storagetest.RunLate(t, e.newStore) })
}

// The log knows an input by this ETag, so it must stay what earlier versions recorded.
func TestAnETagIsTheMD5(t *testing.T) {
	onEach(t, func(t *testing.T, e *emulator) {
		store := e.newStore(t, nil)
		must(t, store.Put(t.Context(), "a", []byte("data")))
		info, err := store.Stat(t.Context(), "a")
		if want := fmt.Sprintf("%x", md5.Sum([]byte("data"))); err != nil || info.ETag != want {
			t.Errorf("got %+v and %v, want %s", info, err, want)
		}
	})
}

func TestAnObjectThatIsSwappedWhileItIsReadIsNoticed(t *testing.T) {
	onEach(t, func(t *testing.T, e *emulator) {
		store, ctx := e.newStore(t, nil), t.Context()
		must(t, store.Put(ctx, "a", []byte("one")))
		object, err := store.Open(ctx, "a")
		must(t, err, store.Put(ctx, "a", []byte("two")))
		if _, err := object.ReadAt(make([]byte, 3), 0); !errors.Is(err, storage.ErrChanged) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAMissingBucketIsNotAMissingObject(t *testing.T) {
	onEach(t, func(t *testing.T, e *emulator) {
		e.use(t, e.address)
		store := e.open(t, "not-yet/cube")
		_, getErr := store.Get(t.Context(), "a")
		_, statErr := store.Stat(t.Context(), "a")
		_, listErr := contents(t, store)
		for _, err := range []error{getErr, statErr, listErr, store.Put(t.Context(), "a", nil)} {
			wantAdvice(t, err, "create it")
		}
		must(t, e.create(t, "not-yet"), store.Put(t.Context(), "a", nil))
	})
}

func TestAFailureIsBoundedAndIsNotAMissingObject(t *testing.T) {
	type trial struct {
		store    storage.Store
		requests *atomic.Int32
		advice   string
	}
	var trials []trial
	for _, e := range []*emulator{azurite, fakeGCS} {
		// The status 0 stands for a dropped connection.
		for status, advice := range map[int]string{0: "cannot reach", 403: "credentials", 404: "", 503: "--resume"} {
			requests := new(atomic.Int32)
			service := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if requests.Add(1); status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.WriteHeader(status)
			})
			e.use(t, strings.TrimPrefix(storagetest.Proxy(t, service, nil), "http://"))
			trials = append(trials, trial{e.open(t, "bucket/cube"), requests, advice})
		}
	}
	var waiting sync.WaitGroup
	for _, trial := range trials {
		waiting.Go(func() {
			_, err := trial.store.Get(t.Context(), "a")
			wantAdvice(t, err, trial.advice)
			denied := trial.advice == "credentials"
			if errors.Is(err, fs.ErrPermission) != denied || trial.requests.Load() > remote.Attempts {
				t.Errorf("%v after %d requests", err, trial.requests.Load())
			}
		})
	}
	waiting.Wait()
}

func TestARetryAsksForTheClaimAgain(t *testing.T) {
	onEach(t, func(t *testing.T, e *emulator) {
		var lost atomic.Bool
		store, ctx := e.newStore(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			lost.Store(true)
			w.WriteHeader(http.StatusServiceUnavailable)
		}), t.Context()
		writer, err := store.Writer(ctx, "run", func() error {
			if lost.Load() {
				return storage.ErrFenced
			}
			return nil
		})
		must(t, err, writer.Put(ctx, "a", nil))
		if err := writer.Flush(ctx); !errors.Is(err, storage.ErrFenced) {
			t.Errorf("got %v", err)
		}
	})
}
