package remote

import (
	"container/list"
	"runtime"
	"sync"
)

// cache is shared by all objects, so that its bound holds for the process and a
// file's header is still there when the file is opened again.
var cache blockCache

type blockKey struct {
	version
	index int64
}

// block has its data or its error once ready is closed.
type block struct {
	blockKey
	ready chan struct{}
	data  []byte
	err   error
	place *list.Element
}

func (b *block) weight() int64 { return max(4<<10, min(BlockSize, b.info.Size-b.index*BlockSize)) }

// blockCache forgets the blocks that were used least recently.
type blockCache struct {
	sync.Mutex
	blocks map[blockKey]*block
	recent list.List
	size   int64
	limit  int64
}

// has and get need the lock.
func (c *blockCache) has(key blockKey) bool { return c.blocks[key] != nil }

func (c *blockCache) get(key blockKey) (found *block, isNew bool) {
	if found = c.blocks[key]; found != nil {
		c.recent.MoveToFront(found.place)
		return found, false
	}
	if c.blocks == nil {
		c.blocks = map[blockKey]*block{}
		// There is room for each worker to read ahead.
		c.limit = int64(min(max(4, runtime.GOMAXPROCS(0)), 16)) * windowBlocks * BlockSize
	}
	found = &block{blockKey: key, ready: make(chan struct{})}
	found.place = c.recent.PushFront(found)
	c.blocks[key] = found
	for c.size += found.weight(); c.size > c.limit; {
		c.remove(c.recent.Back().Value.(*block))
	}
	return found, true
}

func (c *blockCache) remove(old *block) {
	if c.blocks[old.blockKey] == old {
		delete(c.blocks, old.blockKey)
		c.recent.Remove(old.place)
		c.size -= old.weight()
	}
}

func (c *blockCache) drop(failed *block) {
	c.Lock()
	defer c.Unlock()
	c.remove(failed)
}
