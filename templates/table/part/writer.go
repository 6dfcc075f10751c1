// Package part writes and reads one Parquet file of a table. Pages of the usual
// column types are encoded here, for speed; arrow-go encodes all others, writes
// all metadata and reads everything back. It knows nothing of storage or the log.
package part

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/storage/codec"
)

const (
	magic = "PAR1"
	// spellingsKey is the footer's list of where each row group's spellings lie.
	// They follow the row group as one zstd frame, which other readers never visit.
	spellingsKey = "firecube:spellings"
	// columnsAtOnce bounds the encoded pages that wait to be written.
	columnsAtOnce = 512
)

type extent struct {
	Offset int64 `json:"offset"`
	Length int64 `json:"length"`
}

// Writer writes one file.
type Writer struct {
	out  io.Writer
	size int64
	hash *xxh3.Hasher
	err  error

	fields     []arrow.Field
	settings   Settings
	properties *parquet.WriterProperties
	footer     *metadata.FileMetaDataBuilder
	// blank is the footer of a file with this schema and no rows.
	blank     *metadata.FileMetaData
	leaves    map[schema.Node]int
	starts    []int64
	spellings []extent
}

func newArrowWriter(columns *arrow.Schema, out io.Writer, properties *parquet.WriterProperties) (*pqarrow.FileWriter, error) {
	return pqarrow.NewFileWriter(columns, out, properties, pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
}

// CheckTypes refuses a column that Parquet cannot hold.
func CheckTypes(fields []arrow.Field) error {
	for _, field := range fields {
		if encoderFor(field.Type) != nil {
			continue
		}
		if _, err := pqarrow.ToParquet(arrow.NewSchema([]arrow.Field{field}, nil), nil, pqarrow.DefaultWriterProps()); err != nil {
			return fmt.Errorf("column '%s' has the type %s, which cannot be stored in Parquet", field.Name, field.Type)
		}
	}
	return nil
}

// Settings say how a file is written.
type Settings struct {
	// Notes are its key-value metadata.
	Notes map[string]string
	// SplitFloats allows BYTE_STREAM_SPLIT, which not every reader knows.
	SplitFloats bool
}

// NewWriter starts a file.
func NewWriter(out io.Writer, fields []arrow.Field, settings Settings) (*Writer, error) {
	w := &Writer{out: out, hash: xxh3.New(), fields: fields, settings: settings}
	w.properties = parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Zstd), parquet.WithCompressionLevel(1),
		parquet.WithMaxRowGroupLength(1<<62))
	attached := arrow.MetadataFrom(settings.Notes)
	blank, err := newArrowWriter(arrow.NewSchema(fields, &attached), io.Discard, w.properties)
	if err == nil {
		err = blank.Close()
	}
	if err == nil {
		w.blank, err = blank.FileMetadata()
	}
	if err != nil {
		return nil, err
	}
	w.footer = metadata.NewFileMetadataBuilder(w.blank.Schema, w.properties, w.blank.KeyValueMetadata())
	w.leaves = map[schema.Node]int{}
	for leaf := w.blank.Schema.NumColumns() - 1; leaf >= 0; leaf-- { // so that a field is left with its first
		w.leaves[w.blank.Schema.ColumnRoot(leaf)] = leaf
	}
	w.write([]byte(magic))
	return w, w.err
}

func (w *Writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
		_, _ = w.hash.Write(data)
		w.size += int64(len(data))
	}
}

// Size is the bytes written so far.
func (w *Writer) Size() int64 { return w.size }

// Checksum is that of the bytes written so far.
func (w *Writer) Checksum() uint64 { return w.hash.Sum64() }

// chunk is one field of a row group, or one member of it, encoded as if it were a file's first.
type chunk struct {
	data []byte
	// leaves describes each of the field's Parquet columns.
	leaves []*metadata.ColumnChunkMetaDataBuilder
}

