package part

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/firecube/firecube/ingestor/frame"
)

type pattern struct {
	name     string
	dataType arrow.DataType
	// encoding is what a long column with no nulls must get.
	encoding parquet.Encoding
	value    func(i int) any
}

func patterns(random *rand.Rand) []pattern {
	number, text, is := arrow.PrimitiveTypes, arrow.BinaryTypes.String, parquet.Encodings
	return []pattern{
		{"rising", number.Int64, is.DeltaBinaryPacked, func(i int) any { return int64(i/3) * 1e6 }},
		{"wide integers", number.Int64, is.DeltaBinaryPacked, func(int) any { return random.Int64N(1 << 61) }},
		{"any integers", number.Int64, is.Plain, func(int) any { return int64(random.Uint64()) }},
		{"short integers", number.Int32, is.DeltaBinaryPacked, func(int) any { return random.Int32N(1<<29) - 1<<28 }},
		{"flags in runs", number.Int32, is.RLEDict, func(i int) any { return int32(i / 37 % 5 * (i / 1000 % 2) * random.IntN(2+i/500%2)) }},
		{"constant", number.Float64, is.RLEDict, func(int) any { return 0.0 }},
		{"hundredths", number.Float64, is.RLEDict, func(int) any { return math.Round(random.NormFloat64()*1000) / 100 }},
		{"five decimals", number.Float64, is.Plain, func(int) any { return math.Round(random.Float64()*9e6) / 1e5 }},
		{"measured", number.Float64, is.ByteStreamSplit, func(int) any { return random.NormFloat64() }},
		{"single", number.Float32, is.ByteStreamSplit, func(int) any { return random.Float32() }},
		{"labels", text, is.RLEDict, func(int) any { return strings.Repeat("ab\x00", random.IntN(9)) }},
		{"unique text", text, is.Plain, func(i int) any { return fmt.Sprint("row ", i) }},
		{"truths", arrow.FixedWidthTypes.Boolean, is.Plain, func(i int) any { return i%3 == 0 }},
	}
}

func (p pattern) build(rows int, isNull func() bool) arrow.Array {
	builder := array.NewBuilder(memory.DefaultAllocator, p.dataType)
	for i := range rows {
		if isNull() {
			builder.AppendNull()
			continue
		}
		switch value := p.value(i).(type) {
		case int64:
			builder.(*array.Int64Builder).Append(value)
		case int32:
			builder.(*array.Int32Builder).Append(value)
		case float64:
			builder.(*array.Float64Builder).Append(value)
		case float32:
			builder.(*array.Float32Builder).Append(value)
		case string:
			builder.(*array.StringBuilder).Append(value)
		case bool:
			builder.(*array.BooleanBuilder).Append(value)
		}
	}
	return builder.NewArray()
}

func roundTrip(t *testing.T, f frame.Frame, settings Settings) (*Reader, frame.Frame) {
	t.Helper()
	var file bytes.Buffer
	ctx := context.Background()
	w, err := NewWriter(&file, f.Fields, settings)
	if err == nil {
		err = w.WriteRowGroup(ctx, 2, []frame.Frame{f.Slice(0, f.Len/3), f.Slice(f.Len/3, f.Len)})
	}
	if err == nil {
		err = w.Close(ctx)
	}
	if err != nil {
		t.Fatal(err)
	}
	r, err := NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	read, err := r.ReadRowGroup(ctx, 2, 0)
	if err != nil {
		t.Fatal(err)
	}
	return r, read
}

func TestArrowReadsEveryEncodingBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, rows := range []int{1, 9, 257, 1000, pageSize/8 + 77} {
		for _, nulls := range []float64{0, 0.1, 1} {
			f := frame.Frame{Len: rows}
			for _, p := range patterns(random) {
				f = f.With(p.name, p.build(rows, func() bool { return random.Float64() < nulls }))
			}
			split := nulls == 0
			r, read := roundTrip(t, f, Settings{SplitFloats: split})
			for i, p := range patterns(random) {
				if !array.Equal(f.Columns[i].Array, read.Columns[i].Array) {
					t.Errorf("%s, %d rows, %v of them null: the values changed", p.name, rows, nulls)
				}
				chunk, _ := r.file.ParquetReader().MetaData().RowGroup(0).ColumnChunk(i)
				if !split && slices.Contains(chunk.Encodings(), parquet.Encodings.ByteStreamSplit) {
					t.Errorf("%s is split unasked", p.name)
				}
				if rows > 1000 && nulls == 0 && (!slices.Contains(chunk.Encodings(), p.encoding) || chunk.HasDictionaryPage() != (p.encoding == parquet.Encodings.RLEDict)) {
					t.Errorf("%s is encoded as %v", p.name, chunk.Encodings())
				}
			}
		}
	}
}

func TestStatisticsBoundTheValues(t *testing.T) {
	for _, c := range []struct {
		dataType    arrow.DataType
		values      string
		least, most []byte
	}{
		{arrow.PrimitiveTypes.Int64, `[3, null, -4, 1]`, arrow.GetBytes([]int64{-4}), arrow.GetBytes([]int64{3})},
		{arrow.PrimitiveTypes.Float64, `[0, null, 2.5]`, arrow.GetBytes([]float64{math.Copysign(0, -1)}), arrow.GetBytes([]float64{2.5})},
		{arrow.PrimitiveTypes.Float64, `[1, null, "NaN"]`, nil, nil},
		{arrow.BinaryTypes.String, `["b", "é", null, "a"]`, []byte("a"), []byte("é")},
	} {
		values, _, err := array.FromJSON(memory.DefaultAllocator, c.dataType, strings.NewReader(c.values))
		if err != nil {
			t.Fatal(err)
		}
		r, _ := roundTrip(t, frame.Frame{Len: values.Len()}.With("v", values), Settings{})
		stats := r.file.ParquetReader().MetaData().RowGroups[0].Columns[0].MetaData.Statistics
		if !bytes.Equal(stats.MinValue, c.least) || !bytes.Equal(stats.MaxValue, c.most) || stats.GetNullCount() != 1 {
			t.Errorf("%s: got %v", c.values, stats)
		}
	}
}
