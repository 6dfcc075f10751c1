package storage

import (
	"context"

	"golang.org/x/sync/errgroup"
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
