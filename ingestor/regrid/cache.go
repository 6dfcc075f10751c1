package regrid

import (
	"container/list"
	"errors"
	"slices"
	"sync"
)

// cache keeps what could be worked out again, within a number of bytes. It is safe for concurrent use,
// and works each value out once however many ask for it at a time.
type cache struct {
	limit int

	mu      sync.Mutex
	entries map[any]*entry
	// idle lists the entries that nobody uses, the least recently used first.
	idle  list.List
	bytes int
}

// kept is a value with its size. Free, if set, is called once nobody can use it any more.
type kept[T any] struct {
	value T
	bytes int
	free  func()
}

type entry struct {
	kept[any]
	key, owner any
	once       sync.Once
	err        error
	users      int
	idle       *list.Element
}

// fewestKept entries stay whatever their size, since each of a source's huge chunks is needed many times in a row.
const fewestKept = 3

// borrow returns the value of a key, which stays valid until done is called. The owner, if any, is for forget.
func borrow[T any](c *cache, key, owner any, work func() (kept[T], error)) (value T, done func(), err error) {
	e := c.use(key, owner)
	e.once.Do(func() {
		e.err = errors.New("reading it has failed before") // which stays if the work panics
		made, err := work()
		c.mu.Lock()
		defer c.mu.Unlock()
		e.kept, e.err = kept[any]{made.value, made.bytes, made.free}, err
		c.bytes += e.bytes
	})
	if e.err != nil {
		c.release(e)
		return value, nil, e.err
	}
	return e.value.(T), func() { c.release(e) }, nil
}

// recall is borrow for a value that needs no freeing.
func recall[T any](c *cache, key, owner any, work func() (value T, bytes int, err error)) (T, error) {
	value, done, err := borrow(c, key, owner, func() (made kept[T], err error) {
		made.value, made.bytes, err = work()
		return made, err
	})
	if err == nil {
		done()
	}
	return value, err
}

func (c *cache) use(key, owner any) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[any]*entry{}
	}
	e := c.entries[key]
	if e == nil {
		e = &entry{key: key, owner: owner}
		c.entries[key] = e
	}
	if e.idle != nil {
		c.idle.Remove(e.idle)
	}
	e.idle = nil
	e.users++
	return e
}

func (c *cache) release(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.users--; e.users > 0 {
		return
	}
	if e.idle = c.idle.PushBack(e); e.err != nil {
		c.evict(e)
	}
	for c.bytes > c.limit && c.idle.Len() > fewestKept {
		c.evict(c.idle.Front().Value.(*entry))
	}
}

// forget drops the values of some owners that nobody uses.
func (c *cache) forget(owners ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		if e.idle != nil && slices.Contains(owners, e.owner) {
			c.evict(e)
		}
	}
}

func (c *cache) evict(e *entry) {
	c.idle.Remove(e.idle)
	delete(c.entries, e.key)
	if c.bytes -= e.bytes; e.free != nil {
		e.free()
	}
}
