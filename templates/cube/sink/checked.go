package sink

import "sync"

const (
	// smallChunk is the most decoded bytes of a chunk that a check fetches whole.
	smallChunk = 4 << 20
	// The checked chunks may take this fraction of memory_limit.
	checkedShare = 4
)

// checkedChunks holds the chunks that were verified before a write, until the writer
// adds to them. That spares it a second request for each. It is safe for concurrent use.
type checkedChunks struct {
	mu     sync.Mutex
	chunks map[string][]byte
	size   int64
}

// keep takes a chunk, unless all of them would then have more than limit bytes.
func (c *checkedChunks) keep(key string, data []byte, limit int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size+int64(cap(data)) > limit {
		return
	}
	if c.chunks == nil {
		c.chunks = map[string][]byte{}
	}
	c.chunks[key] = data
	c.size += int64(cap(data))
}

// take gives a chunk away, if it was kept.
func (c *checkedChunks) take(key string) (data []byte, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	data, found = c.chunks[key]
	delete(c.chunks, key)
	c.size -= int64(cap(data))
	return data, found
}
