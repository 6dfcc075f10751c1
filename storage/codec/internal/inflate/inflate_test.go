package inflate

import (
	"bytes"
	"compress/zlib"
	"errors"
	"io"
	"testing"

	"github.com/firecube/firecube/storage/codec/internal/sample"
)

func deflated(data []byte, level int) []byte {
	var stream bytes.Buffer
	w, _ := zlib.NewWriterLevel(&stream, level)
	_, _ = w.Write(data)
	_ = w.Close()
	return stream.Bytes()
}

func FuzzZlibDecodesWhatTheLibraryWrites(f *testing.F) {
	for seed := range uint64(120) {
		f.Add(seed, uint32(seed*seed*seed/8), byte(seed))
	}
	f.Fuzz(func(t *testing.T, seed uint64, size uint32, level byte) {
		want := sample.Bytes(seed, int(size%(1<<18)))
		stream := deflated(want, int(level%9)+zlib.HuffmanOnly)
		got := make([]byte, len(want))
		if n, err := Zlib(got, stream); err != nil || !bytes.Equal(got[:n], want) {
			t.Fatalf("decoded %d of %d bytes: %v", n, len(want), err)
		}
		if len(want) > 0 {
			if _, err := Zlib(got[1:], stream); !errors.Is(err, ErrFull) {
				t.Errorf("into too small a buffer: %v", err)
			}
		}
	})
}

func FuzzZlibAgreesWithTheLibrary(f *testing.F) {
	for seed := range 30 {
		f.Add(deflated(sample.Bytes(uint64(seed), seed*seed*3), seed%7))
	}
	f.Fuzz(agreeWithLibrary)
}

func agreeWithLibrary(t *testing.T, stream []byte) {
	const limit = 1 << 15
	got := make([]byte, limit)
	n, err := Zlib(got, stream)
	var want []byte
	r, wantErr := zlib.NewReader(bytes.NewReader(stream))
	if wantErr == nil {
		want, wantErr = io.ReadAll(io.LimitReader(r, limit+1))
	}
	// Only the library takes a preset dictionary, if it is empty.
	valid := wantErr == nil && len(want) <= limit && stream[1]&0x20 == 0
	if valid != (err == nil) || valid && !bytes.Equal(got[:n], want) {
		t.Fatalf("got %d bytes and %v, want %d and %v", n, err, len(want), wantErr)
	}
}

func TestDamageIsJudgedAsTheLibraryDoes(t *testing.T) {
	for seed := range uint64(6) {
		stream := deflated(sample.Bytes(seed, 1500), 4)
		for i := range stream {
			agreeWithLibrary(t, stream[:i])
			damaged := bytes.Clone(stream)
			damaged[i] ^= 1 << (i % 8)
			agreeWithLibrary(t, damaged)
		}
	}
}
