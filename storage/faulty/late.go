package faulty

import (
	"bytes"
	"context"
	"strings"
	"sync"

	"github.com/firecube/firecube/storage/internal/intercept"
)

// lateChange is a request that has failed for its sender, but is still on its way to the store.
type lateChange struct {
	// sent is the number of its operation.
	sent int
	// land applies the change, the first time that it is called.
	land func()
}

// Land applies the change that a Late fault has held back. It does nothing if there is none, or if that has landed.
func (s *Store) Land() {
	s.mutex.Lock()
	late := s.late
	s.mutex.Unlock()
	if late != nil {
		late.land()
	}
}

// postpone keeps an operation for later. It will pass by the writer, as neither
// closing nor revoking that can call back a request that has been sent.
func (s *Store) postpone(operation *intercept.Operation, number int) error {
	var content bytes.Buffer
	if operation.Content != nil {
		if err := operation.Content(&content); err != nil {
			return err
		}
	}
	conditional := strings.HasPrefix(operation.Name, "Writer.") && !s.plan.Unconditional
	seen := s.stateOf(operation.Key)
	land := func() {
		if !conditional || s.stateOf(operation.Key) == seen {
			_ = s.apply(operation, content.Bytes()) // nobody waits for the reply
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.late = &lateChange{sent: number, land: sync.OnceFunc(land)}
	return nil
}

type keyState struct {
	exists  bool
	content string
}

func (s *Store) stateOf(key string) keyState {
	data, err := s.inner.Get(context.Background(), key)
	return keyState{err == nil, string(data)}
}

func (s *Store) apply(operation *intercept.Operation, content []byte) error {
	ctx := context.Background()
	switch operation.Name {
	case "Create":
		return s.inner.Create(ctx, operation.Key, content)
	case "Replace":
		return s.inner.Replace(ctx, operation.Key, operation.Old, content)
	case "Delete", "Writer.Delete":
		return s.inner.Delete(ctx, operation.Key)
	case "Writer.Move":
		// The request is the copy. Its sender never went on to delete the source.
		source, err := s.inner.Get(ctx, operation.From)
		if err != nil {
			return err
		}
		return s.inner.Put(ctx, operation.Key, source)
	}
	return s.inner.Put(ctx, operation.Key, content)
}
