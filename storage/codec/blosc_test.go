package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/firecube/firecube/storage/codec/internal/sample"
)

// foreignValues is what testdata/generate.py compresses.
func foreignValues(count int) (data []byte) {
	for n := range uint32(count) {
		i := n % 9000
		value := i / 700 * 65793
		if i < 60 {
			value = i * i * 40503
		}
		data = binary.LittleEndian.AppendUint32(data, value)
	}
	return data
}

func foreignFrames(t testing.TB) map[string][]byte {
	paths, _ := filepath.Glob("testdata/*.blosc")
	frames := map[string][]byte{}
	for _, path := range paths {
		frame, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		frames[strings.TrimSuffix(filepath.Base(path), ".blosc")] = frame
	}
	if len(frames) == 0 {
		t.Fatal("no sample frames")
	}
	return frames
}

func shuffled(data []byte, size int) []byte {
	planes := make([]byte, len(data))
	Shuffle(planes, data, size)
	return planes
}

func expectFrame(t *testing.T, frame, want []byte, size int) {
	t.Helper()
	got := make([]byte, len(want))
	if err := DecodeBlosc(got, frame); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("the elements differ: %v", err)
	}
	if err := DecodeBloscPlanes(got, frame, size); err != nil || !bytes.Equal(got, shuffled(want, size)) {
		t.Fatalf("the planes differ: %v", err)
	}
}

func TestFramesFromCBloscDecode(t *testing.T) {
	for name, frame := range foreignFrames(t) {
		t.Run(name, func(t *testing.T) {
			count, _ := strconv.Atoi(name[strings.LastIndex(name, "-")+1:])
			want := foreignValues(count)
			expectFrame(t, frame, want, 4)
			if err := DecodeBlosc(want, frame[:len(frame)-1]); !errors.Is(err, ErrCorrupt) {
				t.Errorf("cut short: %v", err)
			}
			if err := DecodeBlosc(want[4:], frame); !errors.Is(err, ErrCorrupt) {
				t.Errorf("of another size: %v", err)
			}
		})
	}
}

func FuzzBloscRoundTrips(f *testing.F) {
	for seed := range uint64(150) {
		f.Add(seed, uint32(seed*seed*seed/32))
	}
	f.Fuzz(func(t *testing.T, seed uint64, size uint32) {
		random := rand.New(rand.NewPCG(seed, 0))
		b := Blosc{
			Compressor: []Compressor{Zstd, Zstd, Zstd, Zlib, LZ4}[random.IntN(5)],
			Level:      []int{0, 1, 1, 1, 2}[random.IntN(5)],
			Shuffle:    ShuffleMode(random.IntN(3)),
			TypeSize:   []int{1, 2, 3, 4, 8, 16, 24, 300}[random.IntN(8)],
		}
		n := int(size % (1 << 19))
		if random.IntN(4) > 0 {
			n -= n % (8 * b.TypeSize)
		}
		data := sample.Bytes(seed, n)
		planes, stored := shuffled(data, b.TypeSize), data
		if b.Shuffle == ByteShuffle {
			stored = planes
		}
		for _, encode := range []func([]byte) ([]byte, error){
			func(dst []byte) ([]byte, error) { return b.Encode(dst, data) },
			func(dst []byte) ([]byte, error) { return b.EncodePlanes(dst, planes) },
			func(dst []byte) ([]byte, error) { return b.WrapZlib(dst, AppendZlib(nil, stored, 1), n) },
		} {
			frame, err := encode([]byte("kept"))
			if err != nil || !bytes.HasPrefix(frame, []byte("kept")) || len(frame) > EncodedBound(n) {
				t.Fatalf("%+v makes %d bytes of %d: %v", b, len(frame), n, err)
			}
			expectFrame(t, frame[4:], data, b.TypeSize)
		}
	})
}

func TestWrappedStreamAsLongAsItsContentIsNotTakenForRaw(t *testing.T) {
	noise := make([]byte, 300)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for zeros := range 200 {
		data := append(make([]byte, zeros), noise...)
		if stream := AppendZlib(nil, data, 9); len(stream) == len(data) {
			frame, _ := Blosc{TypeSize: 1}.WrapZlib(nil, stream, len(data))
			expectFrame(t, frame, data, 1)
			return
		}
	}
	t.Fatal("found no such stream")
}

func TestRepeatsBeyondRunsAreFound(t *testing.T) {
	for name, period := range map[string]int{"a short cycle": 12, "equal rows": 4 * 700, "equal fields": 4 * 50_000} {
		noise := make([]byte, period)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		data := bytes.Repeat(noise, 2<<20/period)
		frame, _ := Blosc{Zstd, 1, ByteShuffle, 4, false}.Encode(nil, data)
		if expectFrame(t, frame, data, 4); len(frame) > len(data)/4 {
			t.Errorf("%s: %d bytes of %d", name, len(frame), len(data))
		}
	}
}

func FuzzDamagedFramesNeverPanic(f *testing.F) {
	for _, frame := range foreignFrames(f) {
		for i := range 40 {
			damaged := bytes.Clone(frame)
			damaged[i] ^= 0x81
			f.Add(damaged)
		}
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		size, err := BloscSize(frame)
		if err == nil && size <= 1<<18 {
			err = DecodeBloscPlanes(make([]byte, size), frame, 4)
		}
		if err != nil && !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrTooLarge) {
			t.Fatalf("an error of no known kind: %v", err)
		}
	})
}

func TestChecksumsCoverEveryStream(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for length := 4; length < 600; length += 4 {
		values := make([]byte, length)
		for i := range values[:length-length%50] { // some streams come out as long as their content
			values[i] = byte(random.Uint32())
		}
		for _, b := range []Blosc{{Zstd, 1, ByteShuffle, 4, true}, {Zstd, 3, NoShuffle, 4, true}} {
			frame, err := b.Encode(nil, values)
			if err != nil {
				t.Fatal(err)
			}
			expectFrame(t, frame, values, 4)
			got := make([]byte, length)
			for at := bloscHeaderSize; at < len(frame); at++ {
				frame[at] ^= 0x10
				looksRaw := at+4 <= len(frame) && (int32At(frame, at) == length || int32At(frame, at) == length/4)
				if !looksRaw && DecodeBlosc(got, frame) == nil && !bytes.Equal(got, values) {
					t.Fatalf("%v of %d bytes: damage at %d passes", b, length, at)
				}
				frame[at] ^= 0x10
			}
		}
	}
}
