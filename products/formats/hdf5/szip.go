package hdf5

import (
	"encoding/binary"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/aec"
	"github.com/firecube/firecube/storage/codec"
)

// undoSzip decodes a size and a CCSDS stream, in which each scan line is padded to whole blocks.
func undoSzip(f filter, dst, src []byte) ([]byte, error) {
	const bigEndian, nearestNeighbour = 16, 32
	flags, blockSize, bits, lineLength := f.parameter(0), f.parameter(1), f.parameter(2), f.parameter(3)
	if len(src) < 4 || int(binary.LittleEndian.Uint32(src)) > len(dst) || blockSize == 0 || lineLength == 0 {
		return nil, errBadStream
	}
	dst = dst[:binary.LittleEndian.Uint32(src)]
	options := aec.Options{
		Bits: bits, BlockSize: blockSize, Interval: ingestor.CeilDiv(lineLength, blockSize),
		Preprocess: flags&nearestNeighbour != 0,
	}
	out, inPlanes := dst, bits == 32 || bits == 64
	if inPlanes { // such wide numbers are coded as planes of bytes
		options.Bits, out = 8, codec.Buffer(len(dst))
		defer codec.Recycle(out)
	}
	size := 1 << log2(2*ingestor.CeilDiv(options.Bits, 8)-1) // 1, 2 or 4 bytes
	if len(out)%size != 0 {
		return nil, errBadStream
	}
	samples, rest := len(out)/size, out
	padded := samples/lineLength*options.Interval*blockSize + samples%lineLength
	err := aec.Decode(src[4:], padded, options, func(line []uint32) {
		for _, sample := range line[:min(len(line), lineLength)] {
			putLittleEndian(rest[:size], uint64(sample))
			rest = rest[size:]
		}
	})
	if err != nil {
		return nil, corruptf("%w", err)
	}
	if inPlanes {
		codec.Unshuffle(dst, out, bits/8)
	} else if flags&bigEndian != 0 && size > 1 {
		codec.SwapBytes(dst, size)
	}
	return dst, nil
}
