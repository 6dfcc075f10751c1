package engine

import (
	"context"
	"errors"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
)

// A bad item that stays as it is gets another try after this many intervals, in
// case it was its source that failed.
const retryIntervals = 60

// Watch resumes, and then takes new items at every interval until ctx ends. Each
// round that has work is a run of its own, whose result goes to report. Bad items
// are skipped. Only a failure of the first round ends the watch.
func Watch(ctx context.Context, request Request, interval time.Duration, report func(*Result)) error {
	request.Options.Resume, request.Options.OnError = true, skipBadItems
	w := &watcher{session: newSession(request), interval: interval, began: time.Now(), seen: map[string]*sighting{}, report: report}
	w.watching = true
	err := w.round(ctx)
	if _, busy := errors.AsType[*chunkmanager.ClaimError](err); err != nil && !busy && ctx.Err() == nil {
		return errors.Join(err, w.close())
	}
	for lastFailure := ""; ctx.Err() == nil; {
		if failure := describe(err); failure != "" && failure != lastFailure {
			w.Logger.Error("the watch failed, and will try again", "error", err)
		}
		lastFailure = describe(err)
		select {
		case <-ctx.Done():
		case <-time.After(interval):
			err = w.round(ctx)
		}
	}
	return w.close()
}

type watcher struct {
	*session
	interval time.Duration
	began    time.Time
	report   func(*Result)
	seen     map[string]*sighting
	resumed  bool
}

// sighting is a version of an item, and what became of it.
type sighting struct {
	size    int64
	modTime time.Time
	etag    string
	done    bool
	// notBefore delays the next try of a bad item.
	notBefore time.Time
	// ours marks an item that this watch ingested. If it changes, its writer had only paused.
	ours bool
}

func (w *watcher) round(ctx context.Context) error {
	r := w.newRun()
	r.ctx = &pluginContext{Context: ctx, run: r, logger: w.Logger}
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
	if items = w.settled(items); len(items) == 0 && w.resumed {
		return nil
	}
	accepts := r.replaces
	r.replaces = func(record *chunkmanager.Item) bool {
		return accepts(record) || w.seen[record.URI] != nil && w.seen[record.URI].ours
	}
	err = r.execute(ctx, func() error {
		kept, err := r.notify(r.ctx, ingestor.Event{Stage: ingestor.AfterDiscovery, Items: items})
		if err != nil {
			return err
		}
		return r.ingest(kept)
	})
	w.remember(r, items, err)
	w.Recorder.Export()
	if r.result.Items > 0 {
		w.report(&r.result)
	}
	return err
}

// settled returns the items that are due and have stopped changing: those that look
// as they did a round ago and, in the first round, those that are older than one.
func (w *watcher) settled(items []ingestor.Item) (due []ingestor.Item) {
	listed := make(map[string]*sighting, len(items))
	for _, item := range items {
		seen := w.seen[item.URI]
		same := seen != nil && seen.size == item.Size && seen.modTime.Equal(item.ModTime) && seen.etag == item.ETag
		if !same {
			seen = &sighting{size: item.Size, modTime: item.ModTime, etag: item.ETag, ours: seen != nil && seen.ours}
		}
		listed[item.URI] = seen
		old := !w.resumed && w.began.Sub(item.ModTime) > w.interval
		if (same || old) && !seen.done && time.Now().After(seen.notBefore) {
			due = append(due, item)
		}
	}
	w.seen = listed
	return due
}

func (w *watcher) remember(r *run, items []ingestor.Item, err error) {
	if w.manager == nil {
		return
	}
	for _, item := range items {
		seen := w.seen[item.URI]
		if record := w.manager.State().Items[item.URI]; record != nil && record.Run == r.id {
			seen.ours = true
		}
		if _, bad := r.rejected[item.URI]; bad && err == nil {
			seen.notBefore = time.Now().Add(retryIntervals * w.interval)
		} else {
			seen.done = err == nil
		}
	}
	if err == nil {
		w.resumed, w.Options.Force = true, false
	}
}
