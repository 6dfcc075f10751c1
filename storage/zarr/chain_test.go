package zarr

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

func chosen(t *testing.T, text string, kind ingestor.DataType) []Codec {
	t.Helper()
	var list CodecList
	if err := list.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return list.For(kind)
}

func TestEveryFormOfAChunkDecodesAlike(t *testing.T) {
	shape := []int{3, 20, 50}
	values, planes := make([]byte, 4*3000), make([]byte, 4*3000)
	for i := range values {
		values[i] = byte(i / 4 >> (i % 4 * 3))
	}
	codec.Shuffle(planes, values, 4)
	rotate := Codec{"transpose", object{"order": []int{1, 2, 0}}}
	for name, codecs := range map[string][]Codec{
		"default":    DefaultCodecs(ingestor.Int32),
		"version 2":  DefaultCodecs(ingestor.Int32),
		"raw":        RawCodecs(ingestor.Int32),
		"deflate":    DeflateCodecs(ingestor.Int32),
		"bits":       chosen(t, `{"name": "blosc", "cname": "lz4", "shuffle": 2}`, ingestor.Int32),
		"stacked":    chosen(t, "shuffle, crc32c, lz4, zlib, gzip, zstd", ingestor.Int32),
		"rearranged": {rotate, bytesCodec(true), {Name: "blosc"}},
		"twice":      {rotate, rotate, bytesCodec(false)},
	} {
		t.Run(name, func(t *testing.T) {
			chain := must((&Array{Shape: shape, Chunks: shape, Type: ingestor.Int32, Codecs: codecs}).Chain())
			for form, stored := range map[string][]byte{
				"values":          must(chain.Encode([]byte("x"), values)),
				"planes":          must(chain.EncodePlanes([]byte("x"), planes)),
				"deflated values": must(chain.WrapDeflated([]byte("x"), codec.AppendZlib(nil, values, 1), false)),
				"deflated planes": must(chain.WrapDeflated([]byte("x"), codec.AppendZlib(nil, planes, 1), true)),
			} {
				gotValues, gotPlanes := make([]byte, len(values)), make([]byte, len(values))
				err := errors.Join(chain.Decode(gotValues, stored[1:]), chain.decodePlanes(gotPlanes, stored[1:]), chain.Verify(stored[1:]))
				if err != nil || stored[0] != 'x' || !bytes.Equal(gotValues, values) || !bytes.Equal(gotPlanes, planes) {
					t.Errorf("from %s: differs, %v", form, err)
				}
			}
		})
	}
}

