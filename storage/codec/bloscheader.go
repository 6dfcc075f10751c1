package codec

import (
	"encoding/binary"
	"fmt"
)

// A reader expects one stream for each byte of the type only within these limits.
const (
	mostStreams    = 16
	shortestStream = 128
)

// bloscHeader starts a frame. The offset of each block follows it, and a block is
// a series of streams, each behind its length.
type bloscHeader struct {
	flags                                byte
	typeSize, size, blockSize, frameSize int
}

func (h bloscHeader) append(dst []byte) []byte {
	const streamVersion = 1 // the same for every compressor
	dst = append(dst, bloscVersion, streamVersion, h.flags, byte(h.typeSize))
	for _, field := range [...]int{h.size, h.blockSize, h.frameSize} {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(field))
	}
	return dst
}

func parseBloscHeader(frame []byte) (bloscHeader, error) {
	if len(frame) < bloscHeaderSize {
		return bloscHeader{}, corrupt("blosc", "no header")
	}
	h := bloscHeader{frame[2], int(frame[3]), int32At(frame, 4), int32At(frame, 8), int32At(frame, 12)}
	switch {
	case frame[0] > bloscVersion:
		return h, corrupt("blosc", fmt.Sprintf("format version %d is not Blosc1", frame[0]))
	case h.frameSize > len(frame):
		return h, corrupt("blosc", "cut short")
	case h.frameSize < bloscHeaderSize || h.size < 0 || h.size > 0 && (h.blockSize <= 0 || h.typeSize == 0):
		return h, corrupt("blosc", "bad header")
	}
	return h, nil
}

func int32At(b []byte, offset int) int {
	return int(int32(binary.LittleEndian.Uint32(b[offset:])))
}

func (h bloscHeader) byteShuffled() bool { return h.flags&flagByteShuffle != 0 && h.typeSize > 1 }
func (h bloscHeader) bitShuffled() bool  { return h.flags&flagBitShuffle != 0 }

// streams is the number of streams in a block of the given length. A shorter last
// block is never split.
func (h bloscHeader) streams(length int) int {
	if h.flags&flagUnsplit != 0 || length != h.blockSize || h.typeSize > mostStreams || length/h.typeSize < shortestStream {
		return 1
	}
	return h.typeSize
}
