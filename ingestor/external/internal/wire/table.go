package wire

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// encodeRows appends a whole IPC stream, so that no dictionary is state of the connection.
func encodeRows(dst []byte, schema *arrow.Schema, rows arrow.RecordBatch) ([]byte, error) {
	stream := bytes.NewBuffer(dst)
	writer := ipc.NewWriter(stream, ipc.WithSchema(schema))
	if rows != nil {
		if err := writer.Write(rows); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return stream.Bytes(), err
}

func openRows(stream []byte) (*ipc.Reader, error) {
	if err := checkStream(stream); err != nil {
		return nil, err
	}
	return ipc.NewReader(bytes.NewReader(stream))
}

func (e *export) nextRows(p *Params) (Result, error) {
	if e.table == nil {
		return Result{}, errors.New("rows were asked of something that is no table")
	}
	if !e.table.Next() {
		return Result{}, e.table.Err()
	}
	return p.Produce(0, func(dst []byte) ([]byte, error) {
		return encodeRows(dst, e.table.Schema(), e.table.RecordBatch())
	})
}

// remoteTable reads rows from the other end.
type remoteTable struct {
	conn    *Conn
	handle  int64
	schema  *arrow.Schema
	release func()

	references atomic.Int64
	stream     []byte
	rows       arrow.RecordBatch
	ended      bool
	err        error
}

func importTable(conn *Conn, offer Data, release func()) (array.RecordReader, error) {
	empty, err := openRows(offer.Table)
	if err != nil {
		return nil, fmt.Errorf("its table's schema is not Arrow IPC: %w", err)
	}
	defer empty.Release()
	table := &remoteTable{conn: conn, handle: offer.Handle, schema: empty.Schema(), release: release}
	table.Retain()
	return table, nil
}

func (t *remoteTable) Next() bool {
	t.dropRows()
	if !t.ended {
		t.err = t.fetchRows()
		t.ended = t.rows == nil
	}
	return !t.ended
}

func (t *remoteTable) fetchRows() error {
	result, err := t.conn.fetch("next_rows", Params{Handle: t.handle}, t.stream[:0])
	if t.stream = result.Payload; err != nil || len(t.stream) == 0 {
		return err
	}
	reader, err := openRows(t.stream)
	if err != nil {
		return t.conn.faultf("its rows are not Arrow IPC: %w", err)
	}
	defer reader.Release()
	if !reader.Schema().Equal(t.schema) {
		return t.conn.faultf("its columns changed within one item, from %v to %v", t.schema, reader.Schema())
	}
	if !reader.Next() {
		return t.conn.faultf("it sent a stream with no readable rows: %v", reader.Err())
	}
	if err := array.ValidateRecordFull(reader.RecordBatch()); err != nil {
		return t.conn.faultf("its rows are damaged: %w", err)
	}
	t.rows = reader.RecordBatch()
	t.rows.Retain()
	return nil
}

func (t *remoteTable) dropRows() {
	if t.rows != nil {
		t.rows.Release()
		t.rows = nil
	}
}

func (t *remoteTable) Schema() *arrow.Schema          { return t.schema }
func (t *remoteTable) RecordBatch() arrow.RecordBatch { return t.rows }
func (t *remoteTable) Record() arrow.RecordBatch      { return t.rows }
func (t *remoteTable) Err() error                     { return t.err }
func (t *remoteTable) Retain()                        { t.references.Add(1) }

func (t *remoteTable) Release() {
	if t.references.Add(-1) == 0 {
		t.dropRows()
		t.release()
	}
}
