package storage

import (
	"context"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// Requests is the budget of requests in flight: how many one stage of a run, such as its writer or
// its check of the inputs, may wait for at once. Every other limit on requests is a share of it.
// Stages do not draw on one pool, so that a heartbeat never queues behind a batch of chunks.
const Requests = 64

// RequestGroup returns a group that runs at most Requests tasks at once, and a
// context that ends with the first failure. It suits tasks that mostly wait for a store.
func RequestGroup(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Requests)
	return group, ctx
}

// Room bounds the bytes that tasks hold at once. It is safe for concurrent use.
type Room struct {
	size int64
	free *semaphore.Weighted
}

// NewRoom returns room for a number of bytes, or for one task at a time if that is not positive.
func NewRoom(bytes int64) Room {
	size := max(bytes, 1)
	return Room{size, semaphore.NewWeighted(size)}
}

// Take waits until there is room for some bytes, which are held until release is called.
// A task that needs more than there is gets all of it, and so runs alone.
func (r Room) Take(ctx context.Context, bytes int64) (release func(), err error) {
	bytes = min(bytes, r.size)
	if r.free.Acquire(ctx, bytes) != nil {
		return nil, context.Cause(ctx)
	}
	return func() { r.free.Release(bytes) }, nil
}
