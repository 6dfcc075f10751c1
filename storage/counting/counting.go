// Package counting measures what is asked of a store, for metrics and tests.
package counting

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/internal/intercept"
)

// Counts are totals over the calls on a store, its writers and its objects.
type Counts struct {
	Requests int64
	// Errors leaves out the ordinary answers ErrNotFound, ErrExists and io.EOF.
	Errors       int64
	BytesRead    int64
	BytesWritten int64
	// Latency is the time that callers spent in those calls.
	Latency time.Duration
}

// Store counts the calls that it passes on.
type Store struct {
	storage.Store
	// Observe, if set before the store is used, is told each call's method, such
	// as "Get" or "Writer.Put", and its key. It is called by one goroutine at a time.
	Observe func(method, key string)

	mutex  sync.Mutex
	counts Counts
}

// Wrap returns a store that counts from zero.
func Wrap(inner storage.Store) *Store {
	s := &Store{}
	s.Store = intercept.Store{Inner: inner, Around: s.count}
	return s
}

// Counts returns the totals so far.
func (s *Store) Counts() Counts {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.counts
}

func (s *Store) count(operation *intercept.Operation, call func() error) error {
	start := time.Now()
	err := call()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.counts.Requests++
	s.counts.Latency += time.Since(start)
	s.counts.BytesRead += operation.Read
	if err == nil {
		s.counts.BytesWritten += operation.Written
	} else if err != io.EOF && !errors.Is(err, storage.ErrNotFound) && !errors.Is(err, storage.ErrExists) {
		s.counts.Errors++
	}
	if s.Observe != nil {
		s.Observe(operation.Name, operation.Key)
	}
	return err
}
