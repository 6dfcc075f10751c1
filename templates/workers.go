package templates

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/ingestor"
)

// Parallel runs the tasks 0 to n-1, started in that order, on the job's workers.
// It stops at the first error or cancellation.
func (j *Job) Parallel(n int, task func(worker, i int) error) error {
	return Parallel(j.Context, j.Workers, n, task)
}

// Parallel is Job.Parallel with a number of workers of the caller's choice.
func Parallel(ctx context.Context, workers, n int, task func(worker, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for worker := range min(max(workers, 1), n) {
		group.Go(func() (err error) {
			defer Recover(&err)
			for i := int(next.Add(1) - 1); i < n && err == nil; i = int(next.Add(1) - 1) {
				if err = context.Cause(ctx); err == nil {
					err = task(worker, i)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// PanicError is a panic, caught. The stack is for debug logs, not for the message.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("internal error: %v (FIRECUBE_LOG_LEVEL=DEBUG shows where; please report it)", e.Value)
}

// Recover, when deferred, turns a panic into an error.
func Recover(err *error) {
	if value := recover(); value != nil {
		*err = &PanicError{value, debug.Stack()}
	}
}

// Blame marks an error as an item's fault, which names the item and lets
// on_error=skip go on without it. Failures of the target are never an item's.
func Blame(item ingestor.Item, err error) error {
	if _, blamed := errors.AsType[*ingestor.ItemError](err); err == nil || blamed || errors.Is(err, context.Canceled) {
		return err
	}
	return &ingestor.ItemError{Item: item, Err: err}
}

// Read calls into a product for an item, and blames the item for an error or a panic.
func Read(item ingestor.Item, read func() error) (err error) {
	defer func() { err = Blame(item, err) }()
	defer Recover(&err)
	return read()
}
