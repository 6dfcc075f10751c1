package rawdata

// Cursor reads the big-endian fields of a structure in order. Past the end of its data it gives zeros,
// so that a parser need only check once, after the last field.
type Cursor struct {
	// Data is what is left to read.
	Data []byte
	// IsShort says that a field went past the end.
	IsShort bool
}

// Bytes returns the next bytes, or nil if there are fewer.
func (c *Cursor) Bytes(count int) []byte {
	if count > len(c.Data) {
		c.Data, c.IsShort = nil, true
		return nil
	}
	taken := c.Data[:count]
	c.Data = c.Data[count:]
	return taken
}

// Uint returns an unsigned number of up to four bytes.
func (c *Cursor) Uint(size int) (value int) {
	for _, b := range c.Bytes(size) {
		value = value<<8 | int(b)
	}
	return value
}

// Uints returns count such numbers. It stops at the end of the data, so count may come from the file.
func (c *Cursor) Uints(count, size int) (values []int) {
	for ; count > 0 && !c.IsShort; count-- {
		values = append(values, c.Uint(size))
	}
	return values
}
