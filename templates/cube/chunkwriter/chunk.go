package chunkwriter

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

// object is a chunk or a shard that is being put together.
type object struct {
	Object
	// first and last are the reads that begin and finish it, while it is planned.
	first, last *read
	// held is the memory of its chunks, if it takes more than one read.
	held int

	mu      sync.Mutex
	awaited int
	// encoded has the chunks of a shard, for each member.
	encoded [][][]byte
}

// chunk gathers the parts of reads that fall into it.
type chunk struct {
	object *object
	// number is its place in a shard.
	number int
	box    ingestor.Region
	// gathered spans the covered values only, so that a chunk at an edge holds no more memory than it must.
	gathered block
	covered  int
	reads    int32
	arrived  atomic.Int32
	once     sync.Once
}

// add gives an object a chunk. An unchanged object is nil, and has none.
func (o *object) add(box ingestor.Region, number int) *chunk {
	if o == nil {
		return nil
	}
	o.Covered = true
	o.awaited++
	c := &chunk{object: o, number: number, box: box}
	c.gathered.box = ingestor.Whole(box.Shape)
	clear(c.gathered.box.Shape)
	return c
}

func (c *chunk) expect(r *read, a *array) {
	r.chunks = append(r.chunks, c)
	c.reads++
	c.object.held -= a.bytes(c.gathered.box.Shape)
	c.cover(r.box, a.Along)
	c.object.held += a.bytes(c.gathered.box.Shape)
	if c.object.last = r; c.object.first == nil {
		c.object.first = r
	}
}

// cover extends what is gathered to the chunk's part of a box. Half of its steps
// count as all, so that a last row can take the buffers of the row before.
func (c *chunk) cover(box ingestor.Region, along int) {
	hull, count := c.gathered.box, 1
	for d := range box.Shape {
		from, to := max(box.Start[d], c.box.Start[d]), min(box.Start[d]+box.Shape[d], c.box.Start[d]+c.box.Shape[d])
		if count *= to - from; c.covered > 0 {
			from, to = min(from, hull.Start[d]), max(to, hull.Start[d]+hull.Shape[d])
		}
		if d == along && 2*(to-from) >= c.box.Shape[d] {
			from, to = c.box.Start[d], c.box.Start[d]+c.box.Shape[d]
		}
		hull.Start[d], hull.Shape[d] = from, to-from
	}
	c.covered += count
}

// perform reads one tile, copies it into its chunks, and stores those that it completes.
func (a *array) perform(r *read) error {
	if c := r.chunks[0]; r.tile.Equal(c.box) && r.box.Equal(a.inBounds(c.box)) {
		return a.transfer(r, c)
	}
	tile, err := a.load(r)
	defer tile.recycle()
	if err == nil {
		a.pool.share(len(r.chunks), func(i int) error { return a.gather(r.chunks[i], tile) })
	}
	return err
}

func (a *array) gather(c *chunk, tile block) error {
	if tile.box.Equal(c.gathered.box) && c.reads == 1 {
		return a.finish(c, tile)
	}
	c.once.Do(func() {
		if box := c.gathered.box; c.covered < box.Len() {
			c.gathered.values = a.blank(box).values
		} else {
			c.gathered.values = a.block(box).values
		}
	})
	if a.copy(c.gathered, tile); c.arrived.Add(1) < c.reads {
		return nil
	}
	whole := c.gathered
	c.gathered.values = nil
	defer whole.recycle()
	return a.finish(c, whole)
}

// finish stores a chunk that has the fill value around a block.
func (a *array) finish(c *chunk, b block) error {
	if b.box.Equal(c.box) {
		return a.encode(c, b.values)
	}
	padded := a.blank(c.box)
	defer padded.recycle()
	a.copy(padded, b)
	return a.encode(c, padded.values)
}

// transfer stores a tile that is a chunk as it stands.
func (a *array) transfer(r *read, c *chunk) error {
	if tiles, ok := r.source.(TileSource); ok && a.Observe == nil {
		room := codec.Buffer(a.chain.Bound())
		encoded, err := tiles.ReadTile(TileRequest{Tile: r.tile, EncodedFor: a.chain}, room[:0])
		if err == nil && encoded != nil {
			err = a.store(c, [][]byte{encoded})
		}
		if codec.Recycle(room); err != nil || encoded != nil {
			return err
		}
	}
	tile, err := a.load(r)
	defer tile.recycle()
	if err != nil {
		return err
	}
	for _, edge := range Subtract(tile.box, r.box) {
		a.moved(tile, a.blank(edge))
	}
	return a.finish(c, tile)
}

func (a *array) encode(c *chunk, values []byte) (err error) {
	encoded := make([][]byte, len(a.members))
	defer func() {
		for _, buffer := range encoded {
			codec.Recycle(buffer)
		}
	}()
	for i, m := range a.members {
		size := c.box.Len() * len(m.fill)
		if encoded[i], err = m.encode(c, values[:size], a.planar); err != nil {
			return err
		}
		values = values[size:]
	}
	return a.store(c, encoded)
}

// store takes a finished chunk of each member, which is nil if it goes unstored.
func (a *array) store(c *chunk, encoded [][]byte) error {
	for _, chunk := range encoded {
		a.stored.Add(int64(len(chunk)))
	}
	o := c.object
	if a.sharding != nil && !o.collect(c.number, encoded, a.sharding.Count()) {
		return nil
	}
	defer a.pool.release(o.held)
	shards := o.encoded
	o.encoded = nil
	for i, m := range a.members {
		chunks := encoded[i : i+1]
		if a.sharding != nil {
			chunks = shards[i]
		}
		if err := m.store(o.Object, chunks); err != nil {
			return err
		}
	}
	return nil
}

// store hands on an object, given all its chunks.
func (m *member) store(o Object, chunks [][]byte) error {
	if !slices.ContainsFunc(chunks, func(chunk []byte) bool { return chunk != nil }) {
		return m.Store(o, nil)
	}
	if m.sharding == nil {
		return m.Store(o, chunks)
	}
	shard, err := m.sharding.Assemble(chunks)
	if err != nil {
		return err
	}
	return m.Store(o, shard)
}

// collect keeps each member's chunk for its shard, and reports whether it was the last one.
func (o *object) collect(number int, encoded [][]byte, count int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, chunk := range encoded {
		if i == len(o.encoded) {
			o.encoded = append(o.encoded, make([][]byte, count))
		}
		o.encoded[i][number] = bytes.Clone(chunk)
	}
	o.awaited--
	return o.awaited == 0
}
