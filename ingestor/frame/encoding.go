package frame

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/firecube/firecube/ingestor/pieces"
)

// AppendSpelling encodes a column's runs: their count, then for each the rows
// since the one before, its form and its word for null. Numbers are varints, and
// a text follows its length.
func AppendSpelling(dst []byte, spelling pieces.Spelling) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(spelling)))
	row := 0
	for _, run := range spelling {
		dst, row = binary.AppendUvarint(dst, uint64(run.Row-row)), run.Row
		dst = append(binary.AppendUvarint(dst, uint64(len(run.Form))), run.Form...)
		dst = append(binary.AppendUvarint(dst, uint64(len(run.Missing))), run.Missing...)
	}
	return dst
}

// ReadSpellings gives each column the next spelling in data, and returns the rest.
func ReadSpellings(columns []Column, data []byte) ([]byte, error) {
	damaged := false
	number := func() int {
		value, n := binary.Uvarint(data)
		if damaged = damaged || n <= 0 || value > 1<<31-1; damaged {
			return 0
		}
		data = data[n:]
		return int(value)
	}
	text := func() string {
		n := number()
		if damaged = damaged || n > len(data); damaged {
			return ""
		}
		text := string(data[:n])
		data = data[n:]
		return text
	}
	for i := range columns {
		for runs, row := number(), 0; runs > 0 && !damaged; runs-- {
			row += number()
			run := pieces.SpellingRun{Row: row, Form: pieces.Form(text()), Missing: text()}
			columns[i].Spelling = append(columns[i].Spelling, run)
		}
	}
	if damaged {
		return nil, errors.New("the record of how values were spelled is damaged")
	}
	return data, nil
}

// MarshalBinary encodes the schema as an Arrow stream with no rows.
func (s *Schema) MarshalBinary() ([]byte, error) {
	var stream bytes.Buffer
	err := ipc.NewWriter(&stream, ipc.WithSchema(arrow.NewSchema(s.Fields, nil))).Close()
	return stream.Bytes(), err
}

// ParseSchema undoes Schema.MarshalBinary.
func ParseSchema(data []byte) (*Schema, error) {
	reader, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return NewSchema(reader.Schema().Fields()), nil
}

// Marshal encodes a frame's columns for a scratch file.
func (f Frame) Marshal() ([]byte, error) {
	var spellings []byte
	var arrays []arrow.Array
	for _, c := range f.Columns {
		spellings, arrays = AppendSpelling(spellings, c.Spelling), append(arrays, c.Array)
	}
	stream, schema := bytes.NewBuffer(slices.Grow(spellings, int(f.Size()+f.Size()/16))), arrow.NewSchema(f.Fields, nil)
	writer := ipc.NewWriter(stream, ipc.WithSchema(schema))
	err := errors.Join(writer.Write(array.NewRecordBatch(schema, arrays, int64(f.Len))), writer.Close())
	return stream.Bytes(), err
}

// Unmarshal returns f with the columns that Marshal encoded.
func (f Frame) Unmarshal(data []byte) (Frame, error) {
	f.Columns = make([]Column, len(f.Fields))
	data, err := ReadSpellings(f.Columns, data)
	if err != nil {
		return f, err
	}
	reader, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return f, err
	}
	record, err := reader.Read()
	if err != nil {
		return f, err
	}
	for i, values := range record.Columns() {
		f.Columns[i].Array = values
	}
	return f, nil
}
