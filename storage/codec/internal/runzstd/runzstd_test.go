package runzstd

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/firecube/firecube/storage/codec/internal/sample"
)

var library, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))

func roundTrip(t *testing.T, data []byte) {
	frame := Append(nil, data)
	for _, frame := range [][]byte{frame, AppendWords(nil, data, len(data)%11)} {
		if got, err := library.DecodeAll(frame, nil); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("the library decodes %d of %d bytes: %v", len(got), len(data), err)
		}
	}
	if from, to, share := Locate(frame, len(frame)-1); from > to || to != len(data) || share >= 1 {
		t.Errorf("the last byte is at %g of the block from %d to %d, in %d bytes", share, from, to, len(data))
	}
}

func TestBytesThatTheHistogramsSampleMissesAreCoded(t *testing.T) {
	data := make([]byte, blockSize)
	for i := range data {
		if data[i] = byte(i * 11 % 245); i%1024 >= 256 {
			data[i] = 245 + byte(i%11)
		} else if i%2 == 0 {
			data[i] = byte(i % 8)
		}
	}
	if counts := histogram(data); counts[250] != 1 {
		t.Fatalf("the sample was not used: byte 250 has a count of %d", counts[250])
	}
	roundTrip(t, data)
}

func FuzzTheLibraryDecodesSamples(f *testing.F) {
	for seed := range uint64(300) {
		f.Add(seed, uint32(seed*seed*seed/150))
	}
	f.Fuzz(func(t *testing.T, seed uint64, size uint32) { roundTrip(t, sample.Bytes(seed, int(size%(1<<18)))) })
}

func FuzzTheLibraryDecodesAnyBytes(f *testing.F) {
	var fibonacci, everyByte []byte
	for b, count, next := 0, 1, 1; b < 20; b, count, next = b+1, next, count+next {
		fibonacci = append(fibonacci, bytes.Repeat([]byte{byte(b), 200}, count)...)
	}
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	f.Add(fibonacci)                                          // a tree that is too deep
	f.Add(bytes.Repeat(everyByte, 7))                         // equal weights
	f.Add(bytes.Repeat(everyByte[:128], 7))                   // the most that are written directly
	f.Add(bytes.Repeat([]byte("aaaabbbb"), blockSize/4))      // the most sequences
	f.Add(append(make([]byte, 2*blockSize-1), 1))             // the longest run
	f.Add(append(bytes.Repeat(everyByte, 255), "aaaaaaa"...)) // the most literals
	f.Fuzz(roundTrip)
}

func TestSizeFollowsContent(t *testing.T) {
	for _, c := range []struct {
		name    string
		pattern []byte
		percent float64
	}{
		{"one value", []byte{7}, 0.01},
		{"long runs", append(make([]byte, 500), bytes.Repeat([]byte{1}, 300)...), 1},
		{"four symbols", []byte{0, 64, 128, 192}, 25.1},
	} {
		data := bytes.Repeat(c.pattern, 1<<20/len(c.pattern))
		if got := 100 * float64(len(Append(nil, data))) / float64(len(data)); got > c.percent {
			t.Errorf("%s: %.3f%% of the input, want at most %g%%", c.name, got, c.percent)
		}
	}
}

func TestFloatsWithFewDecimalsShrink(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	data := []byte("abc")
	for range 3 << windowBits / 2 / wordSize {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(float64(random.IntN(9_000_000))/1e5))
	}
	frame := AppendWords(nil, data, 3)
	if got, err := library.DecodeAll(frame, nil); err != nil || !bytes.Equal(got, data) || len(frame) > len(data)*2/3 {
		t.Errorf("%d bytes of %d: %v", len(frame), len(data), err)
	}
}
