// Package chunking chooses the chunks, shards and codecs of a cube's arrays from
// the user's options and the source's own chunks.
package chunking

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/settings"
	"github.com/firecube/firecube/storage/zarr"
)

// Options are the layout that a user asks for. A cube remembers them.
type Options struct {
	ChunkShape  map[string]int `json:"chunk_shape,omitempty" option:"zarr_chunk_shape" help:"Chunk sizes by dimension, such as {\"time\":16,\"lat\":128}; -1 is a whole dimension, or all steps of the first run. By default the source's chunks are kept, with huge ones split and tiny ones merged."`
	Compression *bool          `json:"compression,omitempty" option:"zarr_compression" help:"Set to false to store values uncompressed."`
	Codecs      zarr.CodecList `json:"codecs,omitempty" option:"zarr_codecs" help:"The codecs of each chunk, each before its settings, such as zstd,level=9,crc32c, or a JSON list of {name, configuration}. The default is Blosc with zstd and byte shuffle."`
	Keep        *bool          `json:"keep_source_chunks,omitempty" option:"zarr_keep_source_chunks" help:"Verify and copy deflated source chunks instead of compressing them again. Quicker to write and slower to read."`
	ZarrFormat  int            `json:"format,omitempty" option:"zarr_format" choices:"2|3" help:"The Zarr version of a new cube: 3, or 2 for older readers."`
	Sharding    *bool          `json:"sharding,omitempty" option:"zarr_sharding" help:"Pack many chunks into each stored object. Needs Zarr version 3."`
	ShardShape  map[string]int `json:"shard_shape,omitempty" option:"zarr_shard_shape" help:"Shard sizes by dimension, each a multiple of the chunk size. Implies zarr_sharding."`
	PyramidOptions
	VirtualOptions
	// Snapshots says that the sink keeps each commit apart, so that no change need allow for an open reader.
	Snapshots bool `json:"snapshots,omitempty"`
}

func (o Options) compresses() bool { return o.Compression == nil || *o.Compression }

// Keeps reports whether source chunks are copied as they are.
func (o Options) Keeps() bool { return o.Keep != nil && *o.Keep }

func (o Options) shards() bool { return o.Sharding != nil && *o.Sharding || len(o.ShardShape) > 0 }

// Version is the Zarr version.
func (o Options) Version() int { return cmp.Or(o.ZarrFormat, 3) }

// WithShapes returns the options with the shapes of others, where those give any.
func (o Options) WithShapes(other Options) Options {
	if len(other.ChunkShape)+len(other.ShardShape) > 0 {
		o.ChunkShape, o.ShardShape = other.ChunkShape, other.ShardShape
	}
	return o
}

// Check refuses options that contradict each other.
func (o Options) Check() error {
	for option, shape := range map[string]map[string]int{"zarr_chunk_shape": o.ChunkShape, "zarr_shard_shape": o.ShardShape} {
		for dim, size := range shape {
			if size < 1 && size != whole || size > maxSize {
				return fmt.Errorf("%s: %s=%d; want a size from 1 to %d, or -1 for the whole dimension", option, dim, size, maxSize)
			}
		}
	}
	switch {
	case len(o.Codecs) > 0 && !o.compresses():
		return errors.New("--zarr-codecs needs compression; leave out --zarr-compression=false")
	case o.Keeps() && (len(o.Codecs) > 0 || !o.compresses() || len(o.ChunkShape) > 0):
		return errors.New("--zarr-keep-source-chunks keeps the source's chunk shape and compression; " +
			"leave out --zarr-chunk-shape, --zarr-codecs and --zarr-compression")
	case o.Sharding != nil && !*o.Sharding && len(o.ShardShape) > 0:
		return errors.New("--zarr-shard-shape needs sharding; leave out --zarr-sharding=false")
	case o.shards() && o.Version() == 2:
		return errors.New("sharding needs --zarr-format 3")
	}
	return cmp.Or(o.checkVirtual(), o.checkPyramid())
}

// CheckDims refuses sizes for a dimension that is not among dims.
func (o Options) CheckDims(dims []string) error {
	for option, shape := range map[string]map[string]int{"zarr_chunk_shape": o.ChunkShape, "zarr_shard_shape": o.ShardShape} {
		for _, dim := range slices.Sorted(maps.Keys(shape)) {
			if !slices.Contains(dims, dim) {
				return fmt.Errorf("%s: the data has no dimension %s%s", option, dim, ingestor.DidYouMean(dim, dims))
			}
		}
	}
	return nil
}

// Agree refuses options, other than shapes, that contradict those of an existing cube.
func (o Options) Agree(cube Options) error {
	given := func(option *bool, stored bool) bool { return option != nil && *option != stored }
	switch {
	case o.ZarrFormat != 0 && o.ZarrFormat != cube.Version():
		return contradiction(fmt.Sprintf("zarr_format=%d", o.ZarrFormat), fmt.Sprintf("is in version %d", cube.Version()))
	case given(o.Compression, cube.compresses()):
		return contradiction("zarr_compression", fmt.Sprintf("has --zarr-compression=%t", cube.compresses()))
	case given(o.Keep, cube.Keeps()):
		return contradiction("zarr_keep_source_chunks", fmt.Sprintf("has --zarr-keep-source-chunks=%t", cube.Keeps()))
	case given(o.Sharding, cube.shards()), o.shards() && !cube.shards():
		return contradiction("zarr_sharding", fmt.Sprintf("has --zarr-sharding=%t", cube.shards()))
	case len(o.Codecs) > 0 && !zarr.SameCompression(o.Codecs.For(ingestor.Float32), cube.CodecsFor(ingestor.Float32, false)):
		return contradiction("zarr_codecs", "has other codecs")
	}
	return cmp.Or(o.agreeVirtual(cube), o.agreePyramid(cube.PyramidOptions))
}

// AgreeWithArray refuses sizes that contradict a stored array, whose time dimension is along.
func (o Options) AgreeWithArray(path string, a *zarr.Array, along int) error {
	request := Request{Dims: a.Dims, Shape: a.Shape, Along: along}
	for d, dim := range a.Dims {
		covers := func(size int) bool { return d != along && size >= a.Shape[d] }
		differs := func(want, have int) bool { return want != 0 && want != have && !covers(min(want, have)) }
		if differs(request.given(o.ChunkShape, d), a.Chunks[d]) {
			return contradiction("zarr_chunk_shape", fmt.Sprintf("has chunks of %d along %s in %s", a.Chunks[d], dim, path))
		}
		if a.Shards != nil && differs(request.given(o.ShardShape, d), a.Shards[d]) {
			return contradiction("zarr_shard_shape", fmt.Sprintf("has shards of %d along %s in %s", a.Shards[d], dim, path))
		}
	}
	return nil
}

func contradiction(option, cube string) error {
	flag := settings.Flag(option)
	return fmt.Errorf("%s contradicts the cube, which %s; leave the option out, "+
		"or copy the cube into a new target with `firecube ingest zarr`", flag, cube)
}

// CodecsFor returns the codecs of a new array. deflated says that its source's chunks can be kept.
func (o Options) CodecsFor(kind ingestor.DataType, deflated bool) []zarr.Codec {
	switch {
	case !o.compresses():
		return zarr.CodecList{}.For(kind)
	case len(o.Codecs) > 0:
		return o.Codecs.For(kind)
	case o.Keeps() && deflated:
		return zarr.DeflateCodecs(kind)
	}
	return zarr.DefaultCodecs(kind)
}
