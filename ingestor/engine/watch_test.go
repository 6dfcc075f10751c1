package engine_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/storage"
)

var longAgo = time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC)

// watch looks once a second until stop is called. after waits some rounds, and checks all that was written.
func (f *fixture) watch(request engine.Request) (after func(rounds time.Duration, want string), stop func()) {
	ctx, cancel := context.WithCancel(f.Context())
	done := make(chan error)
	go func() { done <- engine.Watch(ctx, request, time.Second, func(*engine.Result) {}) }()
	time.Sleep(time.Second / 2)
	after = func(rounds time.Duration, want string) {
		f.Helper()
		time.Sleep(rounds * time.Second)
		synctest.Wait()
		if got := request.Template.(*copier).names(); got != want {
			f.Errorf("wrote %q, want %q", got, want)
		}
	}
	return after, func() { cancel(); f.check(<-done) }
}

// unreachable fails every read of the log while it is down.
type unreachable struct {
	storage.Store
	down chan struct{}
}

func (u unreachable) Get(ctx context.Context, key string) ([]byte, error) {
	if len(u.down) > 0 {
		return nil, errors.New("connection refused")
	}
	return u.Store.Get(ctx, key)
}

func TestWatchWaitsForWritersAndOutlastsBadFilesAndOutages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "a")
		store := unreachable{f.store, make(chan struct{}, 1)}
		f.store = store
		after, stop := f.watch(f.request(engine.Options{}))
		defer stop()
		f.write("bad", "bad")
		for i := range 4 {
			f.write("growing", strings.Repeat("x", i+1))
			after(1, "a")
		}
		after(1, "a growing")
		f.write("growing", "xxxx and its writer had only paused")
		after(2, "a growing growing")
		store.down <- struct{}{}
		f.write("bad", "mended")
		after(5, "a growing growing")
		<-store.down
		after(1, "a growing growing bad")
	})
}

func TestWatchTakesAGrownItemAfterARestartButNeverAnOverwrittenOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "half", "latest")
		after, stop := f.watch(f.request(engine.Options{}))
		after(2, "half latest")
		f.write("latest", "other rows, and more of them")
		after(3, "half latest")
		stop()

		f.write("half", "content of half, and the rest")
		after, stop = f.watch(f.request(engine.Options{}))
		defer stop()
		after(3, "half")
	})
}

func TestWatchWaitsLongerForATableThatEndsWithinALine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.write("paused", "time\n2024-01-0")
		f.write("unterminated", "time\n2024-01-02")
		request := f.request(engine.Options{})
		request.Product = struct{ ingestor.TableProduct }{}
		after, stop := f.watch(request)
		defer stop()
		after(5, "")
		f.write("paused", "time\n2024-01-01\n")
		after(2, "paused")
		after(7, "paused unterminated")
	})
}

func TestWatchDoesNotWriteToAProductThatWasRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "a")
		after, stop := f.watch(f.request(engine.Options{}))
		defer stop()
		after(2, "a")
		for object := range f.store.List(t.Context(), "") {
			f.check(f.store.Delete(t.Context(), object.Key))
		}
		f.write("b", "new")
		after(3, "a")
	})
}

func TestWatchDoesNotFloodTheLogWithFailedRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "a")
		request := f.request(engine.Options{})
		request.Hooks = plugins(hook(func(event ingestor.Event) ([]ingestor.Item, error) {
			if event.Stage == ingestor.BeforeBatch {
				return nil, errors.New("not now")
			}
			return event.Items, nil
		}))
		after, stop := f.watch(request)
		defer stop()
		after(200, "")
		if runs := len(f.state().Runs); runs < 3 || runs > 12 {
			t.Errorf("%d runs were logged in 200 intervals", runs)
		}
	})
}

func TestWatchKeepsTheMarkBehindAnItemThatIsStillBeingWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "a", "b")
		f.check(os.Chtimes(f.path("b"), longAgo, longAgo))
		after, stop := f.watch(f.incremental())
		defer stop()
		after(3, "b a")
	})
}
