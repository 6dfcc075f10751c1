package chunkwriter

import (
	"bytes"
	"errors"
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
	encoded [][]byte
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
			err = a.store(c, encoded)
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

func (a *array) encode(c *chunk, values []byte) error {
	repeats, encode := codec.Repeats, a.chain.Encode
	switch {
	case a.planar:
		repeats, encode = codec.PlanesRepeat, a.chain.EncodePlanes
	case a.Array.Type == ingestor.String:
		encode = func(dst, handles []byte) ([]byte, error) { return a.chain.EncodeText(dst, a.Texts.Unpack(handles)) }
	}
	if a.Sparse && repeats(values, a.fill) {
		return errors.Join(a.observe(c, nil), a.store(c, nil))
	}
	if err := a.observe(c, values); err != nil {
		return err
	}
	encoded, err := encode(codec.Buffer(a.chain.Bound())[:0], values)
	defer codec.Recycle(encoded)
	if err != nil {
		return err
	}
	return a.store(c, encoded)
}

// store takes a finished chunk, which is nil if it goes unstored.
func (a *array) store(c *chunk, encoded []byte) error {
	a.stored.Add(int64(len(encoded)))
	o := c.object
	if a.sharding != nil && !o.collect(c.number, encoded, a.sharding.Count()) {
		return nil
	}
	defer a.pool.release(o.held)
	chunks := o.encoded
	o.encoded = nil
	switch {
	case slices.ContainsFunc(chunks, func(chunk []byte) bool { return chunk != nil }):
		shard, err := a.sharding.Assemble(chunks)
		if err != nil {
			return err
		}
		return a.Store(o.Object, shard)
	case encoded != nil:
		return a.Store(o.Object, [][]byte{encoded})
	}
	return a.Store(o.Object, nil)
}

// collect keeps a chunk for its shard, and reports whether it was the last one.
func (o *object) collect(number int, encoded []byte, count int) bool {
	encoded = bytes.Clone(encoded)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.encoded == nil {
		o.encoded = make([][]byte, count)
	}
	o.encoded[number] = encoded
	o.awaited--
	return o.awaited == 0
}
