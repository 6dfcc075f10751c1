package wire

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func sampleStream(t testing.TB) []byte {
	notes := arrow.NewMetadata([]string{"units"}, []string{"K"})
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "list", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32), Metadata: notes},
		{Name: "view", Type: arrow.BinaryTypes.StringView},
		{Name: "word", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}},
	}, &notes)
	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"list": [1], "view": "more than twelve bytes", "word": "a"}]`))
	if err != nil {
		t.Fatal(err)
	}
	stream, err := encodeRows(nil, schema, rows)
	if err != nil {
		t.Fatal(err)
	}
	return stream
}

func readsCheaply(t *testing.T, stream []byte) (valid bool) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if reader, err := openRows(stream); err == nil {
		valid = reader.Next() && array.ValidateRecordFull(reader.RecordBatch()) == nil
		reader.Release()
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 16<<20 {
		t.Fatalf("%d bytes took %d of memory", len(stream), after.TotalAlloc-before.TotalAlloc)
	}
	return valid
}

func TestDamagedRowsTakeLittleMemory(t *testing.T) {
	stream := sampleStream(t)
	if !readsCheaply(t, stream) {
		t.Fatal("sound rows were refused")
	}
	for i := range stream {
		damaged := slices.Clone(stream)
		damaged[i] ^= 0x48
		readsCheaply(t, damaged)
	}
}

func FuzzRows(f *testing.F) {
	f.Add(sampleStream(f))
	f.Fuzz(func(t *testing.T, stream []byte) { readsCheaply(t, stream) })
}
