package chunkwriter

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
)

// pool runs tasks on a bounded number of workers, within a bound on memory.
// The first failure stops it.
type pool struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	workers chan struct{}
	waiting chan func()

	mu      sync.Mutex
	freed   sync.Cond
	spare   int
	running int
}

func newPool(ctx context.Context, workers, memory int) *pool {
	p := &pool{workers: make(chan struct{}, max(workers, 1)), waiting: make(chan func()), spare: memory}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	p.freed.L = &p.mu
	return p
}

// start runs a task once there is room for its scratch memory and for the memory
// that it leaves held until release. A task that can never fit runs alone.
func (p *pool) start(scratch, held int, task func() error) error {
	p.mu.Lock()
	for p.spare < scratch+held && p.running > 0 {
		p.freed.Wait()
	}
	p.spare -= scratch + held
	p.running++
	p.mu.Unlock()

	p.workers <- struct{}{}
	p.hand(func() {
		p.run(task)
		<-p.workers
		p.mu.Lock()
		p.running--
		p.mu.Unlock()
		p.release(scratch)
	})
	return context.Cause(p.ctx)
}

// hand gives work to a goroutine that is waiting for some, whose stack has grown already.
func (p *pool) hand(work func()) {
	select {
	case p.waiting <- work:
	default:
		go func() {
			work()
			for work := range p.waiting {
				work()
			}
		}()
	}
}

// close follows the last wait.
func (p *pool) close() {
	p.fail(nil)
	close(p.waiting)
}

func (p *pool) release(memory int) {
	p.mu.Lock()
	p.spare += memory
	p.mu.Unlock()
	p.freed.Broadcast()
}

// share runs the parts of a task, with the help of any idle workers.
func (p *pool) share(parts int, part func(i int) error) {
	var helpers sync.WaitGroup
	var taken atomic.Int64
	next := func() bool {
		i := int(taken.Add(1)) - 1
		if i < parts {
			p.run(func() error { return part(i) })
		}
		return i < parts-1
	}
	for more := true; more; more = next() {
		for int(taken.Load()) < parts-1 && p.borrowWorker() {
			helpers.Go(func() {
				for next() {
				}
				<-p.workers
			})
		}
	}
	helpers.Wait()
}

func (p *pool) borrowWorker() bool {
	select {
	case p.workers <- struct{}{}:
		return true
	default:
		return false
	}
}

func (p *pool) run(task func() error) {
	defer func() {
		if cause := recover(); cause != nil {
			p.fail(fmt.Errorf("internal error while writing a chunk: %v", cause))
		}
	}()
	if p.ctx.Err() != nil {
		return
	}
	if err := task(); err != nil {
		p.fail(err)
	}
}

// wait returns once every started task has ended.
func (p *pool) wait() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.running > 0 {
		p.freed.Wait()
	}
	return context.Cause(p.ctx)
}
