package kernel

import (
	"bytes"
	"hash/adler32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firecube/firecube/storage/codec/internal/sample"
)

func addSamples(f *testing.F) {
	for n := range 140 {
		f.Add(sample.Bytes(uint64(n), n*n/3+n), byte(n))
	}
	f.Add(bytes.Repeat([]byte{255}, RunsSpan), byte(3))
	f.Add(bytes.Repeat([]byte("aaaabbbb"), RunsSpan/8), byte(7))
}

func FuzzAdler32MatchesTheLibrary(f *testing.F) {
	addSamples(f)
	f.Fuzz(func(t *testing.T, data []byte, _ byte) {
		if got, want := Adler32(data), adler32.Checksum(data); got != want {
			t.Fatalf("got %x, want %x", got, want)
		}
	})
}

func FuzzRearrangingMatchesItsDefinition(f *testing.F) {
	addSamples(f)
	f.Fuzz(func(t *testing.T, data []byte, choice byte) {
		size := []int{1, 2, 3, 4, 8, 16}[choice%6]
		count := len(data) / size
		data = data[:count*size]
		planes, swapped := make([]byte, len(data)), make([]byte, len(data))
		for i, b := range data {
			planes[i%size*count+i/size], swapped[i-i%size+size-1-i%size] = b, b
		}
		for name, c := range map[string]struct {
			from, want []byte
			apply      func(dst, src []byte)
		}{
			"shuffle":            {data, planes, func(dst, src []byte) { Shuffle(dst, src, size) }},
			"portable shuffle":   {data, planes, func(dst, src []byte) { shufflePortable(dst, src, size, 0) }},
			"unshuffle":          {planes, data, func(dst, src []byte) { Unshuffle(dst, src, size) }},
			"portable unshuffle": {planes, data, func(dst, src []byte) { unshufflePortable(dst, src, size, 0) }},
			"swap":               {data, swapped, func(dst, src []byte) { SwapBytes(dst[:copy(dst, src)], size) }},
			"portable swap":      {data, swapped, func(dst, src []byte) { swapPortable(dst[:copy(dst, src)], size) }},
		} {
			got := guarded(t, len(data))
			if c.apply(got, c.from); !bytes.Equal(got, c.want) {
				t.Errorf("%s by %d is wrong", name, size)
			}
		}
	})
}

func FuzzFindRunsMatchesItsTwin(f *testing.F) {
	addSamples(f)
	f.Fuzz(func(t *testing.T, data []byte, _ byte) {
		data = data[:min(len(data), RunsSpan)]
		if got, want := FindRuns(new(RunEdges), data), findRunsPortable(nil, data, 0); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// Tables of random entries decode any input, and reach every path within a few tokens.
func FuzzDecodeTokensMatchesItsTwin(f *testing.F) {
	addSamples(f)
	f.Fuzz(func(t *testing.T, src []byte, seed byte) {
		tables := randomTables(rand.New(rand.NewPCG(uint64(seed), 0)))
		history := sample.Bytes(uint64(seed), 1+int(seed)*200)
		decode := func(kernel func(*Tables, []byte, int, []byte, uint) (int, uint)) ([]byte, uint) {
			dst := guarded(t, len(history)+int(seed)*37)
			out, pos := kernel(tables, dst, copy(dst, history), src, uint(seed%8))
			return dst[:out], pos
		}
		got, gotPos := decode(DecodeTokens)
		want, wantPos := decode(decodeTokensPortable)
		nearAnEnd := len(got)+outputMargin+16 > cap(got) || int(gotPos/8)+inputMargin+16 > len(src)
		if n := min(len(got), len(want)); !bytes.Equal(got[:n], want[:n]) || gotPos != wantPos && !nearAnEnd {
			t.Fatalf("got %d bytes from %d bits, want %d from %d", len(got), gotPos, len(want), wantPos)
		}
	})
}

func randomTables(random *rand.Rand) *Tables {
	t := &Tables{MostlyBytes: random.IntN(2) == 0}
	for i := range t.LitLen {
		switch choice := random.IntN(500); {
		case i >= 256 && t.LitLen[i%256].IsLiteral() && t.LitLen[i%256].Bits() == 8:
			t.LitLen[i] = t.LitLen[i%256]
		case choice < 300 && i < 256:
			t.LitLen[i] = LiteralEntry(byte(choice)).WithCode(8)
		case choice < 350:
			t.LitLen[i] = LiteralEntry(byte(choice)).WithCode(9 + choice%3)
		case choice < 499:
			t.LitLen[i] = LengthEntry(MinMatch+random.IntN(224>>(choice%6)), choice%6).WithCode(1 + choice%LitLenBits)
		default:
			t.LitLen[i] = Unusual
		}
	}
	for i := range t.Distance {
		t.Distance[i] = DistanceEntry(random.IntN(noDistance)).WithCode(1 + random.IntN(DistanceBits))
	}
	t.Distance[random.IntN(len(t.Distance))] = Unusual
	return t
}

// guarded returns n bytes, and fails the test if those around them change.
func guarded(t *testing.T, n int) []byte {
	guard := bytes.Repeat([]byte{0xa5}, 128)
	all := slices.Concat(guard, make([]byte, n), guard)
	t.Cleanup(func() {
		if !bytes.HasPrefix(all, guard) || !bytes.HasSuffix(all, guard) {
			t.Error("a kernel wrote outside its buffer")
		}
	})
	return all[len(guard):][:n:n]
}
