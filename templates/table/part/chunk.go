package part

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/firecube/firecube/storage/codec"
)

// pageSize is about the bytes of a page's values in memory.
const pageSize = 1 << 20

// encoder writes one column chunk's pages. Its buffers outlive the chunk.
type encoder struct {
	pages file.PageWriter
	stats metadata.EncodedStatistics
	rows  int
	// valid has a bit for each row, and is nil if none is null.
	valid         []byte
	hasDictionary bool
	err           error

	bitmap, values, page, packed []byte
	indices, slots               []uint32
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// encoderFor returns nil for a type that is left to arrow-go.
func encoderFor(t arrow.DataType) func(*encoder, []arrow.Array) {
	switch t.ID() {
	case arrow.INT32, arrow.DATE32:
		return encodeIntegers[int32]
	case arrow.INT64, arrow.TIMESTAMP:
		return encodeIntegers[int64]
	case arrow.FLOAT32:
		return encodeFloats[float32, int32]
	case arrow.FLOAT64:
		return encodeFloats[float64, int64]
	case arrow.STRING, arrow.BINARY:
		return encodeText
	}
	return nil
}

type sink struct{ *bytes.Buffer }

func (s sink) Tell() int64 { return int64(s.Len()) }

func encodeChunk(encode func(*encoder, []arrow.Array), arrays []arrow.Array, leaf *metadata.ColumnChunkMetaDataBuilder) (chunk, error) {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.start(arrays)
	out := sink{bytes.NewBuffer(codec.Buffer(e.rows*8 + 1024)[:0])}
	out.WriteString(magic) // an offset of 0 would mean that there is no dictionary
	// The page writer compresses dictionaries only; data pages arrive compressed.
	e.pages, e.err = file.NewPageWriter(out, compress.Codecs.Zstd, 1, leaf, 0, 0, memory.DefaultAllocator, false, nil, nil)
	if e.err == nil {
		encode(e, arrays)
	}
	if e.err == nil {
		leaf.SetStats(e.stats)
		e.err = e.pages.Close(e.hasDictionary, false)
	}
	e.pages = nil
	return chunk{out.Bytes(), []*metadata.ColumnChunkMetaDataBuilder{leaf}}, e.err
}

// start counts rows and nulls, and joins the arrays' bitmaps.
func (e *encoder) start(arrays []arrow.Array) {
	e.rows, e.valid, e.hasDictionary = 0, nil, false
	nulls := 0
	for _, values := range arrays {
		e.rows, nulls = e.rows+values.Len(), nulls+values.NullN()
	}
	e.stats = metadata.EncodedStatistics{}
	if e.stats.SetNullCount(int64(nulls)); nulls == 0 {
		return
	}
	e.bitmap = resize(e.bitmap, (e.rows+7)/8)
	e.valid = e.bitmap
	clear(e.valid)
	row := 0
	for _, values := range arrays {
		if values.NullN() == 0 {
			bitutil.SetBitsTo(e.valid, int64(row), int64(values.Len()), true)
		} else {
			bitutil.CopyBitmap(values.NullBitmapBytes(), values.Data().Offset(), values.Len(), e.valid, row)
		}
		row += values.Len()
	}
}

func resize[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }

// compressor appends a page as zstd.
type compressor func(dst, page []byte) []byte

func findRepeats(dst, page []byte) []byte { return codec.AppendZstd(dst, page, 1, false) }

func findShortRepeats(dst, page []byte) []byte { return codec.AppendZstd(dst, page, 3, false) }

// writePages cuts the rows into pages. appendValues encodes the values from start
// up to end, counted without the nulls.
func (e *encoder) writePages(encoding parquet.Encoding, valueSize int, pack compressor, appendValues func(page []byte, start, end int) []byte) {
	step := max(8, pageSize/max(valueSize, 8)&^7)
	for row, start := 0, 0; row < e.rows && e.err == nil; row += step {
		rows := min(step, e.rows-row)
		present := rows
		if e.valid != nil {
			present = bitutil.CountSetBits(e.valid, row, rows)
		}
		e.page = appendValues(e.appendLevels(e.page[:0], row, rows, present), start, start+present)
		e.packed = pack(e.packed[:0], e.page)
		_, e.err = e.pages.WriteDataPage(file.NewDataPageV1(memory.NewBufferBytes(e.packed), int32(rows),
			encoding, parquet.Encodings.RLE, parquet.Encodings.RLE, int32(len(e.page))))
		start += present
	}
}

// appendLevels writes definition levels of one bit, for which a bit-packed run is Arrow's bitmap as it stands.
func (e *encoder) appendLevels(page []byte, row, rows, present int) []byte {
	page = append(page, 0, 0, 0, 0)
	if present == rows || present == 0 {
		page = append(binary.AppendUvarint(page, uint64(rows)<<1), byte(min(present, 1)))
	} else {
		groups := (rows + 7) / 8
		page = append(binary.AppendUvarint(page, uint64(groups)<<1|1), e.valid[row/8:][:groups]...)
	}
	binary.LittleEndian.PutUint32(page, uint32(len(page)-4))
	return page
}

// writeDictionary writes the plain entries, then e.indices.
func (e *encoder) writeDictionary(entries []byte, count int) {
	e.hasDictionary = true
	_, e.err = e.pages.WriteDictionaryPage(file.NewDictionaryPage(memory.NewBufferBytes(entries), int32(count), parquet.Encodings.Plain))
	width := indexWidth(count)
	e.writePages(parquet.Encodings.RLEDict, 4, codec.AppendZstdRuns, func(page []byte, start, end int) []byte {
		return appendHybrid(append(page, byte(width)), e.indices[start:end], width)
	})
}
