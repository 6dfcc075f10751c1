package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"
)

var (
	zstdEncoders [zstd.SpeedBestCompression + 1][2]sync.Pool // by speed, then checksum
	zstdDecoders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		return decoder
	}}
)

// AppendZstd encodes src as one zstd frame that states its size. The level is
// libzstd's, where 0 means 3.
func AppendZstd(dst, src []byte, level int, checksum bool) []byte {
	if level == 0 {
		level = 3
	}
	speed := zstd.EncoderLevelFromZstd(level)
	pool := &zstdEncoders[speed][0]
	if checksum {
		pool = &zstdEncoders[speed][1]
	}
	encoder, ok := pool.Get().(*zstd.Encoder)
	if !ok {
		encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(speed), zstd.WithEncoderCRC(checksum), zstd.WithEncoderConcurrency(1),
			zstd.WithZeroFrames(true), zstd.WithAllLitEntropyCompression(true), zstd.WithSingleSegment(true))
	}
	defer pool.Put(encoder)
	return encoder.EncodeAll(src, dst)
}

// emptyZstdFrame is a frame that decoders skip (RFC 8878, 3.1.2).
const emptyZstdFrame = "\x50\x2a\x4d\x18\x00\x00\x00\x00"

// addZstdChecksum gives the frame at dst[start:], which has none, that of its content.
func addZstdChecksum(dst []byte, start int, content []byte) []byte {
	const descriptor, hasChecksum = 4, 1 << 2
	dst[start+descriptor] |= hasChecksum
	return binary.LittleEndian.AppendUint32(dst, uint32(xxhash.Sum64(content)))
}

// Unzstd decodes zstd frames that must fill dst exactly.
func Unzstd(dst, src []byte) error {
	return exactly(dst, src, AppendUnzstd)
}

// AppendUnzstd decodes zstd frames of at most limit bytes in all.
func AppendUnzstd(dst, src []byte, limit int) ([]byte, error) {
	decoder := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(decoder)
	if cap(dst)-len(dst) < limit {
		if err := decoder.Reset(struct{ *bytes.Reader }{bytes.NewReader(src)}); err != nil {
			return dst, corrupt("zstd", err)
		}
		return appendAll(dst, decoder, limit, "zstd")
	}
	out, err := decoder.DecodeAll(src, dst[len(dst):len(dst):len(dst)+limit])
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(out) > limit:
		return dst, ErrTooLarge
	case err != nil:
		return dst, corrupt("zstd", err)
	}
	return append(dst, out...), nil
}
