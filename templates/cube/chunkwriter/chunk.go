package chunkwriter

import (
	"bytes"
	"io"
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
	held        int

	mu      sync.Mutex
	awaited int
	encoded [][]byte
}

// chunk is the buffer that reads are copied into.
type chunk struct {
	object *object
	// number is its place in a shard.
	number  int
	box     ingestor.Region
	covered int
	awaited atomic.Int32
	once    sync.Once
	buffer  []byte
}

// add gives an object a chunk. An unchanged object is nil, and has none.
func (o *object) add(box ingestor.Region, number int) *chunk {
	if o == nil {
		return nil
	}
	o.Covered = true
	o.awaited++
	return &chunk{object: o, number: number, box: box}
}

func (c *chunk) expect(r *read) {
	r.chunks = append(r.chunks, c)
	c.awaited.Add(1)
	c.covered += c.box.Intersect(r.box).Len()
	if c.object.last = r; c.object.first == nil {
		c.object.first = r
	}
}

// perform reads one tile, copies it into its chunks, and stores those that it completes.
func (a *array) perform(r *read) error {
	if c := r.chunks[0]; r.tile.Equal(c.box) && r.box.Equal(a.inBounds(c.box)) {
		return a.transfer(r, c)
	}
	values, box, err := a.load(r)
	defer codec.Recycle(values)
	if err != nil {
		return err
	}
	a.pool.share(len(r.chunks), func(i int) error {
		c := r.chunks[i]
		if box.Equal(c.box) {
			return a.encode(c, values)
		}
		c.once.Do(func() {
			if c.buffer = codec.Buffer(a.bytes(c.box.Shape)); c.covered < c.box.Len() {
				a.blank(c.buffer)
			}
		})
		a.copy(c.buffer, c.box, values, box)
		if c.awaited.Add(-1) > 0 {
			return nil
		}
		buffer := c.buffer
		c.buffer = nil
		defer codec.Recycle(buffer)
		return a.encode(c, buffer)
	})
	return nil
}

// inBounds is the part of a chunk that no later step can fill and that is not past the array's edge.
func (a *array) inBounds(chunk ingestor.Region) ingestor.Region {
	if a.Along < 0 {
		return chunk.Intersect(a.steps(0, 1))
	}
	return chunk.Intersect(a.steps(chunk.Start[a.Along], chunk.Start[a.Along]+chunk.Shape[a.Along]))
}

// transfer stores a tile that is a chunk as it stands.
func (a *array) transfer(r *read, c *chunk) error {
	if tiles, ok := r.source.(TileSource); ok {
		scratch := codec.Buffer(a.chain.Bound())
		encoded, err := tiles.ReadEncoded(r.tile, a.chain, scratch[:0])
		if err == nil && encoded != nil {
			err = a.store(c, encoded)
		}
		if codec.Recycle(scratch); err != nil || encoded != nil {
			return err
		}
	}
	values, err := a.loadTile(r)
	defer codec.Recycle(values)
	if err != nil {
		return err
	}
	return a.encode(c, values)
}

// loadTile reads a whole tile, with the fill value past the array's edge.
func (a *array) loadTile(r *read) ([]byte, error) {
	values, whole, err := a.loadEither(r)
	if err != nil || r.box.Equal(r.tile) {
		return values, err
	}
	if whole {
		for _, edge := range Subtract(r.tile, r.box) {
			fill := codec.Buffer(a.bytes(edge.Shape))
			a.blank(fill)
			a.copy(values, r.tile, fill, edge)
			codec.Recycle(fill)
		}
		return values, nil
	}
	defer codec.Recycle(values)
	padded := codec.Buffer(a.bytes(r.tile.Shape))
	a.blank(padded)
	a.copy(padded, r.tile, values, r.box)
	return padded, nil
}

// load reads the needed part of a tile.
func (a *array) load(r *read) ([]byte, ingestor.Region, error) {
	values, whole, err := a.loadEither(r)
	if err != nil || !whole || r.box.Equal(r.tile) {
		return values, r.box, err
	}
	defer codec.Recycle(values)
	part := codec.Buffer(a.bytes(r.box.Shape))
	a.copy(part, r.box, values, r.tile)
	return part, r.box, nil
}

// loadEither reads the whole tile if the source has its planes, and else the needed part.
// A few steps of a long tile are read as a part, since the source may have kept it for the steps before.
func (a *array) loadEither(r *read) (values []byte, whole bool, err error) {
	few := a.Along >= 0 && 8*r.box.Shape[a.Along] <= r.tile.Shape[a.Along]
	if tiles, ok := r.source.(TileSource); ok && a.planar && !few {
		values = codec.Buffer(a.bytes(r.tile.Shape))
		if whole, err = tiles.ReadPlanes(r.tile, values); whole || err != nil {
			return values, whole, err
		}
		codec.Recycle(values)
	}
	values = codec.Buffer(a.bytes(r.box.Shape))
	if err = r.source.Read(r.box, values); err != nil || !a.planar || a.width == 1 {
		return values, false, err
	}
	defer codec.Recycle(values)
	planes := codec.Buffer(len(values))
	codec.Shuffle(planes, values, a.width)
	return planes, false, nil
}

func (a *array) copy(dst []byte, dstBox ingestor.Region, src []byte, srcBox ingestor.Region) {
	if !a.planar {
		ingestor.CopyRegion(dst, dstBox, src, srcBox, a.width)
		return
	}
	dstPlane, srcPlane := len(dst)/a.width, len(src)/a.width
	for i := range a.width {
		ingestor.CopyRegion(dst[i*dstPlane:], dstBox, src[i*srcPlane:], srcBox, 1)
	}
}

func (a *array) blank(buffer []byte) {
	if !a.planar {
		codec.Fill(buffer, a.fill)
		return
	}
	plane := len(buffer) / a.width
	for i := range a.width {
		codec.Fill(buffer[i*plane:(i+1)*plane], a.fill[i:i+1])
	}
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
		return a.store(c, nil)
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
		return a.Out.Stream(a.pool.ctx, a.Key(o.Object), func(w io.Writer) error { return a.sharding.Write(w, chunks) })
	case encoded != nil:
		return a.Out.Put(a.pool.ctx, a.Key(o.Object), encoded)
	}
	return a.Omit(o.Object)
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
