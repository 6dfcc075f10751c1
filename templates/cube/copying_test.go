package cube_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
)

func TestAppendingToAShardCopiesItsFinishedChunksUndecoded(t *testing.T) {
	store := filled(t, options{"zarr_chunk_shape": `{"time":2}`, "zarr_shard_shape": `{"time":8}`}, series("a", []float64{0, 1, 2}, 1, 2, 3))
	sharding, err := open(t, store).Arrays["v"].Sharding()
	must(t, err)
	chunks := func() [][]byte {
		split, err := sharding.Split([]byte(objects(t, store)["v/c/0"]))
		must(t, err)
		return split
	}
	// The cube's own encoder would not compress the chunk in this way.
	marked := chunks()
	other := zarr.Array{Type: ingestor.Float32, Shape: []int{2}, Chunks: []int{2}}
	other.Codecs = zarr.DeflateCodecs(other.Type)
	chain, err := other.Chain()
	must(t, err)
	marked[0], err = chain.Encode(nil, []byte{0, 0, 0x80, 0x3f, 0, 0, 0, 0x40})
	must(t, err)
	parts, err := sharding.Assemble(marked)
	must(t, err)
	must(t, store.Put(t.Context(), "v/c/0", slices.Concat(parts...)))

	must(t, ingest(store, nil, series("b", []float64{3, 4}, 4, 5)))
	if after := chunks(); !bytes.Equal(after[0], marked[0]) || bytes.Equal(after[1], marked[1]) || after[2] == nil {
		t.Errorf("the shard holds %q", after)
	}
}

func TestKeptSourceChunksAreStoredByteForByte(t *testing.T) {
	v := variable("v", "time=1 x=400", nil, slices.Repeat([]int16{258, 772}, 200)...)
	v.Chunks = []int{1, 400}
	source := shuffled{*v}
	v.Data = source
	store := filled(t, options{"zarr_keep_source_chunks": true}, step("a", 0, v))
	stream, _, err := source.ReadDeflated([]int{0, 0}, nil)
	must(t, err)
	if !strings.Contains(objects(t, store)["v/c/0/0"], string(stream)) {
		t.Error("the chunk was encoded again")
	}
	c := open(t, store)
	if c.expect(t, values{"v": slices.Repeat([]float64{258, 772}, 200)}); !zarr.SameCodecs(c.Arrays["v"].Codecs, zarr.DeflateCodecs(v.Type)) {
		t.Errorf("the codecs are %v", c.Arrays["v"].Codecs)
	}
}
