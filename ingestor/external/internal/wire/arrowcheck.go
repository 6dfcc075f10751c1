package wire

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// The places of fields in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageType, messageHeader, messageBodyLength, messageMetadata = 6, 8, 10, 12
	schemaFields, schemaMetadata                                   = 6, 8
	fieldChildren, fieldMetadata                                   = 14, 16
	batchCompression, batchVariadicCounts                          = 10, 12
	dictionaryData                                                 = 6
)

const maxColumnNesting = 64

// checkStream refuses an IPC stream that claims more than its bytes can hold. arrow-go
// allocates by such counts unchecked, and running out of memory cannot be recovered from.
func checkStream(stream []byte) (err error) {
	defer func() {
		if fault := recover(); fault != nil { // how flatbuffers reports a bad offset
			err = fmt.Errorf("the stream is damaged: %v", fault)
		}
	}()
	for len(stream) > 0 {
		if binary.LittleEndian.Uint32(stream) != 0xffffffff {
			return errors.New("a message lacks its continuation marker")
		}
		size, rest := binary.LittleEndian.Uint32(stream[4:]), stream[8:len(stream):len(stream)]
		if size == 0 {
			break
		}
		message := flatTable{flatbuffers.Table{Bytes: rest[:size:size], Pos: flatbuffers.GetUOffsetT(rest)}}
		if !message.isSound() {
			return errors.New("a message is compressed, or lists more than it holds")
		}
		stream = rest[size:][message.GetInt64Slot(messageBodyLength, 0):]
	}
	return nil
}

type flatTable struct{ flatbuffers.Table }

func (t flatTable) at(offset flatbuffers.UOffsetT) flatTable {
	t.Pos = t.Indirect(offset)
	return t
}

func (t flatTable) child(field flatbuffers.VOffsetT) flatTable {
	return t.at(t.Pos + flatbuffers.UOffsetT(t.Offset(field)))
}

func (t flatTable) vector(field flatbuffers.VOffsetT) (start, length flatbuffers.UOffsetT) {
	if offset := flatbuffers.UOffsetT(t.Offset(field)); offset != 0 {
		return t.Vector(offset), flatbuffers.UOffsetT(t.VectorLen(offset))
	}
	return 0, 0
}

func (t flatTable) isSound() bool {
	room := int64(len(t.Bytes) / 4) // an entry of a list takes at least its offset
	header := t.child(messageHeader)
	switch ipc.MessageType(t.GetByteSlot(messageType, 0)) {
	case ipc.MessageSchema:
		return header.fits(schemaMetadata, &room) && header.columnsFit(schemaFields, &room, 0)
	case ipc.MessageDictionaryBatch:
		header = header.child(dictionaryData)
	}
	start, n := header.vector(batchVariadicCounts)
	for i := range n {
		if header.GetUint64(start+8*i) > uint64(room) {
			return false
		}
	}
	return t.fits(messageMetadata, &room) && header.Offset(batchCompression) == 0
}

func (t flatTable) fits(field flatbuffers.VOffsetT, room *int64) bool {
	_, n := t.vector(field)
	*room -= int64(n)
	return *room >= 0
}

func (t flatTable) columnsFit(field flatbuffers.VOffsetT, room *int64, depth int) bool {
	if depth > maxColumnNesting || !t.fits(field, room) {
		return false
	}
	start, n := t.vector(field)
	for i := range n {
		column := t.at(start + 4*i)
		if !column.fits(fieldMetadata, room) || !column.columnsFit(fieldChildren, room, depth+1) {
			return false
		}
	}
	return true
}
