package hdf5

// variableLength returns the elements, of elementSize bytes each, that a
// variable-length value keeps in the global heap.
func (p *parser) variableLength(value []byte, elementSize int) []byte {
	c := p.cursor("variable-length value", value)
	count, address, index := c.u32(), c.address(), c.u32()
	if count == 0 || address == 0 || address == undefined {
		return nil
	}
	objects := p.collection(address)
	if index >= len(objects) || count > len(objects[index])/elementSize {
		p.corrupt("the global heap at address %d lacks object %d", address, index)
		return nil
	}
	if !p.spend(count * elementSize) {
		return nil
	}
	return objects[index][:count*elementSize]
}

// collection returns the objects of a global heap collection (III.E) by index.
func (p *parser) collection(address uint64) [][]byte {
	if objects, found := p.collections[address]; found {
		return objects
	}
	prefixSize := alignUp(8+p.lengthSize, 8) // of the collection and of each object
	c := p.structure("global heap", "GCOL", address, prefixSize)
	c.version(1, 1)
	c.skip(3)
	c = p.cursor("global heap", p.read(address, c.length()))
	objects := make([][]byte, 0, 32)
	for c.skip(prefixSize); c.more(prefixSize); {
		prefix := c.sub(prefixSize)
		index := prefix.u16()
		if index == 0 { // free space, to the end
			break
		}
		prefix.skip(6)
		size := prefix.length()
		if missing := index + 1 - len(objects); missing > 0 && p.spend(8*missing) {
			objects = append(objects, make([][]byte, missing)...)
		}
		if object := c.bytes(size); p.err == nil {
			objects[index] = object
		}
		c.skip(min(alignUp(size, 8)-size, c.left()))
	}
	if p.collections == nil {
		p.collections = map[uint64][][]byte{}
	}
	p.collections[address] = objects
	return objects
}
