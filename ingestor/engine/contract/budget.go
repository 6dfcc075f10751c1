package contract

import "sync/atomic"

// Budget is the CPU and the memory that all stages of a run share. It comes from the options
// pipeline_workers and memory_limit. A nil Budget sets no limit. It is safe for concurrent use.
type Budget struct {
	turns chan struct{}
	// room is the bytes that may still be kept.
	room atomic.Int64
}

// keptShare is the part of the memory limit that may go to keeping what could be worked out again.
const keptShare = 2

// NewBudget returns the budget of a number of workers and a memory limit in bytes.
func NewBudget(workers int, memory int64) *Budget {
	b := &Budget{turns: make(chan struct{}, max(workers, 1))}
	b.room.Store(memory / keptShare)
	return b
}

// Compute waits for a worker's turn, which lasts until done is called. It is for work that
// uses a CPU and waits for no other turn, such as a call into a product.
func (b *Budget) Compute() (done func()) {
	if b == nil {
		return func() {}
	}
	b.turns <- struct{}{}
	return func() { <-b.turns }
}

// Keep reports whether there is room to keep some bytes for later, and takes that room if so.
// It never waits, because whatever is kept can be worked out again.
func (b *Budget) Keep(bytes int64) bool {
	if b == nil || b.room.Add(-bytes) >= 0 {
		return true
	}
	b.room.Add(bytes)
	return false
}

// Free gives back the room of what is no longer kept.
func (b *Budget) Free(bytes int64) {
	if b != nil {
		b.room.Add(bytes)
	}
}
