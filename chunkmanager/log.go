package chunkmanager

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/firecube/firecube/storage"
)

// errLostRace means that another entry took the number. The caller reads it,
// checks its own premises again and retries.
var errLostRace = errors.New("another writer appended to the log first")

// log is a folder of entries numbered from 1 with no gaps.
type log struct {
	store  storage.Store
	folder string
	// length counts the entries read or written, and lastID names the last.
	length int64
	lastID string
	// bytes is their stored size, since the snapshot if there is one.
	bytes int
	// tail has those same entries as they are stored, while bytes is below maxTailBytes.
	tail []json.RawMessage
}

func (l *log) key(number int64) string { return fmt.Sprintf("%s/%012d.json", l.folder, number) }

func (l *log) get(ctx context.Context, number int64) (entry, []byte, error) {
	data, err := l.store.Get(ctx, l.key(number))
	if err != nil {
		return entry{}, nil, err
	}
	e, err := parseEntry(data)
	if err != nil {
		return e, nil, fmt.Errorf("%s/%s: %w", l.store.URI(), l.key(number), err)
	}
	return e, data, nil
}

// catchUp passes on every entry that was added since the last call.
func (l *log) catchUp(ctx context.Context, apply func(*entry)) error {
	for {
		e, data, err := l.get(ctx, l.length+1)
		if errors.Is(err, storage.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		if e.Previous != "" && e.Previous != l.lastID {
			return l.lost()
		}
		l.advance(&e, data)
		apply(&e)
	}
}

// holds reports whether the entry of that number is there, with that ID.
func (l *log) holds(ctx context.Context, number int64, id string) (bool, error) {
	e, _, err := l.get(ctx, number)
	return err == nil && e.ID == id, storage.UnlessMissing(err)
}

func (l *log) lost() error {
	return fmt.Errorf("%s/%s was removed or replaced; restore the product from a copy, or start again with an empty target", l.store.URI(), l.key(l.length))
}

// append creates the next entry, or gives errLostRace.
func (l *log) append(ctx context.Context, e *entry) error {
	e.Format, e.ID, e.Previous, e.Time = FormatVersion, rand.Text(), l.lastID, time.Now().UTC()
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := l.store.Create(ctx, l.key(l.length+1), data); err != nil {
		stored, _, unreadable := l.get(ctx, l.length+1)
		if unreadable != nil {
			return fmt.Errorf("cannot write to the target %s: %w", l.store.URI(), err)
		}
		if stored.ID != e.ID {
			return errLostRace
		}
	}
	l.advance(e, data)
	return nil
}

func (l *log) advance(e *entry, stored []byte) {
	l.length++
	l.lastID = e.ID
	l.bytes += len(stored)
	if l.bytes < maxTailBytes {
		l.tail = append(l.tail, stored)
	}
}
