package hdf5

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/storage/codec"
)

// The filters' numbers, as The HDF Group registers them.
const (
	filterDeflate     = 1
	filterShuffle     = 2
	filterFletcher32  = 3
	filterSzip        = 4
	filterNbit        = 5
	filterScaleOffset = 6
	filterBzip2       = 307
	filterLZF         = 32000
	filterBlosc       = 32001
	filterLZ4         = 32004
	filterZstd        = 32015

	firstNamedFilter = 256
	maxFilters       = 32
)

type filter struct {
	id         int
	name       string
	parameters []int
}

// parameter returns 0 for one that is missing.
func (f filter) parameter(i int) int {
	if i >= len(f.parameters) {
		return 0
	}
	return f.parameters[i]
}

// filters reads a filter pipeline message (IV.A.2.l).
func (c *cursor) filters() []filter {
	version, count := c.version(1, 2), c.u8()
	if version == 1 {
		c.skip(6)
	}
	if count > maxFilters {
		c.corrupt("a dataset has %d filters", count)
		return nil
	}
	filters := make([]filter, count)
	for i := range filters {
		f, nameSize := &filters[i], 0
		f.id = c.u16()
		if version == 1 || f.id >= firstNamedFilter {
			nameSize = c.u16()
		}
		c.skip(2) // flags
		parameters := c.u16()
		f.name = string(untilNUL(c.bytes(nameSize)))
		f.parameters = c.sizes(min(parameters, c.left()), 4)
		if version == 1 {
			c.skip(4 * (parameters % 2))
		}
	}
	return filters
}

// A decoder undoes a filter into dst, which is at least as long as the result
// should be, and returns the part that it filled.
type decoder func(f filter, dst, src []byte) ([]byte, error)

func (f filter) decoder() decoder {
	switch f.id {
	case filterDeflate:
		return appending(codec.AppendInflated)
	case filterZstd:
		return appending(codec.AppendUnzstd)
	case filterShuffle:
		return undoShuffle
	case filterBlosc:
		return undoBlosc
	case filterBzip2:
		return appending(codec.AppendUnbzipped)
	case filterLZ4:
		return undoLZ4
	case filterLZF:
		return undoLZF
	case filterSzip:
		return undoSzip
	case filterNbit:
		return undoNbit
	case filterScaleOffset:
		return undoScaleOffset
	}
	return nil
}

func (f filter) whyUnreadable() error {
	if f.id != filterFletcher32 && f.decoder() == nil {
		return fmt.Errorf("it is compressed with HDF5 filter %d %.40q, which is not supported", f.id, f.name)
	}
	return nil
}

// undoFilters decodes a stored chunk, which must fill dst exactly.
func undoFilters(filters []filter, dst, data []byte) (err error) {
	for i, f := range slices.Backward(filters) {
		if f.id == filterFletcher32 {
			data, err = verifyFletcher32(data)
		} else {
			out := dst
			if i > 0 {
				out = codec.Buffer(sizeAfter(filters[:i], len(dst)))
				defer codec.Recycle(out)
			}
			data, err = f.decoder()(f, out, data)
		}
		if errors.Is(err, codec.ErrCorrupt) || errors.Is(err, codec.ErrTooLarge) {
			return corruptf("%w", err)
		} else if err != nil {
			return err
		}
	}
	if len(data) != len(dst) {
		return errWrongSize
	}
	if &data[0] != &dst[0] {
		copy(dst, data)
	}
	return nil
}

// sizeAfter is the most that filters make of size bytes.
func sizeAfter(filters []filter, size int) int {
	compressed := false
	for _, f := range filters {
		switch f.id {
		case filterShuffle:
		case filterFletcher32:
			size += checksumSize
		default:
			compressed = true
		}
	}
	if compressed {
		return size + size/8 + 1024
	}
	return size
}

var errBadStream = errors.New("the file is corrupt: the chunk cannot be decompressed")

func appending(decode func(dst, src []byte, limit int) ([]byte, error)) decoder {
	return func(_ filter, dst, src []byte) ([]byte, error) { return decode(dst[:0:len(dst)], src, len(dst)) }
}

func verifyFletcher32(data []byte) ([]byte, error) {
	if len(data) < checksumSize {
		return nil, errWrongSize
	}
	var sum fletcher32
	n, _ := sum.Write(data[:len(data)-checksumSize]) // it cannot fail
	return data[:n], sum.verify(data[n:])
}

func undoShuffle(f filter, dst, src []byte) ([]byte, error) {
	if len(src) > len(dst) {
		return nil, errWrongSize
	}
	size := f.parameter(0)
	if size <= 1 || size > len(src) {
		return src, nil
	}
	codec.Unshuffle(dst[:len(src)], src, size)
	return dst[:len(src)], nil
}

func undoBlosc(_ filter, dst, src []byte) ([]byte, error) {
	size, err := codec.BloscSize(src)
	if err != nil || size > len(dst) {
		return nil, errBadStream
	}
	return dst[:size], codec.DecodeBlosc(dst[:size], src)
}

// undoLZ4 reads the total size, the block size, and then each block after its own size.
func undoLZ4(_ filter, dst, src []byte) ([]byte, error) {
	be := binary.BigEndian
	if len(src) < 12 || be.Uint64(src) > uint64(len(dst)) || be.Uint32(src[8:]) == 0 {
		return nil, errBadStream
	}
	dst, blockSize, src := dst[:be.Uint64(src)], int(be.Uint32(src[8:])), src[12:]
	for block := range slices.Chunk(dst, blockSize) {
		if len(src) < 4 || int(be.Uint32(src)) > len(src)-4 {
			return nil, errBadStream
		}
		stored := src[4:][:be.Uint32(src)]
		src = src[4+len(stored):]
		if len(stored) != len(block) { // otherwise it did not compress
			var err error
			if stored, err = codec.AppendUnLZ4(block[:0], stored, len(block)); err != nil || len(stored) != len(block) {
				return nil, errBadStream
			}
		}
		copy(block, stored)
	}
	return dst, nil
}

// undoLZF expands runs of literals and references to earlier output.
func undoLZF(_ filter, dst, src []byte) ([]byte, error) {
	out := 0
	for len(src) > 0 {
		control := int(src[0])
		length := control >> 5
		if length == 0 {
			length = control + 1
			if length >= len(src) || length > len(dst)-out {
				return nil, errBadStream
			}
			out += copy(dst[out:], src[1:1+length])
			src = src[1+length:]
			continue
		}
		src = src[1:]
		if length == 7 && len(src) > 0 {
			length, src = length+int(src[0]), src[1:]
		}
		if len(src) == 0 {
			return nil, errBadStream
		}
		from, end := out-(control&0x1f)<<8-int(src[0])-1, out+length+2
		src = src[1:]
		if from < 0 || end > len(dst) {
			return nil, errBadStream
		}
		for out < end { // a reference may overlap what it writes
			out += copy(dst[out:end], dst[from:out])
		}
	}
	return dst[:out], nil
}
