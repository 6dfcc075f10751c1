package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firecube/firecube/storage/codec/internal/sample"
)

// meshCorners is float64 noise in which each value comes several times, as the cells that share it pass.
func meshCorners(count int) (data []byte) {
	random := rand.New(rand.NewPCG(3, 4))
	corners := make([]float64, count/6+50)
	for i := range corners {
		corners[i] = random.Float64()
	}
	for i := range count {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(corners[i/6+random.IntN(50)]))
	}
	return data
}

// maskOfLevels repeats a map of regions, with a few changes from one level to the next.
func maskOfLevels(levels int) (data []byte) {
	random := rand.New(rand.NewPCG(5, 6))
	var level []byte
	for len(level) < 60_000 {
		level = append(level, bytes.Repeat([]byte{byte(random.IntN(30))}, 1+random.IntN(100))...)
	}
	for range levels {
		for range 150 {
			level[random.IntN(len(level))] = 0
		}
		data = append(data, level...)
	}
	return data
}

type methodCase struct {
	name         string
	values       []byte
	typeSize     int
	wantShuffled bool
}

func methodCases() []methodCase {
	padding := make([]byte, 400_000)
	return []methodCase{
		{"measurements", sample.Field(200_000, sample.Measured), 4, true},
		{"tenths", sample.Field(200_000, sample.InTenths), 4, false},
		{"tenths before padding", slices.Concat(sample.Field(6000, sample.InTenths), padding), 4, false},
		{"tenths after padding", slices.Concat(padding, sample.Field(6000, sample.InTenths)), 4, false},
		{"corners of a mesh", meshCorners(60_000), 8, false},
		{"a mask of many levels", maskOfLevels(30), 1, true},
	}
}

func TestFramesAreAboutAsSmallAsTheLibrarysWithOrWithoutShuffle(t *testing.T) {
	for _, c := range methodCases() {
		frame, _ := Blosc{Zstd, 1, ByteShuffle, c.typeSize, true}.Encode(nil, c.values)
		expectFrame(t, frame, c.values, c.typeSize)
		withShuffle := AppendZstd(nil, shuffled(c.values, c.typeSize), 1, false)
		best := min(len(withShuffle), len(AppendZstd(nil, c.values, 3, false)))
		if len(frame) > best*105/100 {
			t.Errorf("%s: %d bytes, where the library needs %d", c.name, len(frame), best)
		}
		if h, _ := parseBloscHeader(frame); h.flags&flagByteShuffle != 0 != c.wantShuffled {
			t.Errorf("%s: the flags are %08b", c.name, h.flags)
		}
	}
}

func TestAChunkHasTheSameBytesWhateverWasEncodedBefore(t *testing.T) {
	cases, first := methodCases(), map[string][]byte{}
	for _, c := range cases {
		first[c.name], _ = Blosc{Zstd, 1, ByteShuffle, c.typeSize, true}.Encode(nil, c.values)
	}
	for _, c := range slices.Backward(cases) {
		again, _ := Blosc{Zstd, 1, ByteShuffle, c.typeSize, true}.EncodePlanes(nil, shuffled(c.values, c.typeSize))
		if !bytes.Equal(again, first[c.name]) {
			t.Errorf("%s: the frames differ", c.name)
		}
	}
}
