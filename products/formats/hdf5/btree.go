package hdf5

// The node types of version 1 B-trees and the record types of version 2.
const (
	nodeGroups = 0
	nodeChunks = 1

	recordHugeObject    = 1
	recordLinkName      = 5
	recordAttributeName = 8
	recordChunk         = 10
	recordFilteredChunk = 11
)

// walkBTree1 visits, in order, what the leaves of a version 1 B-tree (III.A.1) point to.
func (p *parser) walkBTree1(root uint64, nodeType, keySize int, visit func(key cursor, child uint64)) {
	prefixSize := 8 + 2*p.offsetSize
	var walk func(address uint64, above int)
	walk = func(address uint64, above int) {
		c := p.structure("B-tree node", "TREE", address, prefixSize)
		kind, level, count := c.u8(), c.u8(), c.u16()
		if kind != nodeType || level >= above || above < maxDepth && level != above-1 {
			p.corrupt("the B-tree node at address %d is out of place", address)
		}
		c = p.cursor("B-tree node", p.read(address+uint64(prefixSize), count*(keySize+p.offsetSize)))
		for c.more(1) {
			if key, child := c.sub(keySize), c.address(); level > 0 {
				walk(child, level)
			} else {
				visit(key, child)
			}
		}
	}
	walk(root, maxDepth)
}

// btree2 is a version 2 B-tree (III.A.2).
type btree2 struct {
	*parser
	recordSize int
	// countSize is the size of a child's own record count, and totalSizes, by
	// the child's depth, that of the count with its descendants.
	countSize  int
	totalSizes [maxDepth]int
}

// btree2Overhead is a node's signature, version, type and checksum.
const btree2Overhead = 10

// walkBTree2 visits the records of a version 2 B-tree in order.
func (p *parser) walkBTree2(address uint64, recordType int, visit func(record cursor)) {
	c := p.structure("B-tree header", "BTHD", address, 22+p.offsetSize+p.lengthSize)
	c.checksumAtEnd()
	c.version(0, 0)
	kind, nodeSize, recordSize, depth := c.u8(), c.u32(), c.u16(), c.u16()
	c.skip(2)
	root, count := c.address(), c.u16()
	if kind != recordType || recordSize == 0 || depth >= maxDepth || nodeSize < btree2Overhead {
		p.corrupt("the B-tree at address %d is of the wrong kind", address)
	}
	if p.err != nil || count == 0 {
		return
	}
	total := (nodeSize - btree2Overhead) / recordSize
	tree := btree2{parser: p, recordSize: recordSize, countSize: bytesFor(total)}
	for d := 1; d <= depth; d++ {
		pointer := tree.pointerSize(d)
		most := (nodeSize - btree2Overhead - pointer) / (recordSize + pointer)
		total = (most+1)*total + most
		tree.totalSizes[d] = bytesFor(total)
	}
	tree.walk(root, count, depth, visit)
}

func (t *btree2) pointerSize(depth int) int {
	if depth == 0 {
		return 0
	}
	return t.offsetSize + t.countSize + t.totalSizes[depth-1]
}

func (t *btree2) walk(address uint64, count, depth int, visit func(record cursor)) {
	signature := "BTIN"
	if depth == 0 {
		signature = "BTLF"
	}
	size := btree2Overhead + count*t.recordSize + (count+1)*t.pointerSize(depth)
	c := t.structure("B-tree node", signature, address, size)
	c.checksumAtEnd()
	c.skip(2)
	records := c.sub(count * t.recordSize)
	for i := 0; i <= count && t.err == nil; i++ {
		if depth > 0 {
			child, childCount := c.address(), c.count(t.countSize)
			c.skip(t.totalSizes[depth-1])
			t.walk(child, childCount, depth-1, visit)
		}
		if i < count {
			visit(records.sub(t.recordSize))
		}
	}
}
