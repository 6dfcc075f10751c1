package hdf4

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/firecube/firecube/products/formats/rawdata"
)

// readChunking reads the header of a chunked element. It reports whether the chunks are compressed.
func (v *values) readChunking(header *rawdata.Cursor) (isCompressed bool, err error) {
	header.Bytes(5) // the header's length and version
	isCompressed = header.Uint(4)&0xff == specialCompressed
	header.Bytes(14) // sizes that follow from the rest, and the tag of the chunks' table
	tableRef := header.Uint(2)
	header.Bytes(4) // a tag and a reference number that are not in use
	if header.Uint(4) != len(v.shape) {
		return false, corrupt("its chunks have other dimensions than it")
	}
	for d := range v.shape {
		header.Bytes(4) // the dimension's flags
		v.shape[d], v.chunks[d] = header.Uint(4), header.Uint(4)
	}
	v.fill = header.Bytes(header.Uint(4))
	coder := coderNone
	if isCompressed {
		header.Bytes(8) // the kind and the length of this part, and the model
		coder = header.Uint(2)
	}
	if header.IsShort || len(v.fill) != v.size() || slices.Contains(v.chunks, 0) {
		return false, corrupt("the header of its chunks is impossible")
	}
	index := sync.OnceValues(func() (map[string]key, error) { return v.readIndex(tableRef) })
	v.chunkAt = func(position []int) (element, error) {
		keys, err := index()
		if err != nil {
			return element{}, err
		}
		var origin []byte
		for _, at := range position {
			origin = binary.LittleEndian.AppendUint32(origin, uint32(at))
		}
		k, isWritten := keys[string(origin)]
		if !isWritten {
			return element{}, nil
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
	if len(columns) != 3 {
		return nil, corrupt("the table of its chunks has %d fields", len(columns))
	}
	origins, tags, refs := columns[0], columns[1], columns[2]
	width := 4 * len(v.shape)
	if len(origins) != width*t.records || min(len(tags), len(refs)) < 2*t.records {
		return nil, corrupt("the table of its chunks has other fields than it should")
	}
	index := map[string]key{}
	for i := range t.records {
		tag, ref := binary.LittleEndian.Uint16(tags[2*i:]), binary.LittleEndian.Uint16(refs[2*i:])
		if tag != tagNull {
			index[string(origins[i*width:][:width])] = key{int(tag), int(ref)}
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
