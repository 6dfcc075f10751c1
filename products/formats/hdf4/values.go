package hdf4

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// maxRatio is more than deflate or run lengths can reach.
const maxRatio = 1 << 11

// values reads a scientific dataset. One that is not chunked counts as a single chunk.
type values struct {
	file *file
	numberType
	shape, chunks []int
	// fill is the stored form of the value that stands for those never written.
	fill       []byte
	isStreamed bool
	// chunkAt returns the chunk at a position in the grid of chunks.
	chunkAt func(position []int) (element, error)
}

// Read fills dst with a region's values, little-endian.
func (v *values) Read(region ingestor.Region, dst []byte) error {
	if len(dst) == 0 {
		return nil
	}
	for position, box := range region.Chunks(v.chunks) {
		if err := v.readChunk(position, box, region, dst); err != nil {
			return fmt.Errorf("chunk %v: %w", position, err)
		}
	}
	v.swap(dst)
	return nil
}

// readChunk copies what the chunk that covers box holds of a region.
func (v *values) readChunk(position []int, box, region ingestor.Region, dst []byte) error {
	chunk, err := v.chunkAt(position)
	if err != nil {
		return err
	}
	size, isCompressed := box.Len()*v.size(), chunk.length > 0 && chunk.coder != coderNone
	if chunk.length > 0 && chunk.length < size || isCompressed && !chunk.canInflateTo(size) {
		return corrupt("it does not hold its %d bytes", size)
	}
	part := box.Intersect(region)
	if isCompressed && !v.isStreamed {
		part = box
	}
	buffer, isDirect := dst, part.Equal(region)
	if !isDirect {
		buffer = codec.Buffer(part.Len() * v.size())
		defer codec.Recycle(buffer)
	}
	switch {
	case chunk.length == 0:
		codec.Fill(buffer, v.fill)
	case !isCompressed:
		array := rawdata.Array{File: chunk.stored, Shape: v.chunks, Width: v.size()}
		err = array.Read(rawdata.Within(box, part), buffer)
	case v.isStreamed:
		type chunkKey struct {
			of       *values
			position string
		}
		located := rawdata.Part{Region: part, Chunk: box, Bounds: v.shape, Width: v.size()}
		err = v.file.Scratch.ReadPart(chunkKey{v, fmt.Sprint(position)}, located, buffer, func(c *rawdata.Chunk) error {
			c.SectionReader = chunk.stored
			return c.Decompress(chunk.stream(), size)
		})
	default:
		err = chunk.readWhole(buffer)
	}
	if err == nil && !isDirect {
		ingestor.CopyRegion(dst, region, buffer, part, v.size())
	}
	return err
}

func (e element) canInflateTo(size int) bool {
	return e.length == size && int64(size/maxRatio) <= e.stored.Size()
}

// readChunking reads the header of a chunked element. It reports whether the chunks are compressed.
func (v *values) readChunking(header *cursor) (isCompressed bool, err error) {
	header.bytes(5) // the header's length and version
	isCompressed = header.uint(4)&0xff == specialCompressed
	header.bytes(14) // sizes that follow from the rest, and the tag of the chunks' table
	tableRef := header.uint(2)
	header.bytes(4)
	if header.uint(4) != len(v.shape) {
		return false, corrupt("its chunks have other dimensions than it")
	}
	for d := range v.shape {
		_, v.shape[d], v.chunks[d] = header.uint(4), header.uint(4), header.uint(4)
	}
	v.fill = header.bytes(header.uint(4))
	coder := coderNone
	if isCompressed {
		header.bytes(8) // the kind and the length of this part, and the model
		coder = header.uint(2)
	}
	if header.isShort || len(v.fill) != v.size() || slices.Contains(v.chunks, 0) {
		return false, corrupt("the header of its chunks is impossible")
	}
	index := sync.OnceValues(func() (map[string]key, error) { return v.readIndex(tableRef) })
	v.chunkAt = func(position []int) (element, error) {
		keys, err := index()
		var origin []byte
		for _, at := range position {
			origin = binary.LittleEndian.AppendUint32(origin, uint32(at))
		}
		k, isWritten := keys[string(origin)]
		if !isWritten {
			return element{}, err
		}
		return v.file.chunk(k)
	}
	return isCompressed, checkCoder(coder)
}

// readIndex returns the elements of the chunks, by the bytes of their positions.
func (v *values) readIndex(ref int) (map[string]key, error) {
	t, err := v.file.table(ref)
	if err != nil {
		return nil, err
	}
	columns, err := v.file.columns(t)
	if err != nil {
		return nil, err
	}
	width := 4 * len(v.shape)
	if len(columns) != 3 || len(columns[0]) != width*t.records || min(len(columns[1]), len(columns[2])) < 2*t.records {
		return nil, corrupt("the table of its chunks has other fields than it should")
	}
	index := map[string]key{}
	for i := range t.records {
		tag, ref := binary.LittleEndian.Uint16(columns[1][2*i:]), binary.LittleEndian.Uint16(columns[2][2*i:])
		if tag != tagNull {
			index[string(columns[0][i*width:][:width])] = key{int(tag), int(ref)}
		}
	}
	return index, nil
}

// chunk finds a chunk's element once, so that reading it again costs no requests and none of the budget.
func (f *file) chunk(k key) (element, error) {
	find, _ := f.chunks.LoadOrStore(k, sync.OnceValues(func() (element, error) {
		e, err := f.element(k)
		if err == nil && e.length == 0 {
			err = corrupt("it is listed, but missing")
		}
		return e, err
	}))
	return find.(func() (element, error))()
}
