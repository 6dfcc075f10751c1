package codec

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// Compressor names what compresses the streams of a Blosc frame, as Zarr spells it.
type Compressor string

// The compressors that [Blosc] can encode with.
const (
	Zstd  Compressor = "zstd"
	Zlib  Compressor = "zlib"
	LZ4   Compressor = "lz4"
	LZ4HC Compressor = "lz4hc"
)

// ShuffleMode is how Blosc rearranges elements before compressing them.
type ShuffleMode int

// The shuffle modes, with c-blosc's numbers.
const (
	NoShuffle ShuffleMode = iota
	ByteShuffle
	BitShuffle
)

// MaxBloscSize is the most that one frame written here holds: c-blosc's largest block.
const MaxBloscSize = (math.MaxInt32 - 255*4) / 3

// BloscPrefixSize is what a frame of one stream adds to that stream.
const BloscPrefixSize = bloscHeaderSize + 4 + 4

const (
	bloscHeaderSize = 16
	bloscVersion    = 2

	flagByteShuffle = 1 << 0
	flagCopied      = 1 << 1
	flagBitShuffle  = 1 << 2
	flagUnsplit     = 1 << 4
	formatShift     = 5
)

// The formats of streams, as the header numbers them.
const (
	formatBloscLZ = iota
	formatLZ4
	formatSnappy
	formatZlib
	formatZstd
)

// Blosc writes Blosc1 frames of a single block, so that a byte-shuffled frame has
// the layout of [Shuffle] and each plane is a stream of its own.
//
// A frame names its own compressor, and readers follow that and not the array's
// metadata. So a Compressor that only has a decoder here is written as LZ4. The same
// holds for the shuffle, which zstd at level 1 leaves out where a frame is smaller without.
type Blosc struct {
	Compressor Compressor
	Level      int // 0 (store) to 9
	Shuffle    ShuffleMode
	TypeSize   int // bytes in an element
	// Checksum makes every stream of Zstd a frame with a checksum, which any reader verifies.
	Checksum bool
}

// Encode appends a frame that holds the elements in src.
func (b Blosc) Encode(dst, src []byte) ([]byte, error) {
	h, err := b.header(len(src))
	if err != nil {
		return dst, err
	}
	if h.flags&flagCopied != 0 || !h.byteShuffled() && !h.bitShuffled() {
		return b.appendFrame(dst, h, src), nil
	}
	block := Buffer(len(src))
	defer Recycle(block)
	if h.byteShuffled() {
		Shuffle(block, src, h.typeSize)
	} else {
		shuffleBits(block, src, h.typeSize, false)
	}
	return b.appendFrame(dst, h, block), nil
}

// EncodePlanes is Encode for elements that [Shuffle] has rearranged by b.TypeSize.
// With ByteShuffle it compresses them as they are.
func (b Blosc) EncodePlanes(dst, planes []byte) ([]byte, error) {
	h, err := b.header(len(planes))
	if err != nil {
		return dst, err
	}
	if h.byteShuffled() && h.flags&flagCopied == 0 {
		return b.appendFrame(dst, h, planes), nil
	}
	if b.TypeSize <= 1 {
		return b.Encode(dst, planes)
	}
	elements := Buffer(len(planes))
	defer Recycle(elements)
	Unshuffle(elements, planes, b.TypeSize)
	return b.Encode(dst, elements)
}

