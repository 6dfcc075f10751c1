package runzstd

import "encoding/binary"

// appendUint adds the low n bytes of value.
func appendUint(dst []byte, value uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, value)[:len(dst)+n]
}

// bitWriter adds bits, lowest first, in the spare capacity of a slice, which must be
// enough. Its methods pass it by value so that it stays in registers.
type bitWriter struct {
	pending uint64
	count   uint // of pending bits, at most 7 after a flush and 63 before
	at      int
}

// add takes a value that fits in the given number of bits.
func (w bitWriter) add(value uint64, bits uint) bitWriter {
	return bitWriter{w.pending | value<<(w.count&63), w.count + bits, w.at}
}

// addLow takes the lowest bits of any value.
func (w bitWriter) addLow(value uint64, bits byte) bitWriter {
	return w.add(value&(1<<(bits&63)-1), uint(bits))
}

func (w bitWriter) flush(dst []byte) bitWriter {
	binary.LittleEndian.PutUint64(dst[w.at:w.at+8], w.pending)
	return bitWriter{w.pending >> (w.count & 56), w.count & 7, w.at + int(w.count/8)}
}

// pad returns dst with all the bits, up to a whole byte.
func (w bitWriter) pad(dst []byte) []byte {
	w = w.flush(dst)
	return dst[:w.at+int(w.count+7)/8]
}

// end closes a stream that is read backwards, from its last set bit.
func (w bitWriter) end(dst []byte) []byte { return w.add(1, 1).pad(dst) }
