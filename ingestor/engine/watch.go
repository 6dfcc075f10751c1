package engine

import (
	"context"
	"errors"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
)

// A bad item that stays as it is gets another try after this many intervals, in case
// it was its source that failed. Runs that keep failing slow down to the same pace.
const retryIntervals = 60

// lineIntervals is how long a table's file that ends within a line is given to go on.
const lineIntervals = 12

// Watch resumes, and then takes new items at every interval until ctx ends. Each
// round that has work is a run of its own, whose result goes to report. Bad items
// are skipped. Only a failure of the first round ends the watch.
func Watch(ctx context.Context, request Request, interval time.Duration, report func(*Result)) error {
	request.Options.Resume, request.Options.OnError = true, skipBadItems
	w := &watcher{
		session: newSession(request), interval: interval, pause: interval, seen: map[string]*sighting{}, report: report,
	}
	w.watching = true
	err := w.round(ctx)
	if _, busy := errors.AsType[*chunkmanager.ClaimError](err); err != nil && !busy && ctx.Err() == nil {
		return errors.Join(err, w.close())
	}
	for ctx.Err() == nil {
		w.tell(err)
		select {
		case <-ctx.Done():
		case <-time.After(w.pause):
			err = w.round(ctx)
		}
	}
	return w.close()
}

type watcher struct {
	*session
	// pause is the interval, but grows while runs fail, since each adds to the log.
	interval, pause time.Duration
	report          func(*Result)
	seen            map[string]*sighting
	// looked is set after the first listing, and whole while the last run succeeded.
	looked, whole bool
	// trouble is what was last told, so that it is told once.
	trouble string
}

// sighting is a version of an item, and what became of it.
type sighting struct {
	version chunkmanager.Item
	done    bool
	bad     bool
	// notBefore delays a bad item, or one that looks unfinished.
	notBefore time.Time
}

func (w *watcher) tell(err error) {
	trouble := describe(err)
	busy, isBusy := errors.AsType[*chunkmanager.ClaimError](err)
	if isBusy {
		trouble = busy.Holder.ID // the message holds an age
	}
	switch {
	case trouble == w.trouble:
	case isBusy:
		w.Logger.Warn("another run holds the claim; the watch waits for it",
			"run", busy.Holder.ID, "host", busy.Holder.Owner.Host)
	case err != nil:
		w.Logger.Error("the watch failed, and will try again", "error", err)
	default:
		w.Logger.Info("the watch works again")
	}
	w.trouble = trouble
}

func (w *watcher) round(ctx context.Context) error {
	r := w.newRun()
	r.ctx = &pluginContext{Context: ctx, run: r, logger: w.Logger}
	w.source.Forget()
	var items []ingestor.Item
	err := guard(func() (err error) {
		if err = w.startPlugins(r.ctx); err == nil {
			items, err = r.list()
		}
		return err
	})
	if err != nil {
		return err
	}
	// With no items, a run still recovers from a failed one.
	if items, r.settling, r.heldBack = w.settled(r, items); len(items) == 0 && w.whole {
		return nil
	}
	err = r.execute(ctx, func() error {
		kept, err := r.notify(r.ctx, ingestor.Event{Stage: ingestor.AfterDiscovery, Items: items})
		if err != nil {
			return err
		}
		if err := r.readLog(r.ctx); err != nil {
			return err
		}
		return r.ingest(kept)
	})
	if w.whole = err == nil; w.whole {
		w.remember(r, items)
		w.pause, w.Options.Force = w.interval, false
		if r.claim != nil { // the product has the setting now, and another run may change it
			w.Options.KeepLast = ""
		}
	} else if r.claim != nil {
		w.pause = min(2*w.pause, retryIntervals*w.interval)
	}
	w.Recorder.Export()
	if r.result.Items+r.result.TooOld > 0 || r.result.Deleted > 0 {
		w.report(&r.result)
	}
	return err
}

// settled returns the items that are due and have stopped changing: those that look as
// they did a round ago and, in the first round, those that are older than one. It also
// returns those that are still changing, and reports whether others will be due later.
func (w *watcher) settled(r *run, items []ingestor.Item) (due, settling []ingestor.Item, more bool) {
	listed, now := make(map[string]*sighting, len(items)), time.Now()
	for _, item := range items {
		seen := w.seen[item.URI]
		same := seen != nil && seen.version.Unchanged(item)
		if !same {
			seen = &sighting{version: chunkmanager.Record(item)}
			patience := lineIntervals * w.interval
			if now.Sub(item.ModTime) < patience && r.endingOf(item) == midLine {
				seen.notBefore = now.Add(patience)
			}
		}
		listed[item.URI] = seen
		switch old := !w.looked && now.Sub(item.ModTime) > w.interval; {
		case seen.done:
		case (same || old) && now.After(seen.notBefore):
			due = append(due, item)
		case seen.bad:
			more = true
		default:
			settling, more = append(settling, item), true
		}
	}
	w.seen, w.looked = listed, true
	return due, settling, more
}

func (w *watcher) remember(r *run, items []ingestor.Item) {
	for _, item := range items {
		if _, bad := r.rejected[item.URI]; bad {
			w.seen[item.URI].bad = true
			w.seen[item.URI].notBefore = time.Now().Add(retryIntervals * w.interval)
		} else if !r.deferred[item.URI] {
			w.seen[item.URI].done = true
		}
	}
}
