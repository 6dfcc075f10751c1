package hdf5

// The header messages that the reader uses (IV.A.2).
const (
	messageDataspace     = 0x01
	messageLinkInfo      = 0x02
	messageDatatype      = 0x03
	messageOldFillValue  = 0x04
	messageFillValue     = 0x05
	messageLink          = 0x06
	messageExternalFiles = 0x07
	messageLayout        = 0x08
	messageFilters       = 0x0b
	messageAttribute     = 0x0c
	messageSharedTable   = 0x0f
	messageContinuation  = 0x10
	messageSymbolTable   = 0x11
	messageAttributeInfo = 0x15
	lastKnownMessage     = 0x18

	flagShared         = 0x02
	flagMustUnderstand = 0x80
)

type message struct {
	kind  int
	flags int
	data  []byte
}

// header is an object's messages, from all its blocks.
type header []message

// header reads an object header (IV.A.1).
func (p *parser) header(address uint64) header { return p.appendHeader(make(header, 0, 16), address) }

func (p *parser) appendHeader(messages header, address uint64) header {
	first, version, orderSize := p.firstHeaderBlock(address)
	messages = first.messages(messages, version, orderSize)
	for i := 0; i < len(messages) && p.err == nil; i++ {
		if messages[i].kind != messageContinuation {
			continue
		}
		c := p.cursor("continuation message", messages[i].data)
		var block cursor
		if next, size := c.address(), c.length(); version == 1 {
			block = p.cursor("header block", p.read(next, size))
		} else {
			block = p.structure("header block", "OCHK", next, size)
			block.checksumAtEnd()
		}
		messages = block.messages(messages, version, orderSize)
	}
	return messages
}

// firstHeaderBlock returns a cursor at the first message, and the size of a message's creation order.
func (p *parser) firstHeaderBlock(address uint64) (block cursor, version, orderSize int) {
	const oldPrefixSize = 16
	c := p.cursor("header", p.read(address, oldPrefixSize))
	if string(c.bytes(4)) != "OHDR" {
		c.at = 0
		c.version(1, 1)
		c.skip(7)
		return p.cursor("header", p.read(address+oldPrefixSize, c.u32())), 1, 0
	}
	c.version(2, 2)
	flags := c.u8()
	sizeAt, sizeSize := c.at, 1<<(flags&3)
	if flags&0x20 != 0 {
		sizeAt += 16 // times
	}
	if flags&0x10 != 0 {
		sizeAt += 4 // attribute storage thresholds
	}
	if flags&0x04 != 0 {
		orderSize = 2
	}
	c = p.cursor("header", p.read(address+uint64(sizeAt), sizeSize))
	block = p.cursor("header", p.read(address, sizeAt+sizeSize+c.count(sizeSize)+checksumSize))
	block.checksumAtEnd()
	block.skip(sizeAt + sizeSize)
	return block, 2, orderSize
}

func (c *cursor) messages(messages header, version, orderSize int) header {
	kindSize, trailer := 1, orderSize
	if version == 1 {
		kindSize, trailer = 2, 3
	}
	for c.more(kindSize+3+trailer) && c.spend(0) {
		kind, size, flags := c.count(kindSize), c.u16(), c.u8()
		c.skip(trailer)
		if kind > lastKnownMessage && flags&flagMustUnderstand != 0 {
			c.corrupt("an object needs the unknown header message %d", kind)
		}
		if data := c.bytes(size); kind != 0 {
			messages = append(messages, message{kind, flags, data})
		}
	}
	return messages
}

func (h header) find(kind int) (message, bool) {
	for _, m := range h {
		if m.kind == kind {
			return m, true
		}
	}
	return message{}, false
}

func (h header) has(kind int) bool {
	_, found := h.find(kind)
	return found
}

// open returns a cursor over the first message of a kind; it is empty if there is none.
func (p *parser) open(h header, kind int, what string) cursor {
	m, _ := h.find(kind)
	return p.body(m, what)
}

// body returns a cursor over a message's content, wherever that is kept (IV.A.2).
func (p *parser) body(m message, what string) cursor {
	const inSharedHeap = 1
	for m.flags&flagShared != 0 && p.err == nil {
		c := p.cursor("shared message", m.data)
		version, place := c.version(1, 3), c.u8()
		if version == 3 && place == inSharedHeap {
			return p.cursor(what, p.sharedMessage(m.kind, c.bytes(8)))
		}
		if version == 1 {
			c.skip(6 + p.lengthSize)
		}
		m, _ = p.header(c.address()).find(m.kind)
	}
	return p.cursor(what, m.data)
}

// sharedMessage finds a message through the file's table of shared messages (III.I).
func (p *parser) sharedMessage(kind int, id []byte) []byte {
	if p.sharedHeaps == nil {
		p.sharedHeaps = map[int]*fractalHeap{}
		p.readSharedTable()
	}
	if kind == messageOldFillValue {
		kind = messageFillValue
	}
	if p.sharedHeaps[kind] == nil {
		p.corrupt("a shared message of type %d has no heap", kind)
		return nil
	}
	return p.sharedHeaps[kind].object(id)
}

func (p *parser) readSharedTable() {
	m, _ := p.header(p.extension).find(messageSharedTable)
	c := p.cursor("shared message table", m.data)
	c.version(0, 0)
	address, indexes := c.address(), c.u8()
	c = p.structure("shared message table", "SMTB", address, 4+indexes*(14+2*p.offsetSize)+checksumSize)
	for c.checksumAtEnd(); c.more(1); {
		c.skip(2)
		kinds := c.u16()
		c.skip(10 + p.offsetSize)
		if heapAddress := c.address(); heapAddress != undefined {
			heap := p.fractalHeap(heapAddress)
			for kind := range 16 {
				if kinds&(1<<kind) != 0 {
					p.sharedHeaps[kind] = heap
				}
			}
		}
	}
}
