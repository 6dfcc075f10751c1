package hdf4

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// group is a Vgroup: a named list of elements.
type group struct {
	name, class string
	members     []key
}

func (f *file) group(ref int) (group, error) {
	c, err := f.readPlain(key{tagGroup, ref})
	if err != nil {
		return group{}, err
	}
	count := c.uint(2)
	tags, refs := c.uints(count, 2), c.uints(count, 2)
	g := group{name: c.name(), class: c.name()}
	if err := c.check("a Vgroup"); err != nil {
		return g, err
	}
	for i, tag := range tags {
		g.members = append(g.members, key{tag &^ tagSpecial, refs[i]})
	}
	return g, nil
}

// refs returns the reference numbers of the members that have a tag.
func (g group) refs(tag int) (refs []int) {
	for _, member := range g.members {
		if member.tag == tag {
			refs = append(refs, member.ref)
		}
	}
	return refs
}

// numberType is the type of stored values.
type numberType struct {
	// kind is rawdata.Char for text, and empty if it is not known.
	kind           ingestor.DataType
	isLittleEndian bool
}

var kinds = map[int]ingestor.DataType{
	3: ingestor.Uint8, 4: rawdata.Char, 5: ingestor.Float32, 6: ingestor.Float64,
	20: ingestor.Int8, 21: ingestor.Uint8, 22: ingestor.Int16, 23: ingestor.Uint16,
	24: ingestor.Int32, 25: ingestor.Uint32, 26: ingestor.Int64, 27: ingestor.Uint64,
}

func (t numberType) size() int { return max(t.kind.Size(), 1) }

// swap turns stored values into little-endian ones, and back.
func (t numberType) swap(values []byte) {
	if !t.isLittleEndian && t.size() > 1 {
		codec.SwapBytes(values, t.size())
	}
}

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
}

func (f *file) table(ref int) (table, error) {
	const littleEndian = 0x4000
	c, err := f.readPlain(key{tagTable, ref})
	if err != nil {
		return table{}, err
	}
	t := table{ref: ref, byField: c.uint(2) != 0, records: c.uint(4), recordSize: c.uint(2)}
	count := c.uint(2)
	types, _, offsets, orders := c.uints(count, 2), c.uints(count, 2), c.uints(count, 2), c.uints(count, 2)
	for i := 0; i < count && !c.isShort; i++ {
		kind := numberType{kinds[types[i]&^littleEndian], types[i]&littleEndian != 0}
		t.fields = append(t.fields, field{kind, c.name(), offsets[i], orders[i]})
	}
	t.name, t.class = c.name(), c.name()
	return t, c.check("a Vdata's header")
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
			return nil, fmt.Errorf("table %q has numbers of a type that is not supported", t.name)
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

// attributes reads the tables among a group's members that are attributes.
func (f *file) attributes(g group) (ingestor.Attrs, error) {
	attrs := ingestor.Attrs{}
	for _, ref := range g.refs(tagTable) {
		t, err := f.table(ref)
		if err != nil {
			return nil, err
		}
		if t.class != "Attr0.0" || len(t.fields) != 1 {
			continue
		}
		columns, err := f.columns(t)
		if err != nil {
			return nil, err
		}
		if kind := t.fields[0].kind; kind == rawdata.Char {
			attrs[t.name] = string(bytes.TrimRight(columns[0], "\x00"))
		} else {
			attrs[t.name] = rawdata.Numbers(kind, columns[0])
		}
	}
	return attrs, nil
}

// tableVariable makes a variable of a table of one field. Its dimensions have no names.
func (f *file) tableVariable(t table) *ingestor.Variable {
	v := &ingestor.Variable{Name: t.name, Shape: []int{t.records}, Attrs: ingestor.Attrs{}}
	if len(t.fields) != 1 || t.fields[0].kind == "" {
		v.Dims, v.Unsupported = []string{""}, errors.New("it is a table of several fields, or of an unknown type")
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