// WrapZlib appends a frame around a zlib stream that inflates to size bytes, such as
// an HDF5 chunk. With ByteShuffle those bytes are planes, otherwise elements. The
// stream is not checked.
func (b Blosc) WrapZlib(dst, stream []byte, size int) ([]byte, error) {
	b.Compressor, b.Level = Zlib, max(b.Level, 1)
	if b.Shuffle != ByteShuffle {
		b.Shuffle = NoShuffle
	}
	h, err := b.header(size)
	if err != nil {
		return dst, err
	}
	// Readers take a stream as long as its content for raw, and cannot unshuffle wide types.
	if len(stream) == size || size < shortestStream || b.TypeSize > math.MaxUint8 {
		content := Buffer(size)
		defer Recycle(content)
		if err := Inflate(content, stream); err != nil {
			return dst, err
		}
		if b.Shuffle == ByteShuffle {
			return b.EncodePlanes(dst, content)
		}
		return b.Encode(dst, content)
	}
	h.flags |= flagUnsplit
	h.frameSize = BloscPrefixSize + len(stream)
	dst = binary.LittleEndian.AppendUint32(h.append(dst), bloscHeaderSize+4)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(stream)))
	return append(dst, stream...), nil
}

func (b Blosc) header(size int) (bloscHeader, error) {
	if size > MaxBloscSize {
		return bloscHeader{}, fmt.Errorf("a chunk of %d bytes is over Blosc's limit of %d; choose smaller chunks", size, MaxBloscSize)
	}
	h := bloscHeader{typeSize: b.TypeSize, size: size, blockSize: max(size, 1)}
	if h.typeSize < 1 || h.typeSize > math.MaxUint8 {
		h.typeSize = 1
	}
	switch b.Compressor {
	case Zstd:
		h.flags = formatZstd << formatShift
	case Zlib:
		h.flags = formatZlib << formatShift
	default:
		h.flags = formatLZ4 << formatShift
	}
	switch b.Shuffle {
	case ByteShuffle:
		h.flags |= flagByteShuffle
	case BitShuffle:
		h.flags |= flagBitShuffle
	}
	if b.Shuffle == NoShuffle || size%h.typeSize != 0 || h.streams(size) == 1 {
		h.flags |= flagUnsplit
	}
	if b.Level == 0 || size == 0 || size < shortestStream && !b.checks() {
		h.flags |= flagCopied
	}
	return h, nil
}

// appendFrame compresses a block that is already shuffled as h says.
func (b Blosc) appendFrame(dst []byte, h bloscHeader, block []byte) []byte {
	if h.flags&flagCopied != 0 {
		h.frameSize = bloscHeaderSize + len(block)
		return append(h.append(dst), block...)
	}
	start := len(dst)
	dst = binary.LittleEndian.AppendUint32(h.append(dst), bloscHeaderSize+4)
	if b.Compressor == Zstd && b.Level == 1 {
		dst, h.flags = b.appendSmallest(dst, h, block)
	} else {
		streams := h.streams(len(block))
		for stream := range slices.Chunk(block, len(block)/streams) {
			dst = b.appendStream(dst, stream, b.compress)
		}
	}
	h.frameSize = len(dst) - start
	h.append(dst[:start])
	return dst
}

func (b Blosc) compress(dst, src []byte) []byte {
	switch b.Compressor {
	case Zstd:
		return AppendZstd(dst, src, 2*b.Level-1, false) // c-blosc's scale
	case Zlib:
		return AppendZlib(dst, src, b.Level)
	}
	return appendLZ4(dst, src)
}

func (b Blosc) checks() bool { return b.Checksum && b.Compressor == Zstd }

// appendStream writes a length and then src, raw unless it shrinks or has a checksum:
// a reader knows a raw stream by its length alone.
func (b Blosc) appendStream(dst, src []byte, compress func(dst, src []byte) []byte) []byte {
	start := len(dst) + 4
	dst = compress(append(dst, 0, 0, 0, 0), src)
	if b.checks() {
		if dst = addZstdChecksum(dst, start, src); len(dst)-start == len(src) {
			dst = append(dst, emptyZstdFrame...)
		}
	} else if len(dst)-start >= len(src) {
		dst = append(dst[:start], src...)
	}
	binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// EncodedBound is room enough for any encoder here to append its result for size
// bytes without growing the slice.
func EncodedBound(size int) int {
	return size + size>>7 + 1024
}
