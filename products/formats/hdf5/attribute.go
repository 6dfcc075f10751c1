package hdf5

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// attributes returns an object's attributes and the dimension scales that they
// attach. Those that hold addresses mean nothing outside the file and are left out,
// as are floats of no known type, whose bytes would pass for numbers.
func (p *parser) attributes(h header) (attrs ingestor.Attrs, scales []uint64) {
	attrs = ingestor.Attrs{}
	add := func(m message) {
		c := p.body(m, "attribute message")
		name, typeMessage, spaceMessage := c.attribute()
		if string(name) == "REFERENCE_LIST" { // a scale's users: common, slow to parse and of no use
			return
		}
		t := typeMessage.datatype(0)
		raw := c.bytes(spaceMessage.dataspace().byteCount(t.size))
		switch {
		case p.err != nil:
		case string(name) == "DIMENSION_LIST" && t.class == classVariable && t.base.class == classReference:
			scales = p.dimensionScales(&t, raw)
		case !t.holdsReferences() && (t.class != classFloat || t.kind != ""):
			attrs[string(name)] = p.value(&t, raw)
		}
	}
	for _, m := range h {
		switch m.kind {
		case messageAttribute:
			add(m)
		case messageAttributeInfo:
			c := p.cursor("attribute info message", m.data)
			c.denseRecords(2, recordAttributeName, func(heap *fractalHeap, record cursor) {
				if id, flags := record.bytes(8), record.u8(); flags&flagShared != 0 {
					add(message{data: p.sharedMessage(messageAttribute, id)})
				} else {
					add(message{data: heap.object(id)})
				}
			})
		}
	}
	return attrs, scales
}

// attribute reads an attribute message (IV.A.2.m) up to its values.
func (c *cursor) attribute() (name []byte, typeMessage, spaceMessage cursor) {
	version, flags := c.version(1, 3), c.u8()
	nameSize, typeSize, spaceSize := c.u16(), c.u16(), c.u16()
	switch version {
	case 1:
		flags, nameSize, typeSize, spaceSize = 0, alignUp(nameSize, 8), alignUp(typeSize, 8), alignUp(spaceSize, 8)
	case 3:
		c.skip(1) // character set
	}
	name = untilNUL(c.bytes(nameSize))
	typeMessage = c.body(message{messageDatatype, (flags & 1) * flagShared, c.bytes(typeSize)}, "datatype")
	spaceMessage = c.body(message{messageDataspace, (flags >> 1 & 1) * flagShared, c.bytes(spaceSize)}, "dataspace")
	return name, typeMessage, spaceMessage
}

// dimensionScales returns the address of the first scale of each dimension, or 0 for none.
func (p *parser) dimensionScales(t *datatype, raw []byte) []uint64 {
	scales := make([]uint64, len(raw)/t.size)
	for d := range scales {
		references := p.variableLength(raw[d*t.size:][:t.size], t.base.size)
		scales[d] = littleEndian(references[:min(len(references), p.offsetSize)])
	}
	return scales
}

func (t *datatype) holdsReferences() bool {
	return t.class == classReference || t.base != nil && t.base.holdsReferences() ||
		t.class == classCompound && slices.ContainsFunc(t.members, member.holdsReferences)
}

// value decodes the elements in raw: one alone, and any other count as a flat slice.
func (p *parser) value(t *datatype, raw []byte) any {
	switch {
	case !p.spend(len(raw)):
		return nil
	case t.kind == ingestor.String && len(raw) == 0:
		return ""
	case t.kind == ingestor.String:
		return rawdata.Values(raw, t.size, func(element []byte) string { return p.text(t, element) })
	case t.class == classArray:
		return p.value(t.base, raw)
	case t.class == classVariable:
		return rawdata.Values(raw, t.size, func(element []byte) any {
			return p.value(t.base, p.variableLength(element, t.base.size))
		})
	case t.class == classCompound:
		return rawdata.Values(raw, t.size, func(element []byte) any { return p.record(t, element) })
	case !t.isPlain():
		raw = slices.Clone(raw)
		t.toLittleEndian(raw)
	}
	return rawdata.Numbers(t.kind, raw) // a type with no kind keeps its bytes
}

func (p *parser) record(t *datatype, element []byte) map[string]any {
	record := map[string]any{}
	for i := 0; i < len(t.members) && p.err == nil; i++ {
		m := t.members[i]
		record[m.name] = p.value(m.datatype, element[m.offset:][:m.size])
	}
	return record
}
