package part

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/firecube/firecube/storage/codec"
)

// pageSize is about the bytes of a page's values in memory.
const pageSize = 1 << 20

// encoder writes one column chunk's pages. Its buffers outlive the chunk.
type encoder struct {
	out    []byte
	info   metadata.ChunkMetaInfo
	counts metadata.EncodingStats
	stats  metadata.EncodedStatistics
	rows   int
	// valid has a bit for each row, and is nil if none is null.
	valid       []byte
	splitFloats bool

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

// leafValues are the values of one Parquet column.
type leafValues struct {
	encode func(*encoder, []arrow.Array)
	arrays []arrow.Array
}

// flatLeaves returns the Parquet columns of a field, or nil if it is left to arrow-go. A struct's
// required members are stored just as optional columns are, with the struct's nulls.
func flatLeaves(t arrow.DataType, arrays []arrow.Array) (leaves []leafValues) {
	if encode := encoderFor(t); encode != nil {
		return []leafValues{{encode, arrays}}
	}
	members, isStruct := t.(*arrow.StructType)
	if !isStruct {
		return nil
	}
	for i, member := range members.Fields() {
		leaf := leafValues{encode: encoderFor(member.Type)}
		if leaf.encode == nil || member.Nullable {
			return nil
		}
		for _, values := range arrays {
			whole := values.Data()
			own := whole.Children()[i]
			if own.Offset() != 0 {
				return nil
			}
			buffers := append(slices.Clone(whole.Buffers()[:1]), own.Buffers()[1:]...)
			data := array.NewData(member.Type, whole.Len(), buffers, nil, values.NullN(), whole.Offset())
			leaf.arrays = append(leaf.arrays, array.MakeFromData(data))
		}
		leaves = append(leaves, leaf)
	}
	return leaves
}

func encodeChunk(values leafValues, leaf *metadata.ColumnChunkMetaDataBuilder, settings Settings) (chunk, error) {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.splitFloats = settings.SplitFloats
	e.start(values.arrays)
	values.encode(e, values.arrays)
	leaf.SetStats(e.stats)
	data := e.out
	e.out, e.info.CompressedSize = nil, int64(len(data)-len(magic))
	return chunk{data, []*metadata.ColumnChunkMetaDataBuilder{leaf}}, leaf.Finish(e.info, e.info.DictPageOffset > 0, false, e.counts)
}

// start counts rows and nulls, and joins the arrays' bitmaps.
func (e *encoder) start(arrays []arrow.Array) {
	e.rows, e.valid = 0, nil
	nulls := 0
	for _, values := range arrays {
		e.rows, nulls = e.rows+values.Len(), nulls+values.NullN()
	}
	e.out = append(codec.Buffer(256 + (e.rows-nulls)*6)[:0], magic...) // an offset of 0 would mean that there is no dictionary
	e.info = metadata.ChunkMetaInfo{NumValues: int64(e.rows), IndexPageOffset: -1}
	e.counts, e.stats = metadata.EncodingStats{}, metadata.EncodedStatistics{}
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

// findWords is for a page of levels and plain 8-byte values.
func findWords(dst, page []byte) []byte {
	return codec.AppendZstdWords(dst, page, 4+int(binary.LittleEndian.Uint32(page)))
}

// writePages cuts the rows into pages. appendValues encodes the values from start
// up to end, counted without the nulls.
func (e *encoder) writePages(encoding parquet.Encoding, valueSize int, pack compressor, appendValues func(page []byte, start, end int) []byte) {
	step := max(8, pageSize/max(valueSize, 8)&^7)
	e.info.DataPageOffset = int64(len(e.out))
	e.counts.DataEncodingStats = map[parquet.Encoding]int32{encoding: int32((e.rows + step - 1) / step)}
	for row, start := 0, 0; row < e.rows; row += step {
		rows := min(step, e.rows-row)
		present := rows
		if e.valid != nil {
			present = bitutil.CountSetBits(e.valid, row, rows)
		}
		e.page = appendValues(e.appendLevels(e.page[:0], row, rows, present), start, start+present)
		e.writePage(dataPage, e.page, pack, rows, int(encoding), int(parquet.Encodings.RLE), int(parquet.Encodings.RLE))
		start += present
	}
}

// pageKind is a PageType, and the PageHeader field that describes such a page.
type pageKind struct{ number, field int }

var dataPage, dictionaryPage = pageKind{0, 5}, pageKind{2, 7}

// writePage writes the header itself, in Thrift's compact protocol, because
// arrow-go's page writer takes no dictionary that is compressed already.
func (e *encoder) writePage(kind pageKind, page []byte, pack compressor, details ...int) {
	const nextInt32, structure, stop = 1<<4 | 5, 12, 0
	e.packed = pack(slices.Grow(e.packed[:0], codec.EncodedBound(len(page))), page)
	start := len(e.out)
	appendFields := func(values ...int) {
		for _, value := range values {
			e.out = binary.AppendVarint(append(e.out, nextInt32), int64(value))
		}
	}
	appendFields(kind.number, len(page), len(e.packed))
	e.out = append(e.out, byte(kind.field-3)<<4|structure)
	appendFields(details...)
	e.out = append(e.out, stop, stop)
	e.info.UncompressedSize += int64(len(e.out) - start + len(page))
	e.out = append(e.out, e.packed...)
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
	e.info.DictPageOffset, e.counts.DictEncodingStats = int64(len(e.out)), map[parquet.Encoding]int32{parquet.Encodings.Plain: 1}
	e.writePage(dictionaryPage, entries, findRepeats, count, int(parquet.Encodings.Plain))
	width := indexWidth(count)
	e.writePages(parquet.Encodings.RLEDict, 4, codec.AppendZstdRuns, func(page []byte, start, end int) []byte {
		return appendHybrid(append(page, byte(width)), e.indices[start:end], width)
	})
}
