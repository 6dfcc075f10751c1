package zarr

import "github.com/firecube/firecube/storage/codec"

// Planes are a chunk's values as codec.Shuffle arranges them: all first bytes,
// then all second bytes, and so on. HDF5 and Blosc both compress that form.

// onlyBlosc returns the chain's Blosc if nothing else rearranges the values.
func (c *Chain) onlyBlosc() (codec.Blosc, bool) {
	if len(c.stages) != 1 || c.axes != nil || c.bigEndian {
		return codec.Blosc{}, false
	}
	b, ok := c.stages[0].(blosc)
	return b.Blosc, ok && b.TypeSize == c.element.size
}

// TakesPlanes reports whether planes are cheaper to encode and decode than values.
func (c *Chain) TakesPlanes() bool {
	b, ok := c.onlyBlosc()
	return ok && b.Shuffle == codec.ByteShuffle
}

// EncodePlanes is Encode for planes. It works on every chain.
func (c *Chain) EncodePlanes(dst, planes []byte) ([]byte, error) {
	if err := c.checkSize(planes); err != nil {
		return nil, err
	}
	if b, ok := c.onlyBlosc(); ok {
		encoded, err := b.EncodePlanes(dst, planes)
		return c.sealed(encoded, len(dst), err)
	}
	values := codec.Buffer(len(planes))
	defer codec.Recycle(values)
	codec.Unshuffle(values, planes, c.element.size)
	return c.Encode(dst, values)
}

// decodePlanes is Decode for planes. It works on every chain.
func (c *Chain) decodePlanes(planes, stored []byte) error {
	if err := c.checkSize(planes); err != nil {
		return err
	}
	if _, ok := c.onlyBlosc(); ok {
		frame, err := c.unsealed(stored)
		if err != nil {
			return err
		}
		return codec.DecodeBloscPlanes(planes, frame, c.element.size)
	}
	values := codec.Buffer(len(planes))
	defer codec.Recycle(values)
	if err := c.Decode(values, stored); err != nil {
		return err
	}
	codec.Shuffle(planes, values, c.element.size)
	return nil
}

// WrapDeflated appends a chunk made from a zlib stream of its planes, or of its
// values if not shuffled. The stream is always inflated, which verifies it; a
// chain with Blosc, such as DeflateCodecs, then stores it as it is.
func (c *Chain) WrapDeflated(dst, stream []byte, shuffled bool) ([]byte, error) {
	content := codec.Buffer(c.Size())
	defer codec.Recycle(content)
	if err := codec.Inflate(content, stream); err != nil {
		return nil, err
	}
	b, ok := c.onlyBlosc()
	switch {
	case !ok && shuffled:
		return c.EncodePlanes(dst, content)
	case !ok:
		return c.Encode(dst, content)
	case shuffled:
		b.Shuffle = codec.ByteShuffle
	default:
		b.Shuffle = codec.NoShuffle
	}
	wrapped, err := b.WrapZlib(dst, stream, c.Size())
	return c.sealed(wrapped, len(dst), err)
}
