package zarr

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/storage/zarr"
)

// hugeChunks reads parts of an array whose chunks are too large for memory.
type hugeChunks struct {
	ctx      context.Context
	store    store
	scratch  *rawdata.Scratch
	name     string
	array    *zarr.Array
	sharding *zarr.Sharding
	// size is a decoded chunk's.
	size int
	// steps undo the codecs, the last one first.
	steps []func(*rawdata.Chunk) error
	// swap is the size of a big-endian word, or 0.
	swap int
}

// stream makes a variable with huge chunks read them in parts, or refuses it where they pass the limit.
func (h hugeChunks) stream(v *ingestor.Variable) {
	size := ingestor.Whole(h.array.Chunks).Len() * cmp.Or(h.array.Type.Size(), rawdata.StringSize)
	if h.array.NumPy != "" { // strings of a fixed length may be longer
		chain, _ := h.array.Chain() // or the variable would be unsupported
		size = max(size, chain.Size())
	}
	h.size = size
	if !h.scratch.Suits(size) {
		return
	}
	if h.array.NumPy == "" && h.bindCodecs() {
		h.sharding, v.Unsupported = h.array.Sharding()
		v.Data, v.Streamed = &h, true
	} else if size > rawdata.MaxWholeChunk {
		v.Unsupported = fmt.Errorf("its chunks of %d MiB pass the limit of %d MiB for their type and codecs",
			size>>20, rawdata.MaxWholeChunk>>20)
	}
}

// bindCodecs reports whether each codec can do without the whole chunk.
func (h *hugeChunks) bindCodecs() bool {
	for _, c := range slices.Backward(h.array.Codecs) {
		name := strings.TrimPrefix(c.Name, "numcodecs.")
		switch stream := rawdata.StreamOf(name); {
		case stream != nil:
			bound := codec.EncodedBound(h.size)
			h.steps = append(h.steps, func(c *rawdata.Chunk) error { return c.Decompress(stream, bound) })
		case name == "shuffle":
			width, err := strconv.Atoi(fmt.Sprint(c.Configuration["elementsize"]))
			if err != nil {
				return false
			}
			h.steps = append(h.steps, func(c *rawdata.Chunk) error { return c.Unshuffle(width) })
		case name == "crc32c" && c.Configuration["location"] != "start":
			h.steps = append(h.steps, verifyCRC32C)
		case name != "bytes":
			return false
		case c.Configuration["endian"] == "big":
			h.swap = h.array.Type.Size()
			if h.array.Type == ingestor.Complex64 || h.array.Type == ingestor.Complex128 {
				h.swap /= 2
			}
		}
	}
	return h.array.Type != ingestor.String
}

func verifyCRC32C(c *rawdata.Chunk) error {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	stored, err := c.CutChecksum(sum)
	if err == nil && binary.LittleEndian.Uint32(stored) != sum.Sum32() {
		return zarr.ErrChecksum
	}
	return err
}

var errAbsent = errors.New("the chunk was never written")

func (h *hugeChunks) Read(region ingestor.Region, dst []byte) error {
	width := h.array.Type.Size()
	for position, box := range region.Chunks(h.array.Chunks) {
		part := rawdata.Part{Region: box.Intersect(region), Chunk: box, Bounds: h.array.Shape, Width: width}
		values, key := codec.Buffer(part.Region.Len()*width), h.array.Key(h.name, position)
		decode := func(c *rawdata.Chunk) error { return h.decode(c, position) }
		switch err := h.scratch.ReadPart(key, part, values, decode); {
		case errors.Is(err, errAbsent):
			h.array.FillChunk(values)
		case err != nil:
			return fmt.Errorf("chunk %s: %w", key, err)
		default:
			codec.SwapBytes(values, h.swap)
		}
		ingestor.CopyRegion(dst, region, values, part.Region, width)
		codec.Recycle(values)
	}
	return nil
}

func (h *hugeChunks) decode(c *rawdata.Chunk, position []int) error {
	number := 0
	if h.sharding != nil {
		position, number = h.sharding.Locate(position)
	}
	object, err := h.store.Open(h.ctx, h.array.Key(h.name, position))
	if errors.Is(err, storage.ErrNotFound) {
		return errAbsent
	} else if err != nil {
		return err
	}
	c.CloseWith(object)
	extent := zarr.Extent{Length: object.Size()}
	if h.sharding != nil {
		extents, err := h.sharding.ReadIndex(object, object.Size())
		if err != nil {
			return err
		}
		extent = extents[number]
		if extent.Length == 0 {
			return errAbsent
		}
	}
	c.SectionReader = io.NewSectionReader(object, extent.Offset, extent.Length)
	for _, step := range h.steps {
		if err := step(c); err != nil {
			return err
		}
	}
	if c.Size() != int64(h.size) {
		return fmt.Errorf("%w: it holds %d bytes, not %d", zarr.ErrDamaged, c.Size(), h.size)
	}
	return nil
}
