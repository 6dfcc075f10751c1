package contract

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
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
