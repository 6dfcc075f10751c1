package hdf5

import (
	"cmp"
	"slices"
	"strings"
)

// Any other kind of link leads out of the file.
const (
	hardLink = 0
	softLink = 1
)

type link struct {
	name    string
	kind    int
	order   uint64
	address uint64 // of a hard link
	path    string // of any other
}

// links lists a group's members, from a symbol table, its header or a heap.
func (p *parser) links(h header) []link {
	var links []link
	for _, m := range h {
		c := p.cursor("link message", m.data)
		switch m.kind {
		case messageLink:
			links = append(links, c.link())
		case messageSymbolTable:
			links = append(links, p.symbolTable(c.address(), c.address())...)
		case messageLinkInfo:
			c.denseRecords(8, recordLinkName, func(heap *fractalHeap, record cursor) {
				record.skip(4) // the name's hash
				stored := p.cursor("link message", heap.object(record.bytes(record.left())))
				links = append(links, stored.link())
			})
		}
	}
	slices.SortFunc(links, func(a, b link) int { return strings.Compare(a.name, b.name) })
	for i, l := range links {
		if l.name == "" || l.name == "." || strings.Contains(l.name, "/") || i > 0 && l.name == links[i-1].name {
			p.corrupt("a group has the bad or repeated name %q", l.name)
		}
	}
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(a.order, b.order) })
	return links
}

// denseRecords visits the name index that a link info or attribute info message points to.
func (c *cursor) denseRecords(orderSize, recordType int, visit func(heap *fractalHeap, record cursor)) {
	c.version(0, 0)
	if tracksOrder := c.u8()&1 != 0; tracksOrder {
		c.skip(orderSize)
	}
	if heapAddress, index := c.address(), c.address(); heapAddress != undefined {
		heap := c.fractalHeap(heapAddress)
		c.walkBTree2(index, recordType, func(record cursor) { visit(heap, record) })
	}
}

// link reads a link message (IV.A.2.g).
func (c *cursor) link() (l link) {
	c.version(1, 1)
	flags := c.u8()
	if flags&0x08 != 0 {
		l.kind = c.u8()
	}
	if flags&0x04 != 0 {
		l.order = c.unsigned(8)
	}
	if flags&0x10 != 0 {
		c.skip(1) // character set
	}
	l.name = string(c.bytes(c.count(1 << (flags & 3))))
	switch l.kind {
	case hardLink:
		l.address = c.address()
	case softLink:
		l.path = string(c.bytes(c.u16()))
	default:
		target := c.bytes(c.u16())
		l.path = string(untilNUL(target[min(1, len(target)):]))
	}
	return l
}

// symbolTable lists a group of the old kind (III.B, III.C, III.D).
func (p *parser) symbolTable(tree, heapAddress uint64) (links []link) {
	c := p.structure("local heap", "HEAP", heapAddress, 8+2*p.lengthSize+p.offsetSize)
	c.skip(4)
	size, _, address := c.length(), c.unsigned(p.lengthSize), c.address()
	names := p.read(address, size)
	nameAt := func(offset int) string {
		heap := p.cursor("local heap", names)
		heap.skip(offset)
		name := heap.name(1)
		p.spend(len(name))
		return name
	}
	const cachesSoftLink = 2
	entrySize := p.lengthSize + p.offsetSize + 24
	p.walkBTree1(tree, nodeGroups, p.lengthSize, func(_ cursor, child uint64) {
		node := p.structure("symbol table node", "SNOD", child, 8)
		node.skip(2)
		entries := p.cursor("symbol table node", p.read(child+8, node.u16()*entrySize))
		for entries.more(entrySize) {
			entry := entries.sub(entrySize)
			l := link{name: nameAt(entry.length()), address: entry.address()}
			if entry.u32() == cachesSoftLink {
				entry.skip(4)
				l.kind, l.path = softLink, nameAt(entry.u32())
			}
			links = append(links, l)
		}
	})
	return links
}