// WriteRowGroup writes frames of the file's schema, and encodes columns in parallel.
func (w *Writer) WriteRowGroup(ctx context.Context, workers int, frames []frame.Frame) error {
	rows := 0
	for _, f := range frames {
		rows += f.Len
	}
	group := w.footer.AppendRowGroup()
	group.SetNumRows(rows)
	w.starts = append(w.starts, w.size)
	for first := 0; first < len(w.fields); first += columnsAtOnce {
		chunks := make([][]chunk, min(columnsAtOnce, len(w.fields)-first))
		err := contract.Parallel(ctx, workers, len(chunks), func(_, i int) (err error) {
			chunks[i], err = w.encode(first+i, frame.Arrays(frames, first+i))
			return err
		})
		if err != nil {
			return err
		}
		for _, c := range slices.Concat(chunks...) {
			w.place(group, c)
			codec.Recycle(c.data)
		}
	}
	w.writeSpellings(frames)
	if w.err != nil {
		return w.err
	}
	return group.Finish(0, int16(len(w.starts)-1))
}

func (w *Writer) encode(column int, arrays []arrow.Array) ([]chunk, error) {
	field := w.fields[column]
	leaves := flatLeaves(field.Type, arrays)
	if leaves == nil {
		whole, err := w.encodeWithArrow(field, arrays)
		return []chunk{whole}, err
	}
	first := w.leaves[w.blank.Schema.Root().Field(column)]
	chunks := make([]chunk, len(leaves))
	for i, values := range leaves {
		var err error
		leaf := metadata.NewColumnChunkMetaDataBuilder(w.properties, w.blank.Schema.Column(first+i))
		if chunks[i], err = encodeChunk(values, leaf, w.settings); err != nil {
			return nil, err
		}
	}
	return chunks, nil
}

// place copies a chunk into the file, and moves its offsets along.
func (w *Writer) place(group *metadata.RowGroupMetaDataBuilder, c chunk) {
	for _, leaf := range c.leaves {
		column := leaf.Contents().MetaData
		start := column.DataPageOffset
		if column.DictionaryPageOffset != nil {
			start, column.DictionaryPageOffset = *column.DictionaryPageOffset, new(w.size)
		}
		column.DataPageOffset += w.size - start
		group.NextColumnChunk().Contents().MetaData = column
		w.write(c.data[start : start+column.TotalCompressedSize])
	}
}

func (w *Writer) encodeWithArrow(field arrow.Field, arrays []arrow.Array) (chunk, error) {
	var file bytes.Buffer
	writer, err := newArrowWriter(arrow.NewSchema([]arrow.Field{field}, nil), &file, w.properties)
	if err != nil {
		return chunk{}, err
	}
	values := arrow.NewChunked(field.Type, arrays)
	writer.NewRowGroup()
	if err := writer.WriteColumnChunked(values, 0, int64(values.Len())); err != nil {
		return chunk{}, fmt.Errorf("column '%s': %w", field.Name, err)
	}
	if err := writer.Close(); err != nil {
		return chunk{}, err
	}
	footer, err := writer.FileMetadata()
	if err != nil {
		return chunk{}, err
	}
	c := chunk{data: file.Bytes()}
	for i, leaf := range footer.RowGroups[0].Columns {
		builder := metadata.NewColumnChunkMetaDataBuilder(w.properties, footer.Schema.Column(i))
		builder.Contents().MetaData = leaf.MetaData
		c.leaves = append(c.leaves, builder)
	}
	return c, nil
}

func (w *Writer) writeSpellings(frames []frame.Frame) {
	var encoded []byte
	for i := range w.fields {
		encoded = frame.AppendSpelling(encoded, frame.JoinSpellings(frames, i))
	}
	start := w.size
	if len(encoded) > len(w.fields) {
		w.write(codec.AppendZstd(nil, encoded, 1, false))
	}
	w.spellings = append(w.spellings, extent{start, w.size - start})
}

// Close writes the footer.
func (w *Writer) Close(ctx context.Context) error {
	if slices.ContainsFunc(w.spellings, func(e extent) bool { return e.Length > 0 }) {
		places, _ := json.Marshal(w.spellings) // numbers only
		if err := w.footer.AppendKeyValueMetadata(spellingsKey, string(places)); err != nil {
			return err
		}
	}
	footer, err := w.footer.Finish()
	if err != nil {
		return err
	}
	for i, group := range footer.RowGroups {
		group.FileOffset = &w.starts[i]
	}
	encoded, err := footer.Serialize(ctx)
	if err != nil {
		return err
	}
	w.write(append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), magic...))
	return w.err
}
