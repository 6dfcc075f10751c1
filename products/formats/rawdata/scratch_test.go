package rawdata

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/firecube/firecube/storage/codec"
)

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func TestAChunkIsDecodedOnceUntilAllOfItIsRead(t *testing.T) {
	scratch, decodings := &Scratch{Folder: t.TempDir()}, 0
	decode := func(c *Chunk) error {
		decodings++
		c.SectionReader = sectionOf(codec.AppendZlib(nil, []byte("abcd"), 1))
		return c.Decompress(StreamOf("zlib"), 4)
	}
	for i := range 8 {
		got := make([]byte, 1)
		err := scratch.use("key", 1, 4, decode, func(c *Chunk) error { return ReadFull(c, got, int64(i%4)) })
		if err != nil || got[0] != "abcd"[i%4] || decodings != 1+i/4 {
			t.Fatalf("read %d gave %q after %d decodings: %v", i, got, decodings, err)
		}
	}
	if len(scratch.chunks) > 0 {
		t.Error("the chunk stays on disk")
	}
}

func TestAnyRunOfAShuffledChunkIsGathered(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		want, width := make([]byte, 1+random.IntN(200)), 1+random.IntN(9)
		for i := range want {
			want[i] = byte(random.Int())
		}
		shuffled := make([]byte, len(want))
		codec.Shuffle(shuffled, want, width)
		c := &Chunk{SectionReader: sectionOf(shuffled)}
		if err := c.Unshuffle(width); err != nil {
			t.Fatal(err)
		}
		start := random.IntN(len(want))
		got := make([]byte, 1+random.IntN(len(want)-start))
		if err := ReadFull(c, got, int64(start)); err != nil || !bytes.HasPrefix(want[start:], got) {
			t.Fatalf("%d bytes from %d of %d, in elements of %d: %v", len(got), start, len(want), width, err)
		}
	}
}

type unreachable struct{}

func (unreachable) ReadAt([]byte, int64) (int, error) { return 0, errors.New("no connection") }

func TestAFailedStreamNamesItsCause(t *testing.T) {
	stream, folder := codec.AppendZlib(nil, make([]byte, 100), 1), t.TempDir()
	for _, c := range []struct {
		want, folder string
		stored       *io.SectionReader
		limit        int
	}{
		{"the file is corrupt", folder, sectionOf(stream[:len(stream)-1]), 100},
		{"the file is corrupt", folder, sectionOf(stream), 99},
		{"no connection", folder, io.NewSectionReader(unreachable{}, 0, 50), 100},
		{"this run needs scratch space", os.DevNull + "/absent", sectionOf(stream), 100},
	} {
		chunk := Chunk{SectionReader: c.stored, folder: c.folder}
		if err := chunk.Decompress(StreamOf("zlib"), c.limit); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		chunk.discard(len(chunk.cleanups))
	}
}

func FuzzStreamedBlosc(f *testing.F) {
	frame, _ := codec.Blosc{Compressor: codec.LZ4, Level: 5, Shuffle: codec.ByteShuffle, TypeSize: 2}.Encode(nil, make([]byte, 600))
	f.Add(frame)
	f.Fuzz(func(t *testing.T, frame []byte) {
		const limit = 1 << 16
		size, err := codec.BloscSize(frame)
		if err != nil || size > limit {
			return
		}
		var got bytes.Buffer
		want := make([]byte, size)
		if codec.StreamBlosc(&got, sectionOf(frame), limit) == nil && codec.DecodeBlosc(want, frame) == nil && !bytes.Equal(got.Bytes(), want) {
			t.Error("the stream differs from the frame decoded whole")
		}
	})
}
