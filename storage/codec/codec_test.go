package codec

import (
	"bytes"
	"errors"
	"testing"

	"github.com/firecube/firecube/storage/codec/internal/sample"
)

func TestAppendingDecodersKeepToTheirLimit(t *testing.T) {
	data := append(sample.Bytes(1, 5000), make([]byte, 200_000)...)
	for name, c := range map[string]struct {
		stream []byte
		decode func(dst, src []byte, limit int) ([]byte, error)
	}{
		"zlib": {AppendZlib(nil, data, -1), AppendInflated},
		"gzip": {AppendGzip(nil, data, 5), AppendGunzipped},
		"zstd": {AppendZstd(nil, data, 0, true), AppendUnzstd},
		"lz4":  {appendLZ4(nil, data), AppendUnLZ4},
	} {
		for _, room := range []int{0, len(data), 2 * len(data)} {
			dst := append(make([]byte, 0, 4+room), "kept"...)
			for _, limit := range []int{len(data), 1 << 30} {
				if got, err := c.decode(dst, c.stream, limit); err != nil || string(got) != "kept"+string(data) {
					t.Errorf("%s with room for %d: %d bytes, %v", name, room, len(got), err)
				}
			}
			if _, err := c.decode(dst, c.stream, len(data)-1); err == nil {
				t.Errorf("%s with room for %d passes its limit", name, room)
			}
			if _, err := c.decode(dst, c.stream[:len(c.stream)-3], len(data)); !errors.Is(err, ErrCorrupt) {
				t.Errorf("%s cut short: %v", name, err)
			}
		}
	}
}

func TestExactDecodersRefuseOtherSizes(t *testing.T) {
	data := sample.Bytes(2, 1000)
	for size, want := range map[int]error{999: ErrTooLarge, 1000: nil, 1001: ErrCorrupt} {
		if err := Inflate(make([]byte, size), AppendZlib(nil, data, 1)); !errors.Is(err, want) {
			t.Errorf("zlib into %d bytes: %v", size, err)
		}
		if err := Unzstd(make([]byte, size), AppendZstd(nil, data, 1, false)); !errors.Is(err, want) {
			t.Errorf("zstd into %d bytes: %v", size, err)
		}
	}
}

func TestShuffleLeavesAPartialElementInPlace(t *testing.T) {
	planes, elements := shuffled([]byte("abcABCx"), 3), make([]byte, 7)
	if Unshuffle(elements, planes, 3); string(planes) != "aAbBcCx" || string(elements) != "abcABCx" {
		t.Errorf("got %s and %s", planes, elements)
	}
}

func TestOnlyAFilledBufferRepeats(t *testing.T) {
	element, buf := []byte{0, 0, 0xc0, 0x7f}, make([]byte, 44)
	Fill(buf, element)
	if !bytes.Equal(buf, bytes.Repeat(element, 11)) || !Repeats(buf, element) || !PlanesRepeat(shuffled(buf, 4), element) {
		t.Fatalf("%x does not repeat", buf)
	}
	for i := range buf {
		if buf[i]++; Repeats(buf, element) || PlanesRepeat(shuffled(buf, 4), element) {
			t.Errorf("a change to byte %d goes unnoticed", i)
		}
		buf[i]--
	}
}

func TestBuffersFitClosely(t *testing.T) {
	for n := 0; n < 1<<20; n += 1 + n/37 {
		Recycle(make([]byte, n/2))
		b := Buffer(n)
		if len(b) != n || cap(b) > max(n, smallestBuffer)*13/10 {
			t.Fatalf("Buffer(%d) has length %d and capacity %d", n, len(b), cap(b))
		}
		Recycle(b)
	}
}
