package codec

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/firecube/firecube/storage/codec/internal/inflate"
)

// Inflate decodes a zlib stream that must fill dst exactly, and checks its Adler-32.
func Inflate(dst, src []byte) error {
	return exactly(dst, src, AppendInflated)
}

// AppendInflated decodes a zlib stream of at most limit bytes. It starts again
// whenever it runs out of room, so it is fastest when dst has the capacity.
func AppendInflated(dst, src []byte, limit int) ([]byte, error) {
	const usualRatio = 4
	for room := max(cap(dst)-len(dst), usualRatio*len(src)); ; room *= usualRatio {
		room = min(room, limit)
		dst = slices.Grow(dst, room)
		n, err := inflate.Zlib(dst[len(dst):][:room], src)
		switch {
		case err == nil:
			return dst[:len(dst)+n], nil
		case !errors.Is(err, inflate.ErrFull):
			return dst, corrupt("zlib", err)
		case room == limit:
			return dst, ErrTooLarge
		}
	}
}

// AppendGunzipped decodes gzip members of at most limit bytes in all.
func AppendGunzipped(dst, src []byte, limit int) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return dst, corrupt("gzip", err)
	}
	return appendAll(dst, r, limit, "gzip")
}

// AppendUnbzipped decodes a bzip2 stream of at most limit bytes.
func AppendUnbzipped(dst, src []byte, limit int) ([]byte, error) {
	return appendAll(dst, bzip2.NewReader(bytes.NewReader(src)), limit, "bzip2")
}

func appendAll(dst []byte, r io.Reader, limit int, format string) ([]byte, error) {
	for start := len(dst); ; {
		if len(dst) == cap(dst) {
			var next [1]byte
			if _, err := io.ReadFull(r, next[:]); err == io.EOF {
				return dst, nil
			} else if err != nil {
				return dst, corrupt(format, err)
			}
			dst = append(dst, next[0])
		}
		n, err := r.Read(dst[len(dst):cap(dst)])
		dst = dst[:len(dst)+n]
		switch {
		case len(dst)-start > limit:
			return dst, ErrTooLarge
		case err == io.EOF:
			return dst, nil
		case err != nil:
			return dst, corrupt(format, err)
		}
	}
}

// exactly fills dst with what an appending decoder makes of src.
func exactly(dst, src []byte, decode func(dst, src []byte, limit int) ([]byte, error)) error {
	out, err := decode(dst[:0:len(dst)], src, len(dst))
	if err == nil && len(out) != len(dst) {
		return fmt.Errorf("%w: it holds %d bytes, not %d", ErrCorrupt, len(out), len(dst))
	}
	copy(dst, out)
	return err
}

func corrupt(format string, cause any) error {
	return fmt.Errorf("%w (%s: %v)", ErrCorrupt, format, cause)
}

type deflater interface {
	io.WriteCloser
	Reset(io.Writer)
}

var zlibWriters, gzipWriters [zlib.BestCompression + 1]sync.Pool

// AppendZlib encodes src as a zlib stream, at a level from 0 to 9.
func AppendZlib(dst, src []byte, level int) []byte {
	return appendDeflated(dst, src, level, zlibWriters[:], zlib.NewWriterLevel)
}

// AppendGzip encodes src as a gzip member, at a level from 0 to 9.
func AppendGzip(dst, src []byte, level int) []byte {
	return appendDeflated(dst, src, level, gzipWriters[:], gzip.NewWriterLevel)
}

// appendDeflated drops errors because the level is in range and memory takes any write.
func appendDeflated[W deflater](dst, src []byte, level int, pools []sync.Pool, create func(io.Writer, int) (W, error)) []byte {
	if level < 0 {
		level = 6 // zlib's default, which its users spell -1
	}
	level = min(level, zlib.BestCompression)
	w, ok := pools[level].Get().(W)
	if !ok {
		w, _ = create(nil, level)
	}
	defer pools[level].Put(w)
	out := bytes.NewBuffer(dst)
	w.Reset(out)
	_, _ = w.Write(src)
	_ = w.Close()
	return out.Bytes()
}
