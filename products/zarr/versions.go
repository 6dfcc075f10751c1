package zarr

import (
	"context"
	"encoding/json"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
)

// versioned is an array's reader that knows from the store's listing which of its objects have changed.
type versioned struct {
	ingestor.Reader
	ctx   context.Context
	store store
	name  string
	array *zarr.Array
}

// Version covers how the array is decoded, and the size, time and ETag of each object in the region.
// An absent object counts too, since a writer removes one that comes to hold only fill values.
func (v *versioned) Version(region ingestor.Region) uint64 {
	decoding := *v.array
	decoding.Shape, decoding.Attrs = nil, nil
	sum := xxh3.New()
	if err := json.NewEncoder(sum).Encode(decoding); err != nil {
		return 0
	}
	for position := range region.Chunks(v.array.ObjectShape()) {
		version, isKnown := v.store.version(v.ctx, v.array.Key(v.name, position))
		if !isKnown {
			return 0
		}
		_, _ = sum.WriteString(version) // a hash takes everything
	}
	return sum.Sum64()
}

// Offers passes on the faster forms of the array's own reader.
func (v *versioned) Offers(form ingestor.ChunkForm) bool {
	chunks, hasForms := v.Reader.(ingestor.ChunkReader)
	return hasForms && chunks.Offers(form)
}

func (v *versioned) ReadChunk(position []int, form ingestor.ChunkForm, dst []byte) (ingestor.Chunk, error) {
	return v.Reader.(ingestor.ChunkReader).ReadChunk(position, form, dst)
}
