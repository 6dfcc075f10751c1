package hdf4

import (
	"bytes"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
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
	count := c.Uint(2)
	tags, refs := c.Uints(count, 2), c.Uints(count, 2)
	g := group{name: readName(c), class: readName(c)}
	if err := checkLength(c, "a Vgroup"); err != nil {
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

// attributes reads the tables among a group's members that are attributes. Owner is the type of their dataset, if any.
// The library gives a native type only to the fill value and the range of a native dataset, whose type states the
// byte order. Other native attributes are left out.
func (f *file) attributes(g group, owner numberType) (attrs ingestor.Attrs, leftOut []string, _ error) {
	attrs = ingestor.Attrs{}
	for _, ref := range g.refs(tagTable) {
		t, err := f.table(ref)
		if err != nil {
			return nil, nil, err
		}
		if t.class != "Attr0.0" || len(t.fields) != 1 {
			continue
		}
		if only := &t.fields[0]; only.isNative {
			if only.kind != owner.kind {
				leftOut = append(leftOut, t.name)
				continue
			}
			only.numberType = owner
		}
		columns, err := f.columns(t)
		if err != nil {
			return nil, nil, err
		}
		if kind := t.fields[0].kind; kind == rawdata.Char {
			attrs[t.name] = string(bytes.TrimRight(columns[0], "\x00"))
		} else {
			attrs[t.name] = rawdata.Numbers(kind, columns[0])
		}
	}
	return attrs, leftOut, nil
}
