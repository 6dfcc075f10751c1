package chunkmanager

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/firecube/firecube/storage"
)

// errLostRace means that another entry took the number. The caller reads it,
// checks its own premises again and retries.
var errLostRace = errors.New("another writer appended to the log first")

// log is a sequence of entries numbered from 1 with no gaps. Each is a file in its folder, or in a pack.
type log struct {
	store  storage.Store
	folder string
	// isMain is set for the main log. Only that has packs.
	isMain bool
	// length counts the entries read or written, and lastID names the last.
	length int64
	lastID string
	// leads says that this writer logged the last entry under a claim that goes on, and has tried no other since.
	// Only that run's takeover can have the next number, and packing never deletes the file of a takeover.
	leads bool
	// bytes is the entries' stored size, since the snapshot if there is one.
	bytes int
	// tail has those same entries as they are stored, while bytes is below maxTailBytes.
	tail []json.RawMessage
}

func (l *log) key(number int64) string { return fmt.Sprintf("%s/%012d.json", l.folder, number) }

// getFile reads an entry from its own file.
func (l *log) getFile(ctx context.Context, number int64) (entry, error) {
	data, err := l.store.Get(ctx, l.key(number))
	if err != nil {
		return entry{}, err
	}
	return l.parse(number, data)
}

func (l *log) parse(number int64, data []byte) (entry, error) {
	e, err := parseEntry(data)
	if err != nil {
		return e, fmt.Errorf("%s/%s: %w", l.store.URI(), l.key(number), err)
	}
	return e, nil
}

// catchUp passes on every entry that was added since the last call.
func (l *log) catchUp(ctx context.Context, apply func(*entry)) error {
	for e, err := range l.unread(ctx) {
		if err != nil {
			return err
		}
		apply(e)
	}
	return nil
}

// unread yields the entries that follow the last known one, and counts each as read.
func (l *log) unread(ctx context.Context) iter.Seq2[*entry, error] {
	return func(yield func(*entry, error) bool) {
		// A block that is not full is the last.
		for b := blockOf(l.length + 1); l.length+1 >= b.first(); b++ {
			for data, err := range l.restOf(ctx, b) {
				var e *entry
				if err == nil {
					e, err = l.take(data)
				}
				if !yield(e, err) || err != nil {
					return
				}
			}
		}
	}
}

// restOf yields the stored entries of a block that follow the last known one.
func (l *log) restOf(ctx context.Context, b block) iter.Seq2[[]byte, error] {
	// The files are the true entries only if there is still no pack once they have been read.
	files, err := l.filesUpTo(ctx, b.last())
	if err == nil && (len(files) > 0 || l.mayBeDeleted()) {
		var pack []byte
		if pack, err = l.getPack(ctx, b); err == nil {
			return l.unpack(pack, l.length+1)
		}
	}
	return func(yield func([]byte, error) bool) {
		if storage.UnlessMissing(err) != nil {
			yield(nil, err)
			return
		}
		for _, data := range files {
			if !yield(data, nil) {
				return
			}
		}
	}
}

// mayBeDeleted reports whether packing can have deleted the file of the next entry.
func (l *log) mayBeDeleted() bool {
	next := l.length + 1
	return !l.leads && next != blockOf(next).first()
}

// filesUpTo reads the files that follow the last known entry, until one is missing.
func (l *log) filesUpTo(ctx context.Context, last int64) (files [][]byte, err error) {
	for number := l.length + 1; number <= last; number++ {
		data, err := l.store.Get(ctx, l.key(number))
		if err != nil {
			return files, storage.UnlessMissing(err)
		}
		files = append(files, data)
	}
	return files, nil
}

// take parses the stored entry that follows the last known one, and counts it as read.
func (l *log) take(data []byte) (*entry, error) {
	e, err := l.parse(l.length+1, data)
	if err != nil {
		return nil, err
	}
	if e.Previous != "" && e.Previous != l.lastID {
		return nil, l.lost()
	}
	l.advance(&e, data)
	return &e, nil
}

// holds reports whether an entry that was once read or written is still there.
func (l *log) holds(ctx context.Context, number int64, id string) (bool, error) {
	e, err := l.getFile(ctx, number)
	if storage.UnlessMissing(err) == nil && e.ID != id {
		e, err = l.getPacked(ctx, number)
	}
	return err == nil && e.ID == id, storage.UnlessMissing(err)
}

func (l *log) lost() error {
	return fmt.Errorf("%s/%s was removed or replaced; "+
		"restore the product from a copy, or start again with an empty target", l.store.URI(), l.key(l.length))
}

// append creates the next entry, or gives errLostRace.
func (l *log) append(ctx context.Context, e *entry) error {
	e.Format, e.ID, e.Previous, e.Time = FormatVersion, rand.Text(), l.lastID, time.Now().UTC()
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	winner, err := l.compete(ctx, e, data)
	l.leads = false
	if err != nil {
		return fmt.Errorf("cannot write to the target %s: %w", l.store.URI(), err)
	}
	if winner != e.ID {
		return errLostRace
	}
	l.advance(e, data)
	l.leads = e.Kind != runEnded && e.Kind != runWithdrawn && e.Kind != runAbandoned
	return nil
}

// compete tries to store an entry under the next number, and returns the ID of the entry that has that number.
func (l *log) compete(ctx context.Context, e *entry, data []byte) (winner string, err error) {
	number := l.length + 1
	if err = l.store.Create(ctx, l.key(number), data); err == nil {
		if !l.mayBeDeleted() {
			return e.ID, nil
		}
		winner = e.ID
	} else if stored, unreadable := l.getFile(ctx, number); unreadable == nil {
		winner, err = stored.ID, nil
	}
	if packed, unreadable := l.getPacked(ctx, number); !errors.Is(unreadable, storage.ErrNotFound) {
		return packed.ID, unreadable
	}
	return winner, err
}

func (l *log) advance(e *entry, stored []byte) {
	l.length++
	l.lastID, l.leads = e.ID, false
	l.bytes += len(stored)
	if l.bytes < maxTailBytes {
		l.tail = append(l.tail, stored)
	}
}
