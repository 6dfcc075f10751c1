// Package flat reads and writes FlatBuffers without generated code. A field is known by its position in its
// table's schema, where a union takes two: its type, and then its value.
package flat

import (
	"encoding/binary"
	"errors"
	"iter"
)

// ErrMalformed is the error of a buffer that points outside itself, or lacks a required field.
var ErrMalformed = errors.New("its structure is broken")

const (
	offsetSize = 4
	// vtableHeader is the two sizes that come before the offsets of a table's fields.
	vtableHeader = 4
	// Many offsets can share one value, so a small buffer could describe a huge amount of work.
	workPerByte = 16
	leastWork   = 1 << 20
)

// Reader reads one buffer, in one goroutine. After a fault it gives zero values, and Err says so.
type Reader struct {
	data   []byte
	work   int
	failed bool
}

// NewReader returns a reader that keeps data.
func NewReader(data []byte) *Reader {
	return &Reader{data: data, work: leastWork + workPerByte*len(data)}
}

// Err reports whether anything that was read so far was malformed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

// Require marks the buffer as malformed unless a condition holds.
func (r *Reader) Require(condition bool) { r.failed = r.failed || !condition }

func (r *Reader) spend(work int) {
	r.work -= work
	r.Require(r.work >= 0)
}

func (r *Reader) bytes(at, size int) []byte {
	if r.Require(at >= 0 && size >= 0 && size <= len(r.data)-at); r.failed {
		return nil
	}
	return r.data[at : at+size : at+size]
}

func (r *Reader) number(at, size int) uint64 {
	var padded [8]byte
	copy(padded[:], r.bytes(at, size))
	return binary.LittleEndian.Uint64(padded[:])
}

func (r *Reader) follow(at int) int { return at + int(r.number(at, offsetSize)) }

// Root returns the buffer's outermost table.
func (r *Reader) Root() Table { return r.table(r.follow(0)) }

func (r *Reader) table(at int) Table {
	vtable := at - int(int32(r.number(at, offsetSize)))
	size := int(r.number(vtable, 2))
	return Table{r, at, r.bytes(vtable+vtableHeader, size-vtableHeader)}
}

// Table is a set of optional fields. One that is absent reads as zero.
type Table struct {
	reader  *Reader
	at      int
	offsets []byte
}

// place returns where a field is, or 0 if it is absent.
func (t Table) place(field int) int {
	if 2*field+2 > len(t.offsets) {
		return 0
	}
	if offset := binary.LittleEndian.Uint16(t.offsets[2*field:]); offset != 0 {
		return t.at + int(offset)
	}
	return 0
}

// Has reports whether a field is present.
func (t Table) Has(field int) bool { return t.place(field) != 0 }

// HasFrom reports whether a field or any later one is present.
func (t Table) HasFrom(field int) bool {
	for ; 2*field < len(t.offsets); field++ {
		if t.Has(field) {
			return true
		}
	}
	return false
}

// Require marks the buffer as malformed unless the table has these fields.
func (t Table) Require(fields ...int) {
	for _, field := range fields {
		t.reader.Require(t.Has(field))
	}
}

func (t Table) number(field, size int) uint64 {
	if at := t.place(field); at != 0 {
		return t.reader.number(at, size)
	}
	return 0
}

func (t Table) Uint8(field int) uint8   { return uint8(t.number(field, 1)) }
func (t Table) Uint16(field int) uint16 { return uint16(t.number(field, 2)) }
func (t Table) Uint32(field int) uint32 { return uint32(t.number(field, 4)) }
func (t Table) Uint64(field int) uint64 { return t.number(field, 8) }

// Struct copies a required field that is a struct.
func (t Table) Struct(field int, into []byte) {
	t.Require(field)
	copy(into, t.reader.bytes(t.place(field), len(into)))
}

// Table returns a required field that is a table.
func (t Table) Table(field int) Table {
	t.Require(field)
	return t.reader.table(t.reader.follow(t.place(field)))
}

// Elements returns the bytes of a vector whose elements have a size. They are part of the buffer.
func (t Table) Elements(field, size int) []byte {
	at := t.place(field)
	if at == 0 {
		return nil
	}
	return t.reader.vector(at, size)
}

func (r *Reader) vector(pointer, size int) []byte {
	at := r.follow(pointer)
	return r.bytes(at+offsetSize, size*int(r.number(at, offsetSize)))
}

// Bytes is Elements for a caller that goes through them all, which counts towards the limit on work.
func (t Table) Bytes(field, size int) []byte {
	data := t.Elements(field, size)
	t.reader.spend(len(data))
	return data
}

// Text returns a string.
func (t Table) Text(field int) string { return string(t.Bytes(field, 1)) }

// List is a vector of tables or strings. It is valid with any Reader of its buffer.
type List struct{ first, Len int }

// List returns a vector of tables or strings.
func (t Table) List(field int) List {
	count := len(t.Bytes(field, offsetSize)) / offsetSize
	if count == 0 {
		return List{}
	}
	return List{t.reader.follow(t.place(field)) + offsetSize, count}
}

// At returns a table of a list.
func (r *Reader) At(list List, i int) Table { return r.table(r.follow(list.first + offsetSize*i)) }

// Tables yields those of a vector, up to the first fault.
func (t Table) Tables(field int) iter.Seq[Table] {
	return func(yield func(Table) bool) {
		list := t.List(field)
		for i := range list.Len {
			if t.reader.failed || !yield(t.reader.At(list, i)) {
				return
			}
		}
	}
}

// Texts returns a vector of strings.
func (t Table) Texts(field int) (texts []string) {
	list := t.List(field)
	for i := range list.Len {
		text := t.reader.vector(list.first+offsetSize*i, 1)
		t.reader.spend(len(text))
		texts = append(texts, string(text))
	}
	return texts
}
