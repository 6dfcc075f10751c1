package zarr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/pierrec/lz4/v4"

	"github.com/firecube/firecube/storage/codec"
)

// ErrChecksum means that stored bytes differ from those that were written.
var ErrChecksum = errors.New("the checksum does not match")

// A stage is a codec from bytes to bytes. Both methods append to dst, and src may
// not overlap it.
type stage interface {
	encode(dst, src []byte) ([]byte, error)
	decode(dst, src []byte, limit int) ([]byte, error)
}

func newStage(c Codec, of *Array) (stage, error) {
	if isFilter(c) {
		return newFilter(c, numpyCodes[of.Type])
	}
	switch name := strings.TrimPrefix(c.Name, numcodecs); name {
	case "blosc":
		return newBlosc(c, of.element().size)
	case "zstd":
		level := c.number("level", 0)
		return compressor{func(dst, src []byte) []byte {
			return codec.AppendZstd(dst, src, level, c.Configuration["checksum"] != false)
		}, codec.AppendUnzstd}, inRange(c, "level", -131072, 22)
	case "gzip", "zlib":
		write, read := codec.AppendGzip, codec.AppendGunzipped
		if name == "zlib" {
			write, read = codec.AppendZlib, codec.AppendInflated
		}
		level, least := c.number("level", 1), 0
		if c.Name != "gzip" {
			least = -1 // zlib's default
		}
		compress := func(dst, src []byte) []byte { return write(dst, src, level) }
		return compressor{compress, read}, inRange(c, "level", least, 9)
	case "lz4":
		return compressor{appendSizedLZ4, appendUnsizedLZ4}, nil
	case "bz2":
		return readOnly{c.Name, codec.AppendUnbzipped}, nil
	case "shuffle":
		return shuffler(max(c.number("elementsize", 4), 1)), nil
	case "crc32c":
		table := crc32.MakeTable(crc32.Castagnoli)
		sum := func(b []byte) uint32 { return crc32.Checksum(b, table) }
		return checksum{sum, c.text("location", "end") == "start"}, nil
	case "crc32":
		return checksum{crc32.ChecksumIEEE, c.text("location", "start") == "start"}, nil
	case "fletcher32":
		return checksum{sum: fletcher32}, nil
	case "adler32":
		return checksum{adler32.Checksum, c.text("location", "start") == "start"}, nil
	}
	return nil, fmt.Errorf("the codec %q is not supported", c.Name)
}

func fletcher32(data []byte) uint32 {
	var sum codec.Fletcher32
	_, _ = sum.Write(data) // it cannot fail
	return sum.Sum32()
}

func inRange(c Codec, key string, least, most int) error {
	if value := c.number(key, least); value < least || value > most {
		return fmt.Errorf("the %s of %s is %d, but must be from %d to %d", key, c.Name, value, least, most)
	}
	return nil
}

// extend returns dst with n more bytes, and those bytes.
func extend(dst []byte, n int) (all, added []byte) {
	all = slices.Grow(dst, n)[:len(dst)+n]
	return all, all[len(dst):]
}

type compressor struct {
	compress   func(dst, src []byte) []byte
	decompress func(dst, src []byte, limit int) ([]byte, error)
}

func (c compressor) encode(dst, src []byte) ([]byte, error) { return c.compress(dst, src), nil }

func (c compressor) decode(dst, src []byte, limit int) ([]byte, error) {
	return c.decompress(dst, src, limit)
}

// appendSizedLZ4 writes numcodecs' form: the decoded size, then one block.
func appendSizedLZ4(dst, src []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
	all, block := extend(dst, lz4.CompressBlockBound(len(src)))
	n, _ := lz4.CompressBlock(src, block, nil) // cannot fail with that much room
	return all[:len(dst)+n]
}

func appendUnsizedLZ4(dst, src []byte, limit int) ([]byte, error) {
	if len(src) < 4 {
		return nil, codec.ErrCorrupt
	}
	return codec.AppendUnLZ4(dst, src[4:], int(min(int64(limit), int64(binary.LittleEndian.Uint32(src)))))
}

type blosc struct{ codec.Blosc }

func newBlosc(c Codec, elementSize int) (stage, error) {
	b := codec.Blosc{
		Compressor: codec.Compressor(c.text("cname", "lz4")), Level: c.number("clevel", 5),
		Shuffle: codec.ShuffleMode(c.number("shuffle", 1)), TypeSize: c.number("typesize", elementSize),
	}
	if b.TypeSize < 1 || b.TypeSize > 255 {
		b.TypeSize = 1
	}
	if name := c.text("shuffle", ""); name != "" {
		b.Shuffle = codec.ShuffleMode(slices.Index(bloscShuffles, name))
	} else if b.Shuffle == -1 { // numcodecs' AUTOSHUFFLE
		b.Shuffle = codec.ByteShuffle
	}
	if b.Shuffle < codec.NoShuffle || b.Shuffle > codec.BitShuffle {
		return nil, fmt.Errorf("the shuffle of blosc must be one of %s", strings.Join(bloscShuffles, ", "))
	}
	names := []string{"zstd", "lz4", "lz4hc", "zlib", "blosclz", "snappy"}
	if !slices.Contains(names, string(b.Compressor)) {
		return nil, fmt.Errorf("the cname of blosc must be one of %s", strings.Join(names, ", "))
	}
	return blosc{b}, inRange(c, "clevel", 0, 9)
}

func (b blosc) encode(dst, src []byte) ([]byte, error) { return b.Encode(dst, src) }

func (blosc) decode(dst, src []byte, limit int) ([]byte, error) {
	size, err := codec.BloscSize(src)
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, codec.ErrTooLarge
	}
	all, added := extend(dst, size)
	return all, codec.DecodeBlosc(added, src)
}

// shuffler is the size of the elements that it shuffles.
type shuffler int

func (s shuffler) encode(dst, src []byte) ([]byte, error) {
	all, added := extend(dst, len(src))
	codec.Shuffle(added, src, int(s))
	return all, nil
}

func (s shuffler) decode(dst, src []byte, limit int) ([]byte, error) {
	if len(src) > limit {
		return nil, codec.ErrTooLarge
	}
	all, added := extend(dst, len(src))
	codec.Unshuffle(added, src, int(s))
	return all, nil
}

const sumSize = 4

// checksum is the stage that adds a little-endian sum.
type checksum struct {
	sum     func([]byte) uint32
	atStart bool
}

func (s checksum) encode(dst, src []byte) ([]byte, error) {
	if s.atStart {
		return append(binary.LittleEndian.AppendUint32(dst, s.sum(src)), src...), nil
	}
	return s.seal(append(dst, src...), len(dst)), nil
}

// seal appends the checksum of dst[from:].
func (s checksum) seal(dst []byte, from int) []byte {
	return binary.LittleEndian.AppendUint32(dst, s.sum(dst[from:]))
}

func (s checksum) decode(dst, src []byte, limit int) ([]byte, error) {
	if len(src)-sumSize > limit {
		return nil, codec.ErrTooLarge
	}
	content, err := s.open(src)
	return append(dst, content...), err
}

// open checks src, and returns it without its checksum.
func (s checksum) open(src []byte) ([]byte, error) {
	if len(src) <= sumSize { // four zero bytes would pass
		return nil, ErrChecksum
	}
	content, sum := src[:len(src)-sumSize], src[len(src)-sumSize:]
	if s.atStart {
		content, sum = src[sumSize:], src[:sumSize]
	}
	if s.sum(content) != binary.LittleEndian.Uint32(sum) {
		return nil, ErrChecksum
	}
	return content, nil
}
