// Package background runs a writer's changes behind its caller's back, within a bound.
package background

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Tasks is a set of running changes. After one has failed, no other begins.
type Tasks struct {
	capacity int64
	room     *semaphore.Weighted
	flushing sync.Mutex

	mutex sync.Mutex
	err   error
}

// New returns a set whose running tasks weigh at most capacity together.
func New(capacity int64) *Tasks {
	return &Tasks{capacity: capacity, room: semaphore.NewWeighted(capacity)}
}

// Go starts a task as soon as there is room. If it gives an error, the task does not run.
func (t *Tasks) Go(ctx context.Context, weight int64, task func() error) error {
	weight = min(weight, t.capacity)
	if err := t.room.Acquire(ctx, weight); err != nil {
		return err
	}
	if err := t.fail(nil); err != nil {
		t.room.Release(weight)
		return err
	}
	go func() {
		defer t.room.Release(weight)
		_ = t.fail(task())
	}()
	return nil
}

// fail keeps the first error and returns it.
func (t *Tasks) fail(err error) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.err == nil {
		t.err = err
	}
	return t.err
}

// Wait waits for the tasks that have begun, and returns the first failure so far.
func (t *Tasks) Wait(ctx context.Context) error {
	if err := t.room.Acquire(ctx, t.capacity); err != nil {
		return err
	}
	t.room.Release(t.capacity)
	return t.fail(nil)
}

// Flush waits, and then runs finish, whose failure counts as a task's. Flushes take turns.
func (t *Tasks) Flush(ctx context.Context, finish func() error) error {
	t.flushing.Lock()
	defer t.flushing.Unlock()
	if err := t.Wait(ctx); err != nil {
		return err
	}
	return t.fail(finish())
}

// Close waits for the running tasks and refuses any more.
func (t *Tasks) Close() {
	_ = t.fail(errors.New("the writer is closed"))
	_ = t.Wait(context.Background())
}
