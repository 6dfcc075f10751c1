package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// defaultRetention is how long other tools' VACUUM spares a removed file, which it knows by its action.
const defaultRetention = 7 * 24 * time.Hour

type object = map[string]any

// checkpointSchema is the part of the protocol's "Checkpoint Schema" that these tables use.
func checkpointSchema() *arrow.Schema {
	text, long, flag := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64, arrow.FixedWidthTypes.Boolean
	integer, texts, pairs := arrow.PrimitiveTypes.Int32, arrow.ListOf(text), arrow.MapOf(text, text)
	of := func(name string, t arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: t, Nullable: true}
	}
	group := func(name string, members ...arrow.Field) arrow.Field { return of(name, arrow.StructOf(members...)) }
	return arrow.NewSchema([]arrow.Field{
		group("protocol", of("minReaderVersion", integer), of("minWriterVersion", integer),
			of("readerFeatures", texts), of("writerFeatures", texts)),
		group("metaData", of("id", text), of("name", text), of("description", text),
			group("format", of("provider", text), of("options", pairs)), of("schemaString", text),
			of("partitionColumns", texts), of("createdTime", long), of("configuration", pairs)),
		group("txn", of("appId", text), of("version", long)),
		group("add", of("path", text), of("partitionValues", pairs), of("size", long), of("modificationTime", long),
			of("dataChange", flag), of("stats", text)),
		group("remove", of("path", text), of("deletionTimestamp", long), of("dataChange", flag)),
	}, nil)
}

// pairsOf spells a map as Arrow reads one from JSON.
func pairsOf(values map[string]string) []object {
	pairs := []object{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, object{"key": key, "value": values[key]})
	}
	return pairs
}

func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

func checkpointRows(s *Snapshot, now time.Time) []object {
	m := s.Metadata
	rows := []object{{"protocol": s.Protocol}, {"metaData": object{
		"id": m.ID, "name": orNull(m.Name), "description": orNull(m.Description), "createdTime": orNull(m.CreatedTime),
		"format": object{"provider": "parquet", "options": pairsOf(nil)}, "schemaString": m.Schema,
		"partitionColumns": []string{}, "configuration": pairsOf(m.Configuration),
	}}}
	for _, application := range slices.Sorted(maps.Keys(s.Transactions)) {
		rows = append(rows, object{"txn": Transaction{application, s.Transactions[application]}})
	}
	for _, key := range slices.Sorted(maps.Keys(s.Files)) {
		add := s.Files[key]
		rows = append(rows, object{"add": object{
			"path": add.Path, "partitionValues": pairsOf(nil), "size": add.Size,
			"modificationTime": add.ModificationTime, "dataChange": false, "stats": orNull(add.Stats),
		}})
	}
	_, ownRetention := m.Configuration["delta.deletedFileRetentionDuration"]
	for _, key := range slices.Sorted(maps.Keys(s.Removed)) {
		remove := Remove{Path: s.Removed[key].Path, DeletionTimestamp: s.Removed[key].DeletionTimestamp}
		if ownRetention || now.Sub(time.UnixMilli(remove.DeletionTimestamp)) < defaultRetention {
			rows = append(rows, object{"remove": remove})
		}
	}
	return rows
}

// encodeCheckpoint returns a classic checkpoint, and the number of its actions.
func encodeCheckpoint(s *Snapshot, now time.Time) (data []byte, actions int64, _ error) {
	text, err := json.Marshal(checkpointRows(s, now))
	if err != nil {
		return nil, 0, err
	}
	schema := checkpointSchema()
	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, bytes.NewReader(text))
	if err != nil {
		return nil, 0, err
	}
	var file bytes.Buffer
	properties := parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Zstd), parquet.WithDictionaryDefault(false))
	writer, err := pqarrow.NewFileWriter(schema, &file, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, 0, err
	}
	err = errors.Join(writer.Write(rows), writer.Close())
	return file.Bytes(), rows.NumRows(), err
}
