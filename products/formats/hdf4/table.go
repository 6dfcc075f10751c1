package hdf4

import (
	"errors"
	"sync"

	"github.com/firecube/firecube/ingestor"
)

// table is a Vdata: records of typed fields.
type table struct {
	name, class string
	ref         int
	records     int
	recordSize  int
	// byField says that all values of a field come before those of the next.
	byField bool
	fields  []field
}

type field struct {
	numberType
	name string
	// offset is the field's place in a record, and order the number of its values there.
	offset, order int
	// isNative says that its bytes are in the order of the machine that wrote it, which the table does not state.
	isNative bool
}

func newField(name string, typeCode, offset, order int) field {
	const native, littleEndian = 0x1000, 0x4000
	t := numberType{kinds[typeCode&^(native|littleEndian)], typeCode&littleEndian != 0}
	isNative := typeCode&native != 0 && t.size() > 1
	return field{numberType: t, name: name, offset: offset, order: order, isNative: isNative}
}

func (f *file) table(ref int) (table, error) {
	c, err := f.readPlain(key{tagTable, ref})
	if err != nil {
		return table{}, err
	}
	t := table{ref: ref, byField: c.Uint(2) != 0, records: c.Uint(4), recordSize: c.Uint(2)}
	count := c.Uint(2)
	types := c.Uints(count, 2)
	c.Bytes(count * 2) // the fields' sizes, which follow from their types and orders
	offsets, orders := c.Uints(count, 2), c.Uints(count, 2)
	for i := 0; i < count && !c.IsShort; i++ {
		t.fields = append(t.fields, newField(readName(c), types[i], offsets[i], orders[i]))
	}
	t.name, t.class = readName(c), readName(c)
	return t, checkLength(c, "a Vdata's header")
}

// columns returns the values of each field, little-endian.
func (f *file) columns(t table) ([][]byte, error) {
	e, err := f.element(key{tagRecords, t.ref})
	if err != nil {
		return nil, err
	}
	if e.length < t.records*t.recordSize {
		return nil, corrupt("table %q lacks some of its records", t.name)
	}
	if err := f.spend(int64(e.length)); err != nil {
		return nil, err
	}
	stored := make([]byte, e.length)
	if e.length > 0 {
		if err := e.readWhole(stored); err != nil {
			return nil, err
		}
	}
	columns := make([][]byte, len(t.fields))
	for i, field := range t.fields {
		width := field.order * field.size()
		if field.kind == "" {
			return nil, corrupt("table %q has numbers of an unknown type", t.name)
		}
		if width == 0 || field.offset+width > t.recordSize {
			return nil, corrupt("a field of table %q lies outside its records", t.name)
		}
		if err := f.spend(int64(t.records * width)); err != nil {
			return nil, err
		}
		start, stride := field.offset, t.recordSize
		if t.byField {
			start, stride = field.offset*t.records, width
		}
		for record := range t.records {
			columns[i] = append(columns[i], stored[start+record*stride:][:width]...)
		}
		field.swap(columns[i])
	}
	return columns, nil
}

// tableVariable makes a variable of a table of one field. Its dimensions have no names.
func (f *file) tableVariable(t table) *ingestor.Variable {
	v := &ingestor.Variable{Name: t.name, Shape: []int{t.records}, Attrs: ingestor.Attrs{}}
	if len(t.fields) != 1 || t.fields[0].kind == "" || t.fields[0].isNative {
		v.Dims = []string{""}
		v.Unsupported = errors.New("it is a table of several fields, or of an unknown type or byte order")
		return v
	}
	only := t.fields[0]
	v.Type = only.kind
	if only.order > 1 {
		v.Shape = append(v.Shape, only.order)
	}
	v.Dims = make([]string, len(v.Shape))
	load, whole := sync.OnceValues(func() ([][]byte, error) { return f.columns(t) }), ingestor.Whole(v.Shape)
	v.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		columns, err := load()
		if err == nil && len(dst) > 0 {
			ingestor.CopyRegion(dst, region, columns[0], whole, only.size())
		}
		return err
	})
	return v
}
