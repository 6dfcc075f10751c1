package hdf5

import "github.com/firecube/firecube/ingestor"

// chunkArray is what the fixed array (VII.C) and the extensible array (VII.D)
// share: data blocks of entries, which are split into pages when they are large.
type chunkArray struct {
	*indexReader
	entrySize   int
	pageEntries int
	// prefixSize is a block's signature, version, client, header address and any offset.
	prefixSize int
}

func (r *indexReader) newChunkArray(entrySize, pageBits int) chunkArray {
	if entrySize < r.offsetSize || pageBits > 30 {
		r.corrupt("the chunk index of dataset %q has an impossible shape", r.d.Name)
		entrySize, pageBits = 1, 0
	}
	return chunkArray{r, entrySize, 1 << pageBits, 6 + r.offsetSize}
}

// block returns a cursor over the size bytes between a block's prefix and its checksum.
func (a *chunkArray) block(signature string, address uint64, size int) cursor {
	c := a.structure("chunk index block", signature, address, a.prefixSize+size+checksumSize)
	c.checksumAtEnd()
	c.skip(a.prefixSize - len(signature))
	return c
}

func (a *chunkArray) addEntries(c cursor, first int) {
	for number := first; c.more(a.entrySize); number++ {
		chunk := a.entry(c.sub(a.entrySize))
		chunk.number = number
		a.add(chunk)
	}
}

// addPages adds count entries from the pages at an address. Only those whose bit is set were written.
func (a *chunkArray) addPages(address uint64, first, count int, bitmap []byte, bit int) {
	for done := 0; done < count && a.err == nil; done, bit = done+a.pageEntries, bit+1 {
		size := min(a.pageEntries, count-done)*a.entrySize + checksumSize
		if bitmap[bit/8]&(0x80>>(bit%8)) != 0 {
			page := a.cursor("chunk index page", a.read(address, size))
			page.checksumAtEnd()
			a.addEntries(page, first+done)
		}
		address += uint64(size)
	}
}

// bitmapSize is the bytes that mark the pages of a data block, and 0 if it has none.
func (a *chunkArray) bitmapSize(entries int) int {
	if entries <= a.pageEntries {
		return 0
	}
	return ingestor.CeilDiv(ingestor.CeilDiv(entries, a.pageEntries), 8)
}

func (r *indexReader) readFixedArray() {
	c := r.structure("fixed array", "FAHD", r.d.layout.address, 12+r.lengthSize+r.offsetSize)
	c.checksumAtEnd()
	c.skip(2)
	a := r.newChunkArray(c.u8(), c.u8())
	count, address := c.length(), c.address()
	switch bitmapSize := a.bitmapSize(count); {
	case address == undefined:
	case bitmapSize == 0:
		a.addEntries(a.block("FADB", address, count*a.entrySize), 0)
	default:
		c = a.block("FADB", address, bitmapSize)
		a.addPages(address+uint64(a.prefixSize+bitmapSize+checksumSize), 0, count, c.bytes(bitmapSize), 0)
	}
}

func (r *indexReader) readExtensibleArray() {
	c := r.structure("extensible array", "EAHD", r.d.layout.address, 16+6*r.lengthSize+r.offsetSize)
	c.checksumAtEnd()
	c.skip(2)
	entrySize, numberBits, inIndex, minEntries, minBlocks := c.u8(), c.u8(), c.u8(), c.u8(), c.u8()
	a := r.newChunkArray(entrySize, c.u8())
	c.skip(6 * r.lengthSize) // statistics
	address := c.address()

	// Row n has 2^(n/2) data blocks. The index block points to those of the
	// first rows itself, and to a secondary block for each of the others.
	rows, directRows := 1+numberBits-log2(minEntries), 2*log2(minBlocks)
	if numberBits > 48 || minEntries == 0 || minBlocks == 0 || rows < directRows {
		r.corrupt("the chunk index of dataset %q has an impossible shape", r.d.Name)
	}
	if address == undefined || r.err != nil {
		return
	}
	c = a.block("EAIB", address, inIndex*entrySize+(2*(minBlocks-1)+rows-directRows)*r.offsetSize)
	a.addEntries(c.sub(inIndex*entrySize), 0)
	a.prefixSize += ingestor.CeilDiv(numberBits, 8)
	for row, first := 0, inIndex; row < rows; row++ {
		blocks, entries := 1<<(row/2), minEntries<<((row+1)/2)
		if row < directRows {
			a.addDataBlocks(c.sub(blocks*r.offsetSize), first, entries, nil)
		} else if secondary := c.address(); secondary != undefined {
			bitmapSize := blocks * a.bitmapSize(entries)
			block := a.block("EASB", secondary, bitmapSize+blocks*r.offsetSize)
			bitmap := block.bytes(bitmapSize)
			a.addDataBlocks(block, first, entries, bitmap)
		}
		first += blocks * entries
	}
}

func (a *chunkArray) addDataBlocks(addresses cursor, first, entries int, bitmap []byte) {
	for i := 0; addresses.more(1); i++ {
		switch address := addresses.address(); {
		case address == undefined:
		case len(bitmap) == 0:
			a.addEntries(a.block("EADB", address, entries*a.entrySize), first+i*entries)
		default:
			pages := address + uint64(a.prefixSize+checksumSize)
			a.addPages(pages, first+i*entries, entries, bitmap, i*(entries/a.pageEntries))
		}
	}
}
