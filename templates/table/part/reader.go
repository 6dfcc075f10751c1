package part

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/storage/codec"
)

// Checksum reads a file to its end and returns what Writer.Checksum did.
func Checksum(source *io.SectionReader) (uint64, error) {
	hash := xxh3.New()
	buffer := codec.Buffer(int(min(source.Size()+1, 4<<20)))
	defer codec.Recycle(buffer)
	_, err := io.CopyBuffer(hash, source, buffer)
	return hash.Sum64(), err
}

// Reader reads a file that a Writer wrote.
type Reader struct {
	source    *io.SectionReader
	file      *pqarrow.FileReader
	spellings []extent
	// Fields are the file's columns.
	Fields []arrow.Field
}

// NewReader reads a file's footer.
func NewReader(source io.ReaderAt, size int64) (_ *Reader, err error) {
	defer contract.Recover(&err)
	r := &Reader{source: io.NewSectionReader(source, 0, size)}
	opened, err := file.NewParquetReader(r.source)
	if err != nil {
		return nil, err
	}
	if r.file, err = pqarrow.NewFileReader(opened, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator); err != nil {
		return nil, err
	}
	for _, field := range r.file.Manifest.Fields {
		r.Fields = append(r.Fields, *field.Field)
	}
	if places := opened.MetaData().KeyValueMetadata().FindValue(spellingsKey); places != nil {
		err = json.Unmarshal([]byte(*places), &r.spellings)
	}
	return r, err
}

// RowGroups is their number.
func (r *Reader) RowGroups() int { return r.file.ParquetReader().NumRowGroups() }

// Rows is the file's number of rows.
func (r *Reader) Rows() int64 { return r.file.ParquetReader().NumRows() }

// ReadColumns returns some columns of a row group, with no spellings and no owners.
func (r *Reader) ReadColumns(ctx context.Context, workers, group int, columns []int) (frame.Frame, error) {
	f := frame.Frame{Len: int(r.file.ParquetReader().MetaData().RowGroup(group).NumRows()), Columns: make([]frame.Column, len(columns))}
	for _, column := range columns {
		f.Fields = append(f.Fields, r.Fields[column])
	}
	return f, contract.Parallel(ctx, workers, len(columns), func(_, i int) (err error) {
		if f.Columns[i].Array, err = r.readColumn(ctx, group, columns[i], f.Len); err != nil {
			return fmt.Errorf("column '%s': %w", f.Fields[i].Name, err)
		}
		return nil
	})
}

func (r *Reader) readColumn(ctx context.Context, group, column, rows int) (arrow.Array, error) {
	if r.Fields[column].Type.ID() == arrow.NULL {
		return array.NewNull(rows), nil
	}
	leaves := map[int]bool{}
	collectLeaves(r.file.Manifest.Fields[column], leaves)
	reader, err := r.file.GetFieldReader(ctx, column, leaves, []int{group})
	if err != nil {
		return nil, err
	}
	values, err := reader.NextBatch(int64(rows))
	switch {
	case err != nil:
		return nil, err
	case values.Len() != rows:
		return nil, fmt.Errorf("it has %d values for %d rows", values.Len(), rows)
	case len(values.Chunks()) == 1:
		return values.Chunk(0), nil
	}
	return array.Concatenate(values.Chunks(), memory.DefaultAllocator)
}

func collectLeaves(field pqarrow.SchemaField, leaves map[int]bool) {
	if field.IsLeaf() {
		leaves[field.ColIndex] = true
	}
	for _, child := range field.Children {
		collectLeaves(child, leaves)
	}
}

// ReadRowGroup returns all of a row group, with no owners.
func (r *Reader) ReadRowGroup(ctx context.Context, workers, group int) (frame.Frame, error) {
	columns := make([]int, len(r.Fields))
	for i := range columns {
		columns[i] = i
	}
	f, err := r.ReadColumns(ctx, workers, group, columns)
	if err != nil || group >= len(r.spellings) || r.spellings[group].Length == 0 {
		return f, err
	}
	place := r.spellings[group]
	if place.Length < 0 || place.Length > r.source.Size() {
		return f, errors.New("the footer is damaged")
	}
	packed := make([]byte, place.Length)
	if _, err := r.source.ReadAt(packed, place.Offset); err != nil {
		return f, err
	}
	encoded, err := codec.AppendUnzstd(nil, packed, 1<<30)
	if err == nil {
		_, err = frame.ReadSpellings(f.Columns, encoded)
	}
	return f, err
}
