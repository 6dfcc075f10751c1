package delta

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
)

const (
	// maxActions bounds the memory that a small file can claim.
	maxActions   = 20_000_000
	valuesAtOnce = 1024
)

// checkpointReader reads the leaves of one row group. Arrow's reader of structs would do that in
// goroutines of its own, where a damaged file's panic could not be caught.
type checkpointReader struct {
	file  *file.Reader
	group int
	// actions grow as rows are met.
	actions []Action
	err     error
}

// parseCheckpoint reads a classic checkpoint of any writer.
func parseCheckpoint(data []byte) (actions []Action, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("it is no sound Parquet file (%v)", fault)
		}
	}()
	opened, err := file.NewParquetReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	for group := range opened.NumRowGroups() {
		r := &checkpointReader{file: opened, group: group}
		r.readFiles()
		r.readProtocol()
		r.readMetadata()
		actions = append(actions, r.actions...)
		if r.err != nil {
			return nil, r.err
		}
		if len(actions) > maxActions {
			return nil, errTooLong
		}
	}
	return actions, nil
}

var errTooLong = fmt.Errorf("it has more than %d actions", maxActions)

// made returns what a field points to, which it first makes if need be.
func made[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}

func (r *checkpointReader) readFiles() {
	r.texts("add.path", func(a *Action, v string) { made(&a.Add).Path = v })
	r.texts("add.stats", func(a *Action, v string) { made(&a.Add).Stats = v })
	readLeaf(r, "add.size", func(a *Action, v int64) { made(&a.Add).Size = v })
	readLeaf(r, "add.modificationTime", func(a *Action, v int64) { made(&a.Add).ModificationTime = v })
	r.texts("remove.path", func(a *Action, v string) { made(&a.Remove).Path = v })
	readLeaf(r, "remove.deletionTimestamp", func(a *Action, v int64) { made(&a.Remove).DeletionTimestamp = v })
	r.texts("txn.appId", func(a *Action, v string) { made(&a.Transaction).Application = v })
	readLeaf(r, "txn.version", func(a *Action, v int64) { made(&a.Transaction).Version = v })
}

func (r *checkpointReader) readProtocol() {
	readLeaf(r, "protocol.minReaderVersion", func(a *Action, v int32) { made(&a.Protocol).MinReaderVersion = v })
	readLeaf(r, "protocol.minWriterVersion", func(a *Action, v int32) { made(&a.Protocol).MinWriterVersion = v })
	r.texts("protocol.readerFeatures", func(a *Action, v string) { push(&made(&a.Protocol).ReaderFeatures, v) })
	r.texts("protocol.writerFeatures", func(a *Action, v string) { push(&made(&a.Protocol).WriterFeatures, v) })
	for _, a := range r.actions { // The protocol wants even an empty list, and that has no value to visit.
		if p := a.Protocol; p != nil && p.MinReaderVersion == namingReader {
			p.ReaderFeatures = append([]string{}, p.ReaderFeatures...)
		}
		if p := a.Protocol; p != nil && p.MinWriterVersion == namingWriter {
			p.WriterFeatures = append([]string{}, p.WriterFeatures...)
		}
	}
}

func push(list *[]string, value string) { *list = append(*list, value) }

func (r *checkpointReader) readMetadata() {
	configuration := map[string]string{}
	r.texts("metaData.id", func(a *Action, v string) { a.Metadata = &Metadata{ID: v, Configuration: configuration} })
	r.texts("metaData.name", func(a *Action, v string) { made(&a.Metadata).Name = v })
	r.texts("metaData.description", func(a *Action, v string) { made(&a.Metadata).Description = v })
	r.texts("metaData.schemaString", func(a *Action, v string) { made(&a.Metadata).Schema = v })
	r.texts("metaData.partitionColumns", func(a *Action, v string) { push(&made(&a.Metadata).PartitionColumns, v) })
	readLeaf(r, "metaData.createdTime", func(a *Action, v int64) { made(&a.Metadata).CreatedTime = v })
	var keys, values []string
	// Writers differ in what they call the parts of a map, so its two leaves are known by their order.
	if leaves := r.leavesAt("metaData.configuration"); len(leaves) == 2 {
		r.texts(leaves[0], func(_ *Action, v string) { push(&keys, v) })
		r.texts(leaves[1], func(_ *Action, v string) { push(&values, v) })
	}
	if len(keys) != len(values) {
		r.err = errors.Join(r.err, errors.New("a property of the table has no value"))
		return
	}
	for i, key := range keys {
		configuration[key] = values[i]
	}
}

func (r *checkpointReader) texts(path string, set func(*Action, string)) {
	readLeaf(r, path, func(a *Action, value parquet.ByteArray) { set(a, string(value)) })
}

// leavesAt returns the whole paths of the leaves at or below a path.
func (r *checkpointReader) leavesAt(path string) (leaves []string) {
	schema := r.file.MetaData().Schema
	for i := range schema.NumColumns() {
		if leaf := schema.Column(i).Path(); strings.HasPrefix(leaf+".", path+".") {
			leaves = append(leaves, leaf)
		}
	}
	return leaves
}

type leafReader[T any] interface {
	file.ColumnChunkReader
	ReadBatch(size int64, values []T, definitions, repetitions []int16) (levels int64, read int, err error)
}

// readLeaf gives each value of a leaf that is not null to the action of its row.
func readLeaf[T any](r *checkpointReader, path string, set func(*Action, T)) {
	leaves := r.leavesAt(path)
	if len(leaves) == 0 || r.err != nil {
		return
	}
	group := r.file.RowGroup(r.group)
	column, err := group.Column(r.file.MetaData().Schema.ColumnIndexByName(leaves[0]))
	typed, fits := column.(leafReader[T])
	if err != nil || !fits {
		r.err = errors.Join(fmt.Errorf("its column %s cannot be read as the protocol's type", path), err)
		return
	}
	values := make([]T, valuesAtOnce)
	definitions, repetitions := make([]int16, valuesAtOnce), make([]int16, valuesAtOnce)
	row, total := -1, int64(0)
	for r.err == nil && typed.HasNext() {
		var levels int64
		levels, _, r.err = typed.ReadBatch(valuesAtOnce, values, definitions, repetitions)
		if total += max(levels, 1); total > maxActions {
			r.err = errTooLong
		}
		next := 0
		for level := range levels {
			if repetitions[level] == 0 {
				row++
			}
			if definitions[level] < typed.Descriptor().MaxDefinitionLevel() {
				continue
			}
			r.actions = append(r.actions, make([]Action, max(0, row+1-len(r.actions)))...)
			set(&r.actions[row], values[next])
			next++
		}
	}
	r.err = errors.Join(r.err, typed.Err())
	if r.err == nil && int64(row+1) != group.NumRows() {
		r.err = fmt.Errorf("its column %s is cut short", path)
	}
}
