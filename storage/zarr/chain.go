package zarr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

// Chain is an array's codecs, bound to its type and chunk shape. Values are a
// whole chunk's, little-endian and in C order. A Chain is safe for concurrent use,
// and changes none of its inputs.
type Chain struct {
	shape   []int
	count   int
	element element
	// The steps, in the order of encoding. axes is nil unless the chunk is transposed.
	axes      []int
	bigEndian bool
	stages    []stage
	// seal is a checksum at the very end, which needs no copy.
	seal *checksum
	// overhead is what a nested shard may add to the size of its values.
	overhead int
}

// Chain checks the array and binds its codecs.
func (a *Array) Chain() (*Chain, error) { return a.chain(0) }

func (a *Array) chain(depth int) (*Chain, error) {
	if err := a.Check(); err != nil {
		return nil, err
	}
	c := &Chain{shape: slices.Clone(a.Chunks), count: ingestor.Whole(a.Chunks).Len(), element: a.element()}
	codecs := a.Codecs
	for ; len(codecs) > 0 && codecs[0].Name == "transpose"; codecs = codecs[1:] {
		if err := c.addTranspose(codecs[0]); err != nil {
			return nil, err
		}
	}
	at := slices.IndexFunc(codecs, func(next Codec) bool { return !isFilter(next) })
	if at < 0 {
		return nil, errors.New("no codec turns its values into bytes")
	}
	for _, next := range slices.Concat(codecs[:at], codecs[at+1:]) {
		s, err := newStage(next, a)
		if err != nil {
			return nil, err
		}
		c.stages = append(c.stages, s)
	}
	if codecs[at].Name == "sharding_indexed" {
		shard, err := newNestedShard(a, c.storedShape(), codecs[at], depth+1)
		if err != nil {
			return nil, err
		}
		c.stages = slices.Insert(c.stages, at, stage(readOnly{"sharding_indexed within other codecs", shard.decode}))
		c.overhead = shard.overhead()
	} else if err := c.setSerializer(codecs[at]); err != nil {
		return nil, err
	}
	if at > 0 && c.bigEndian {
		return nil, fmt.Errorf("the codec %q is not supported with big-endian values", codecs[0].Name)
	}
	c.takeSeal()
	return c, nil
}

func (c *Chain) takeSeal() {
	if last := len(c.stages) - 1; last >= 0 {
		if sum, ok := c.stages[last].(checksum); ok && !sum.atStart {
			c.stages, c.seal = c.stages[:last], &sum
		} else if b, ok := c.stages[last].(blosc); ok { // with no seal, its streams carry their own
			b.Checksum = true
			c.stages[last] = b
		}
	}
}

func (c *Chain) setSerializer(serializer Codec) error {
	endian := serializer.text("endian", "little")
	switch {
	case serializer.Name == "vlen-utf8" && c.element.size == 0:
	case serializer.Name != "bytes" || c.element.size == 0:
		return fmt.Errorf("the codec %q is not supported for its data type", serializer.Name)
	case endian != "little" && endian != "big":
		return fmt.Errorf("the endian of bytes is %q, but must be little or big", endian)
	}
	c.bigEndian = endian == "big" && c.element.word > 1
	return nil
}

// CanEncode returns why the chain can only decode, or nil.
func (c *Chain) CanEncode() error {
	for _, s := range c.stages {
		if only, ok := s.(readOnly); ok {
			_, err := only.encode(nil, nil)
			return err
		}
	}
	return nil
}

// Size is the bytes of a chunk's values, and 0 for text of any length.
func (c *Chain) Size() int { return c.count * c.element.size }

// Bound is room enough for Encode to append a chunk without growing dst.
func (c *Chain) Bound() int { return codec.EncodedBound(c.Size()) + sumSize }

// Encode appends the stored form of a chunk.
func (c *Chain) Encode(dst, values []byte) ([]byte, error) {
	if err := c.checkSize(values); err != nil {
		return nil, err
	}
	if c.axes == nil && !c.bigEndian {
		return c.encodeBytes(dst, values)
	}
	arranged := codec.Buffer(len(values))
	defer codec.Recycle(arranged)
	transpose(arranged, values, c.shape, c.axes, c.element.size)
	if c.bigEndian {
		codec.SwapBytes(arranged, c.element.word)
	}
	return c.encodeBytes(dst, arranged)
}

func (c *Chain) checkSize(values []byte) error {
	if len(values) != c.Size() {
		return fmt.Errorf("a chunk of %v has %d bytes, not %d", c.shape, c.Size(), len(values))
	}
	return nil
}

func (c *Chain) encodeBytes(dst, src []byte) ([]byte, error) {
	from := len(dst)
	if len(c.stages) == 0 {
		return c.sealed(append(dst, src...), from, nil)
	}
	last := len(c.stages) - 1
	for _, s := range c.stages[:last] {
		var err error
		if src, err = s.encode(codec.Buffer(codec.EncodedBound(len(src)))[:0], src); err != nil {
			return nil, err
		}
		defer codec.Recycle(src)
	}
	dst, err := c.stages[last].encode(dst, src)
	return c.sealed(dst, from, err)
}

func (c *Chain) sealed(dst []byte, from int, err error) ([]byte, error) {
	if err != nil || c.seal == nil {
		return dst, err
	}
	return c.seal.seal(dst, from), nil
}

func (c *Chain) unsealed(stored []byte) ([]byte, error) {
	if c.seal == nil {
		return stored, nil
	}
	return c.seal.open(stored)
}

// Decode fills values, which has the length Size, from a stored chunk.
func (c *Chain) Decode(values, stored []byte) error {
	if err := c.checkSize(values); err != nil {
		return err
	}
	arranged := values
	if c.axes != nil {
		arranged = codec.Buffer(len(values))
		defer codec.Recycle(arranged)
	}
	decoded, err := c.decodeBytes(arranged[:0:len(values)], stored, len(values))
	if err == nil {
		err = c.checkSize(decoded)
	}
	if err != nil {
		return err
	}
	if &decoded[0] != &arranged[0] {
		copy(arranged, decoded)
	}
	if c.bigEndian {
		codec.SwapBytes(arranged, c.element.word)
	}
	if c.axes != nil {
		untranspose(values, arranged, c.shape, c.axes, c.element.size)
	}
	return nil
}

// decodeBytes appends what the stages were given, which is at most limit bytes.
func (c *Chain) decodeBytes(dst, stored []byte, limit int) ([]byte, error) {
	stored, err := c.unsealed(stored)
	if err != nil || len(c.stages) == 0 {
		return append(dst, stored...), err
	}
	encodedLimit := codec.EncodedBound(limit) + sumSize*len(c.stages) + c.overhead
	for _, s := range slices.Backward(c.stages[1:]) {
		if stored, err = s.decode(codec.Buffer(c.Bound())[:0], stored, encodedLimit); err != nil {
			return nil, err
		}
		defer codec.Recycle(stored)
	}
	return c.stages[0].decode(dst, stored, limit)
}

// Verify checks a stored chunk: by its checksum, or else by decoding it.
func (c *Chain) Verify(stored []byte) error {
	switch {
	case c.seal != nil:
		_, err := c.seal.open(stored)
		return err
	case c.element.size == 0:
		return c.DecodeText(make([]string, c.count), stored)
	}
	values := codec.Buffer(c.Size())
	defer codec.Recycle(values)
	if c.TakesPlanes() {
		return c.decodePlanes(values, stored)
	}
	return c.Decode(values, stored)
}
