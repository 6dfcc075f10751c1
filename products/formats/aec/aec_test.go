package aec

import "testing"

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\x10\x00\x0f\xff\xff"), uint8(16), uint8(8), uint8(2), uint8(1), uint16(16))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff"), uint8(3), uint8(8), uint8(1), uint8(15), uint16(8))
	f.Fuzz(func(t *testing.T, stream []byte, bits, blockSize, interval, flags uint8, count uint16) {
		options := Options{
			Bits: int(bits), BlockSize: int(blockSize), Interval: int(interval),
			Preprocess: flags&1 != 0, Signed: flags&2 != 0, Restricted: flags&4 != 0, PadInterval: flags&8 != 0,
		}
		emitted := 0
		err := Decode(stream, int(count), options, func(samples []uint32) { emitted += len(samples) })
		if err == nil && emitted != int(count) {
			t.Errorf("it gave %d of %d samples", emitted, count)
		}
	})
}
