package engine

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/engine/source"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage"
)

const (
	// writerPause is how long a file that looks unfinished is given to show that it is. Other files cost no time.
	writerPause = 300 * time.Millisecond
	// writerStall is how long after its last change a file waits for a program that keeps it open.
	writerStall = 10 * time.Minute
)

// mayWait reports whether a later run is to be expected, which takes what this one leaves.
func (r *run) mayWait() bool { return r.Options.Resume && !r.Options.Force }

// withoutSettling leaves the items that are still being written for a later run.
func (r *run) withoutSettling(items []ingestor.Item) ([]ingestor.Item, error) {
	if !r.mayWait() {
		return items, nil
	}
	suspects, err := r.findUnfinished(items)
	if err != nil || len(suspects) == 0 {
		return items, err
	}
	r.pause(writerPause)
	for _, item := range suspects {
		if r.isSettling(item) {
			r.awaitWriter(item)
		}
	}
	return r.withoutRejected(items), nil
}

// findUnfinished returns the new and changed files that are open for writing, or are fresh and end within a line.
func (r *run) findUnfinished(items []ingestor.Item) ([]ingestor.Item, error) {
	var news []*ingestor.Item
	records, now := r.manager.State().Items, time.Now()
	stalled := now.Add(-writerStall)
	for i, item := range items {
		// A member's time says nothing of its archive's.
		if !storage.IsLocal(item.URI) || item.ModTime.Before(stalled) && !strings.Contains(item.URI, "!/") {
			continue
		}
		if record := records[item.URI]; record == nil || !record.Unchanged(item) {
			news = append(news, &items[i])
		}
	}
	unfinished := make([]bool, len(news))
	err := contract.Parallel(r.ctx, r.Options.Workers, len(news), func(_, i int) error {
		fresh := now.Sub(news[i].ModTime).Abs() < writerPause
		unfinished[i] = r.source.BeingWritten(*news[i], stalled) || fresh && r.endingOf(*news[i]) == midLine
		return nil
	})
	var suspects []ingestor.Item
	for i, item := range news {
		if unfinished[i] {
			suspects = append(suspects, *item)
		}
	}
	return suspects, err
}

// isSettling reports whether an item has changed since discovery, or is about to. A logger keeps its
// file open for good, so whole lines of text are taken; the rest follows when the file has grown.
func (r *run) isSettling(item ingestor.Item) bool {
	if errors.Is(r.source.Unchanged(r.ctx, item), source.ErrModified) {
		return true
	}
	return r.source.BeingWritten(item, time.Now().Add(-writerStall)) && r.endingOf(item) != wholeLines
}

// failedForItsWriter reports whether an item that could not be stored is only unfinished.
func (r *run) failedForItsWriter(item ingestor.Item, cause error) bool {
	if !r.mayWait() || !r.isFile(item) {
		return false
	}
	if errors.Is(cause, contract.ErrCut) && time.Since(item.ModTime) < writerStall {
		return true
	}
	if age := time.Since(item.ModTime); storage.IsLocal(item.URI) && age.Abs() < writerPause {
		r.pause(writerPause - age)
	}
	return r.isSettling(item)
}

// pause gives writers time to show themselves, which a watch's interval has done already.
func (r *run) pause(length time.Duration) {
	if r.watching {
		return
	}
	select {
	case <-time.After(length):
	case <-r.ctx.Done():
	}
}

// awaitWriter leaves out an item that is still being written, and counts that as no failure.
func (r *run) awaitWriter(item ingestor.Item) {
	r.rejections.Lock()
	defer r.rejections.Unlock()
	if r.deferred[item.URI] {
		return
	}
	r.deferred[item.URI], r.heldBack = true, true
	r.settling = append(slices.Clip(r.settling), item)
	r.marks.await([]ingestor.Item{item})
	if !r.watching {
		r.ctx.logger.Warn("a file is still being written; the next run with --resume takes it", "item", item.URI)
	}
}

// ending is how a file of rows in text ends.
type ending int

const (
	notText ending = iota
	wholeLines
	// midLine text would parse, but its cut value could change its column's type for good.
	midLine
)

func (r *run) endingOf(item ingestor.Item) ending {
	if len(r.product.Gives) == 0 || r.product.Gives[0] != host.Tables {
		return notText
	}
	switch tail := contract.Tail(r.ctx, item); {
	case len(tail) == 0 || bytes.Contains(tail, []byte{0}):
		return notText
	case bytes.ContainsAny(tail[len(tail)-1:], "\r\n"):
		return wholeLines
	}
	return midLine
}
