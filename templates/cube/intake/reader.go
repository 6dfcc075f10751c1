package intake

import (
	"container/list"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
)

const (
	// maxIdle is how many items stay open between reads.
	maxIdle = 256
	// variableWeight is about the memory of a parsed variable.
	variableWeight = 2 << 10
)

// Reader opens a product's items. It is safe for concurrent use.
type Reader struct {
	Job *contract.Job
	// Product gives datasets, or else writes, whose Schema is then given.
	Product *host.Abilities
	Schema  *ingestor.Schema
	Options cf.TimeOptions
	// Home is the group that an item's root stands for.
	Home string
	// Cube is set by a run that adds to a cube, and is nil for one that only describes a store.
	Cube *Cube
	// Forgets has no item parked. It is for a run of so many that the few which fit would gain it nothing.
	Forgets bool

	last atomic.Pointer[Header]
	// labels has each growth.Labels by a hash of it.
	labels sync.Map

	mu sync.Mutex
	// axes are those of earlier items, by their first time.
	axes map[cf.Time][]Axis
	open map[*Header]*handle
	// idle lists the handles that nobody uses, the least recently used first.
	idle        list.List
	idleBytes   int64
	parkedBytes int64
}

type handle struct {
	header   *Header
	once     sync.Once
	contents *contents
	err      error
	users    int
	idle     *list.Element
}

func (r *Reader) openItem(item ingestor.Item, timeless bool) (c *contents, err error) {
	c = &contents{files: &parking{Context: r.Job.Context}}
	if r.Schema != nil {
		c.root, c.placed, err = r.directDataset(item)
	} else {
		c.root, err = r.Product.Dataset(c.files.context(), item)
	}
	if err != nil {
		return nil, err
	}
	if c.root == nil {
		return nil, errors.New("the product gave no dataset for it")
	}
	if err := c.list(c.root, r.homeOf(c.root), -1); err != nil {
		return nil, errors.Join(err, c.root.Close())
	}
	if timeless {
		c.maskUnwrittenTimes()
	}
	return c, nil
}

// homeOf is Home, unless the item has its own place for that group.
func (r *Reader) homeOf(root *ingestor.Dataset) string {
	top, _, _ := strings.Cut(r.Home, "/")
	isTop := func(g *ingestor.Dataset) bool { return g.Name == top }
	liesInTop := func(v *ingestor.Variable) bool { return strings.HasPrefix(v.Name, top+"/") }
	if slices.ContainsFunc(root.Groups, isTop) || slices.ContainsFunc(root.Variables, liesInTop) {
		return ""
	}
	return r.Home
}

// Describe reads an item's header, which goes on pointing at the item. With timeless set it looks for no time axis.
func (r *Reader) Describe(item *ingestor.Item, timeless bool) (h *Header, err error) {
	err = contract.Read(*item, func() error {
		c, err := r.openItem(*item, timeless)
		if err != nil {
			return err
		}
		if h, err = r.describe(c, item, timeless); err != nil || !r.keep(h, c) {
			return errors.Join(err, c.root.Close())
		}
		return nil
	})
	return h, err
}

// keep leaves an item open for its first read, or else parked, while there is room.
func (r *Reader) keep(h *Header, c *contents) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	parked := r.crowded()
	if parked {
		weight := c.files.read.Load() + int64(len(c.variables))*variableWeight
		if r.Forgets || !r.Job.Budget.Keep(weight) {
			return false
		}
		if !c.files.park() {
			r.Job.Budget.Free(weight)
			return false
		}
		r.parkedBytes += weight
	}
	kept := r.handle(h)
	kept.once.Do(func() { kept.contents = c })
	if !parked {
		r.rest(kept)
	}
	return true
}

// crowded counts an item by its size, since a product may hold all of it in memory.
func (r *Reader) crowded() bool {
	return r.idle.Len() >= maxIdle || r.idle.Len() > r.Job.Workers && r.idleBytes > r.Job.MemoryLimit/2
}

func (r *Reader) handle(h *Header) *handle {
	if r.open == nil {
		r.open = map[*Header]*handle{}
	}
	if r.open[h] == nil {
		r.open[h] = &handle{header: h}
	}
	return r.open[h]
}

func (r *Reader) rest(h *handle) {
	h.idle = r.idle.PushBack(h)
	r.idleBytes += h.header.Item.Size
}

func (r *Reader) wake(h *handle) {
	if h.idle != nil {
		r.idle.Remove(h.idle)
		r.idleBytes -= h.header.Item.Size
		h.idle = nil
	}
}

// use lends an open item to read, and blames the item for any failure.
func (r *Reader) use(h *Header, read func(*contents) error) error {
	err := r.useOnce(h, read)
	if errors.Is(err, contract.ErrReopen) {
		return r.useOnce(h, read)
	}
	return err
}

func (r *Reader) useOnce(h *Header, read func(*contents) error) (err error) {
	defer r.Job.Budget.Compute()()

	r.mu.Lock()
	used := r.handle(h)
	r.wake(used)
	used.users++
	r.mu.Unlock()
	defer func() { r.release(used, errors.Is(err, contract.ErrReopen)) }()

	used.once.Do(func() {
		used.err = contract.Read(*h.Item, func() (err error) {
			if used.contents, err = r.openItem(*h.Item, h.timeless); err == nil && !used.contents.matches(h) {
				return errors.New("it changed while the run was reading it; run again with --resume")
			}
			return err
		})
	})
	if used.err != nil {
		return used.err
	}
	return contract.Read(*h.Item, func() error { return read(used.contents) })
}

func (r *Reader) release(h *handle, lost bool) {
	r.mu.Lock()
	if lost && r.open[h.header] == h {
		delete(r.open, h.header)
	}
	var evicted []*contents
	if h.users--; h.users == 0 && r.open[h.header] != h {
		evicted = append(evicted, h.contents)
	} else if h.users == 0 {
		for r.crowded() {
			evicted = append(evicted, r.evict())
		}
		r.rest(h)
	}
	r.mu.Unlock()
	closeAll(evicted)
}

func (r *Reader) evict() *contents {
	oldest := r.idle.Front().Value.(*handle)
	r.wake(oldest)
	delete(r.open, oldest.header)
	return oldest.contents
}

// CloseIdle closes the items that have open files. They can be used again.
func (r *Reader) CloseIdle() {
	r.mu.Lock()
	var evicted []*contents
	for r.idle.Len() > 0 {
		evicted = append(evicted, r.evict())
	}
	r.mu.Unlock()
	closeAll(evicted)
}

// CloseAll closes the parked items too, once none is in use.
func (r *Reader) CloseAll() {
	r.CloseIdle()
	r.mu.Lock()
	var evicted []*contents
	for _, parked := range r.open {
		evicted = append(evicted, parked.contents)
	}
	r.Job.Budget.Free(r.parkedBytes)
	r.open, r.parkedBytes = nil, 0
	r.mu.Unlock()
	closeAll(evicted)
}

func closeAll(all []*contents) {
	for _, c := range all {
		if c != nil {
			_ = c.root.Close() // it was only read
		}
	}
}