func TestTransposeFollowsNumPy(t *testing.T) {
	got := make([]int, 12)
	transpose(got, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, []int{2, 3, 2}, []int{1, 2, 0}, 1)
	if want := []int{0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// Only the log's digests cover Blosc's header, so a change there need not be found.
func TestNoChangedByteAfterTheHeaderOfADefaultChunkChangesItsValues(t *testing.T) {
	const header = 16
	chain := must(NewArray(3, ingestor.Int16, nil, []int{40}, []int{40}, nil).Chain())
	values, got := bytes.Repeat([]byte{1, 2}, 40), make([]byte, 80)
	stored := must(chain.Encode(nil, values))
	for i := header; i < len(stored); i++ {
		stored[i]++
		if err := chain.Decode(got, stored); err == nil && !bytes.Equal(got, values) {
			t.Errorf("a change of byte %d gives other values", i)
		}
		stored[i]--
	}
}

func TestVersion2FindsDamageToValuesThatDoNotCompress(t *testing.T) {
	values := make([]byte, 400)
	_, _ = rand.NewChaCha8([32]byte{}).Read(values)
	h := &Hierarchy{Format: 2, Arrays: map[string]*Array{"a": NewArray(2, ingestor.Float32, nil, []int{100}, []int{100}, nil)}}
	chain := must(must(written(h).load()).Arrays["a"].Chain())
	stored := must(chain.Encode(nil, values))
	stored[200]++
	if chain.Verify(stored) == nil {
		t.Error("no error")
	}
}

func TestTextKeepsItsLengthOrIsRefused(t *testing.T) {
	words := []string{"größe", "", "日本語", "x"}
	for numpy, fits := range map[string]bool{"": true, "U5": true, "S9": true, "U4": false, "S8": false} {
		a := NewArray(3, ingestor.String, nil, []int{2, 2}, []int{2, 2}, nil)
		if a.NumPy = numpy; numpy != "" {
			a.Codecs[0] = bytesCodec(true)
		}
		a.Codecs = slices.Insert(a.Codecs, 0, Codec{"transpose", object{"order": []int{1, 0}}})
		chain, got := must(a.Chain()), make([]string, 4)
		stored, err := chain.EncodeText(nil, words)
		if (err == nil) != fits || fits && (chain.DecodeText(got, stored) != nil || !slices.Equal(got, words)) {
			t.Errorf("%q: got %q, %v", numpy, got, err)
		}
	}
}

func TestChosenCodecsSurviveRecording(t *testing.T) {
	for _, text := range []string{`{"name": "zstd", "level": 9}`, "zstd,level=9,crc32c"} {
		var given, recorded CodecList
		if err := errors.Join(given.UnmarshalText([]byte(text)), json.Unmarshal(must(json.Marshal(given)), &recorded)); err != nil {
			t.Fatal(err)
		}
		if got := string(must(json.Marshal(recorded.For(ingestor.Int8)[1]))); got != `{"name":"zstd","configuration":{"checksum":false,"level":9}}` {
			t.Error(got)
		}
	}
}

func TestBadCodecChoicesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		`brotli`:                          "there are blosc",
		`[{"name": "zstd", "level": 99}]`: "from -131072 to 22",
		`[{"name": "zstd", "configuration": {"levl": 1}}]`: "did you mean 'level'",
		`[{"name": "zstd", "level": "high"}]`:              "must be of type int",
		`[{"name": "blosc", "shuffle": "yes"}]`:            "noshuffle, shuffle, bitshuffle",
		`[{"name": "blosc", "cname": "xz"}]`:               "cname",
		`{"name": "blosc", "blocksize": 4096}`:             "blocksize 0",
		`[{name: zstd}]`:                                   "such as zstd,level=3",
		`zstd,levl=1`:                                      "did you mean 'level'",
		`zstd,name=gzip`:                                   "not a setting of zstd",
		`level=1,zstd`:                                     "there are blosc",
	} {
		if err := new(CodecList).UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzChosenCodecs(f *testing.F) {
	for _, seed := range []string{"zstd,level=9,crc32c", "blosc cname=lz4", `[{"name":"gzip","configuration":{"level":1}}]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var given, recorded CodecList
		if given.UnmarshalText([]byte(text)) != nil {
			return
		}
		if err := json.Unmarshal(must(json.Marshal(given)), &recorded); err != nil || len(recorded) != len(given) {
			t.Errorf("%v is recorded as %v: %v", given, recorded, err)
		}
	})
}

func TestShardsGiveBackTheirChunks(t *testing.T) {
	chunks := [][]byte{[]byte("one"), nil, nil, []byte("four")}
	for _, atStart := range []bool{false, true} {
		a := &Array{Shape: []int{9, 9}, Chunks: []int{1, 2}, Shards: []int{2, 4}, Type: ingestor.Int8, Index: ShardIndex{AtStart: atStart}}
		sharding := must(a.Sharding())
		var stream bytes.Buffer
		stream.Write(slices.Concat(must(sharding.Assemble(chunks))...))
		shard := stream.Bytes()
		if got := must(sharding.Split(shard)); !slices.EqualFunc(got, chunks, bytes.Equal) {
			t.Errorf("got %q", got)
		}
		if position, number := sharding.Locate([]int{3, 4}); !slices.Equal(position, []int{1, 2}) || number != 2 {
			t.Errorf("chunk (3, 4) is number %d of %v", number, position)
		}
		shard[len(shard)/2]++
		if _, err := sharding.Split(shard); !errors.Is(err, ErrChecksum) {
			t.Errorf("a damaged index gives %v", err)
		}
	}
}
