// Package frame holds rows in memory, with how they were spelled and which items
// they came from, and brings them under one schema with no value changed. It
// knows nothing of Parquet or storage.
package frame

import (
	"context"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor/pieces"
)

// Frame is some rows. It is never changed once built, and nothing in it is released.
type Frame struct {
	Fields  []arrow.Field
	Columns []Column
	Len     int
	// Owners says which item each row came from.
	Owners []Share
}

// Column is one column's values.
type Column struct {
	arrow.Array
	Spelling pieces.Spelling
}

// Share is consecutive rows of one item.
type Share struct {
	Item int64 `json:"item"`
	Rows int   `json:"rows"`
}

// AppendShares joins two lists of shares.
func AppendShares(shares []Share, more ...Share) []Share {
	for _, share := range more {
		if last := len(shares) - 1; last >= 0 && shares[last].Item == share.Item {
			shares[last].Rows += share.Rows
		} else if share.Rows > 0 {
			shares = append(shares, share)
		}
	}
	return shares
}

// SliceShares returns the shares of the rows from start up to end.
func SliceShares(shares []Share, start, end int) []Share {
	var within []Share
	row := 0
	for _, share := range shares {
		within = AppendShares(within, Share{share.Item, max(0, min(end, row+share.Rows)-max(start, row))})
		row += share.Rows
	}
	return within
}

// Of wraps a record batch, with no owners.
func Of(rows pieces.Rows) Frame {
	f := Frame{Fields: rows.Schema().Fields(), Len: int(rows.NumRows())}
	for i, values := range rows.Columns() {
		f.Columns = append(f.Columns, Column{Array: values})
		if rows.Spellings != nil {
			f.Columns[i].Spelling = rows.Spellings[i]
		}
	}
	return f
}

// Empty returns a record batch with no rows.
func Empty(schema *arrow.Schema) arrow.RecordBatch {
	return array.NewRecordBuilder(memory.DefaultAllocator, schema).NewRecordBatch()
}

// With returns the frame with one more column.
func (f Frame) With(name string, values arrow.Array) Frame {
	f.Fields = append(slices.Clip(f.Fields), arrow.Field{Name: name, Type: values.DataType(), Nullable: true})
	f.Columns = append(slices.Clip(f.Columns), Column{Array: values})
	return f
}

// Size estimates the memory that the frame holds on to.
func (f Frame) Size() int64 {
	const perArray, perRun = 400, 64
	var size int64
	for _, c := range f.Columns {
		size += sizeOf(c.Array) + perArray + perRun*int64(len(c.Spelling))
	}
	return size
}

// sizeOf leaves out, where it can, the rest of a buffer that values are a slice of.
func sizeOf(values arrow.Array) int64 {
	if fixed, ok := values.DataType().(arrow.FixedWidthDataType); ok {
		return int64(values.Len()) * int64(fixed.BitWidth()) / 8
	}
	if text, ok := values.(array.BinaryLike); ok && values.Len() > 0 {
		return int64(len(text.ValueBytes())) + 4*int64(values.Len())
	}
	return int64(values.Data().SizeInBytes())
}

// Slice returns the rows from start up to end, in the same memory.
func (f Frame) Slice(start, end int) Frame {
	out := Frame{Fields: f.Fields, Len: end - start, Owners: SliceShares(f.Owners, start, end)}
	for _, c := range f.Columns {
		spelling := slices.Clone(c.Spelling[max(0, runAt(c.Spelling, start)) : runAt(c.Spelling, end-1)+1])
		for i := range spelling {
			spelling[i].Row = max(0, spelling[i].Row-start)
		}
		out.Columns = append(out.Columns, Column{array.NewSlice(c.Array, int64(start), int64(end)), spelling})
	}
	return out
}

// runAt returns the index of the run that holds a row, or -1 before the first.
func runAt(spelling pieces.Spelling, row int) int {
	return sort.Search(len(spelling), func(i int) bool { return spelling[i].Row > row }) - 1
}

// appendRun adds a run, unless it says what the last one does.
func appendRun(spelling pieces.Spelling, run pieces.SpellingRun, row int) pieces.Spelling {
	var last pieces.SpellingRun
	if len(spelling) > 0 {
		last = spelling[len(spelling)-1]
	}
	if run.Row = row; last.Form == run.Form && last.Missing == run.Missing {
		return spelling
	}
	return append(spelling, run)
}

// Take copies the given rows, which rise.
func (f Frame) Take(ctx context.Context, rows []int32) (Frame, error) {
	out := Frame{Fields: f.Fields, Len: len(rows)}
	end, rest := 0, rows
	for _, share := range f.Owners {
		end += share.Rows
		n, _ := slices.BinarySearch(rest, int32(end))
		out.Owners, rest = AppendShares(out.Owners, Share{share.Item, n}), rest[n:]
	}
	indices := array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Int32, len(rows),
		[]*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(rows))}, nil, 0, 0))
	for _, c := range f.Columns {
		values, err := compute.TakeArray(ctx, c.Array, indices)
		if err != nil {
			return out, err
		}
		out.Columns = append(out.Columns, Column{values, takeSpelling(c.Spelling, rows)})
	}
	return out, nil
}

func takeSpelling(spelling pieces.Spelling, rows []int32) pieces.Spelling {
	var taken pieces.Spelling
	at := -1
	for i, row := range rows {
		if at+1 < len(spelling) && spelling[at+1].Row <= int(row) {
			at = runAt(spelling, int(row))
			taken = appendRun(taken, spelling[at], i)
		}
	}
	return taken
}

// JoinSpellings returns one column's spelling over frames of one schema.
func JoinSpellings(frames []Frame, column int) pieces.Spelling {
	var joined pieces.Spelling
	offset := 0
	for _, f := range frames {
		spelling := f.Columns[column].Spelling
		if len(spelling) == 0 || spelling[0].Row > 0 {
			joined = appendRun(joined, pieces.SpellingRun{}, offset)
		}
		for _, run := range spelling {
			joined = appendRun(joined, run, offset+run.Row)
		}
		offset += f.Len
	}
	return joined
}

// Arrays returns one column's values in frames of one schema.
func Arrays(frames []Frame, column int) []arrow.Array {
	arrays := make([]arrow.Array, len(frames))
	for i, f := range frames {
		arrays[i] = f.Columns[column].Array
	}
	return arrays
}

// Concat copies frames of one schema into one.
func Concat(frames []Frame) (Frame, error) {
	if len(frames) == 1 {
		return frames[0], nil
	}
	out := Frame{Fields: frames[0].Fields}
	for _, f := range frames {
		out.Len, out.Owners = out.Len+f.Len, AppendShares(out.Owners, f.Owners...)
	}
	for i := range out.Fields {
		values, err := array.Concatenate(Arrays(frames, i), memory.DefaultAllocator)
		if err != nil {
			return out, err
		}
		out.Columns = append(out.Columns, Column{values, JoinSpellings(frames, i)})
	}
	return out, nil
}
