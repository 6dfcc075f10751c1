package flat

import (
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Offset names a table, a vector or a string that has been written. Zero stands for an absent one.
type Offset = flatbuffers.UOffsetT

// Struct is a field that is a struct of bytes.
type Struct []byte

// Writer builds a buffer from its leaves to its root.
type Writer struct{ builder *flatbuffers.Builder }

// NewWriter returns a writer for a buffer of about a size.
func NewWriter(size int) Writer { return Writer{flatbuffers.NewBuilder(size)} }

// Table writes fields in the order of their schema. Each is an Offset, a Struct, a number of the schema's
// own type, or nil to leave it out. Numbers are written even if zero, since a schema's default may not be.
func (w Writer) Table(fields ...any) Offset {
	b := w.builder
	b.StartObject(len(fields))
	for position, field := range fields {
		switch value := field.(type) {
		case Offset:
			b.PrependUOffsetTSlot(position, value, 0)
			continue
		case Struct:
			for _, element := range slices.Backward(value) {
				b.PrependByte(element)
			}
		case uint8:
			b.PrependUint8(value)
		case uint16:
			b.PrependUint16(value)
		case uint32:
			b.PrependUint32(value)
		case uint64:
			b.PrependUint64(value)
		case nil:
			continue
		default:
			panic("flat: a field has an unsupported type")
		}
		b.Slot(position)
	}
	return b.EndObject()
}

// Text writes a string.
func (w Writer) Text(text string) Offset { return w.builder.CreateString(text) }

// OptionalText writes a string unless it is empty. Equal ones share their bytes.
func (w Writer) OptionalText(text string) Offset {
	if text == "" {
		return 0
	}
	return w.builder.CreateSharedString(text)
}

// Elements writes a vector from the bytes of its elements, which have a size and need no alignment beyond four.
func (w Writer) Elements(data []byte, size int) Offset {
	if size == 1 {
		return w.builder.CreateByteVector(data)
	}
	w.builder.StartVector(size, len(data)/size, offsetSize)
	for _, element := range slices.Backward(data) {
		w.builder.PlaceByte(element)
	}
	return w.builder.EndVector(len(data) / size)
}

// OptionalElements is Elements, but leaves an empty vector out.
func (w Writer) OptionalElements(data []byte, size int) Offset {
	if len(data) == 0 {
		return 0
	}
	return w.Elements(data, size)
}

// Numbers writes a vector of numbers.
func (w Writer) Numbers(numbers []uint32) Offset {
	w.builder.StartVector(4, len(numbers), 4)
	for _, number := range slices.Backward(numbers) {
		w.builder.PlaceUint32(number)
	}
	return w.builder.EndVector(len(numbers))
}

// Empty writes a vector with no elements, which serves for any type.
func (w Writer) Empty() Offset {
	const widestAlignment = 8
	w.builder.StartVector(widestAlignment, 0, widestAlignment)
	return w.builder.EndVector(0)
}

// Each writes a table or a string for each value, and then the vector of them.
func Each[T any](w Writer, values []T, write func(T) Offset) Offset {
	offsets := make([]Offset, len(values))
	for i, value := range values {
		offsets[i] = write(value)
	}
	return w.List(offsets)
}

// List writes a vector of tables or strings.
func (w Writer) List(offsets []Offset) Offset { return w.builder.CreateVectorOfTables(offsets) }

// Finish returns the buffer, marked with an identifier of four letters.
func (w Writer) Finish(root Offset, identifier string) []byte {
	w.builder.FinishWithFileIdentifier(root, []byte(identifier))
	return w.builder.FinishedBytes()
}
