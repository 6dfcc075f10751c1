package chunkwriter

import (
	"context"
	"iter"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
)

// Writer runs jobs.
type Writer struct {
	Workers int
	// Memory is the bytes that buffers may take.
	Memory int
	// Workspace is the folder for what does not fit in memory; "" is the system's.
	Workspace string
	// Scattered says that each tile is a file of its own, so that arrays gain nothing
	// by advancing together and each may take the order that holds least memory.
	Scattered bool
}

// Write hands on every changed object of the jobs, and returns the bytes of their chunks.
func (w Writer) Write(ctx context.Context, jobs []Job) (stored int64, err error) {
	pool := newPool(ctx, w.Workers, w.Memory)
	defer pool.close()
	arrays := make([]*array, len(jobs))
	for i, job := range jobs {
		if arrays[i], err = w.bind(job, pool); err != nil {
			return 0, err
		}
	}
	var last *array
	for _, sweep := range sweeps(arrays, w.Memory/2) {
		if len(sweep) > 0 {
			sweep[0].follow(last)
			last = sweep[0]
		}
		if err := dispatch(sweep); err != nil {
			pool.fail(err)
			break
		}
	}
	err = pool.wait()
	for _, a := range arrays {
		stored += a.stored.Load()
	}
	return stored, err
}

// array is a job under way.
type array struct {
	Job
	Writer
	layout
	pool *pool
	// members are the job's own array and then its companions. chain and sharding are the first one's.
	members  []*member
	chain    *zarr.Chain
	sharding *zarr.Sharding
	fill     []byte
	// inStep says that the array keeps pace with others, step by step.
	inStep bool
	stored atomic.Int64
}

func (w Writer) bind(job Job, pool *pool) (*array, error) {
	a := &array{Job: job, Writer: w, pool: pool}
	for _, own := range append([]Job{job}, job.Companions...) {
		m, err := newMember(own)
		if err != nil {
			return nil, err
		}
		a.members, a.fill = append(a.members, m), append(a.fill, m.fill...)
	}
	a.chain, a.sharding, a.width = a.members[0].chain, a.members[0].sharding, len(a.fill)
	a.planar = len(job.Companions) > 0 || job.Array.Type != ingestor.String && a.chain.TakesPlanes()
	return a, nil
}

// sweeps groups the arrays that can advance together, so that a source is open
// once for all of them. An array whose unfinished objects are large goes alone.
func sweeps(arrays []*array, memory int) [][]*array {
	var all [][]*array
	var together []*array
	used := 0
	for _, a := range arrays {
		held := a.rowBytes()
		if held > memory || held > 0 && a.Scattered {
			all = append(all, []*array{a})
			continue
		}
		if used+held > memory {
			all, together, used = append(all, together), nil, 0
		}
		a.inStep = true
		together, used = append(together, a), used+held
	}
	return append(all, together)
}

// follow lets go of the pooled buffers of an earlier array that held much memory in
// chunks of another size. Lying idle beside this array's, they would add 40% to the peak memory.
func (a *array) follow(earlier *array) {
	if earlier == nil || earlier.rowBytes() < a.Memory/4 || a.rowBytes() < a.Memory/4 || earlier.chain.Size() == a.chain.Size() {
		return
	}
	_ = a.pool.wait() // the next task reports it
	runtime.GC()
	runtime.GC() // a sync.Pool survives one collection
}

// rowBytes is the memory that stays held from one step to the next.
func (a *array) rowBytes() int {
	shape := a.Array.ObjectShape()
	if a.Along < 0 || shape[a.Along] == 1 {
		return 0
	}
	return gridOf(a.steps(0, 1), shape).Len() * a.bytes(shape)
}

// steps is the box of a range of steps.
func (a *array) steps(from, to int) ingestor.Region {
	box := ingestor.Whole(a.Array.Shape)
	if a.Along >= 0 {
		box.Start[a.Along], box.Shape[a.Along] = from, to-from
	}
	return box
}

// dispatch starts the reads of several arrays, the earliest step first.
func dispatch(arrays []*array) error {
	type cursor struct {
		*array
		next func() (*read, error, bool)
		head *read
	}
	var cursors []*cursor
	for _, a := range arrays {
		next, stop := iter.Pull2(a.reads)
		defer stop()
		cursors = append(cursors, &cursor{array: a, next: next, head: &read{step: -1}})
	}
	for step := -1; len(cursors) > 0; {
		earliest := math.MaxInt
		for _, c := range cursors {
			for c.head != nil && c.head.step <= step {
				err := c.start(c.head)
				if err == nil {
					c.head, err, _ = c.next()
				}
				if err != nil {
					return err
				}
			}
			if c.head != nil {
				earliest = min(earliest, c.head.step)
			}
		}
		cursors, step = slices.DeleteFunc(cursors, func(c *cursor) bool { return c.head == nil }), earliest
	}
	return nil
}

func (a *array) start(r *read) error {
	if len(r.chunks) == 0 {
		return nil
	}
	return a.pool.start(2*a.bytes(r.tile.Shape), r.opens, func() error { return a.perform(r) })
}
