package chunking

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

const (
	autoLevels = "auto"
	// MaxLevels is the most that a pyramid has.
	MaxLevels = 16
	// mapTile is the side of a chunk in a pyramid, which web maps load whole.
	mapTile = 512
)

// PyramidOptions add coarser copies of a cube's maps.
type PyramidOptions struct {
	Pyramid     string   `json:"pyramid,omitempty" option:"pyramid" help:"For a new cube, a number of levels that each halve the one before, or auto. The cube's own values are then in the group 0."`
	PyramidMode []string `json:"pyramid_mode,omitempty" option:"pyramid_mode" help:"Variables of classes, whose levels take the commonest value and not the mean. Flags do so anyway."`
}

// HasPyramid reports whether there are to be levels.
func (o PyramidOptions) HasPyramid() bool { return o.Pyramid != "" }

// TakesMode reports whether the user has said that a variable holds classes.
func (o PyramidOptions) TakesMode(name string) bool { return slices.Contains(o.PyramidMode, name) }

// Levels is their number for a map whose longer side has a length.
func (o PyramidOptions) Levels(length int) int {
	if o.Pyramid != autoLevels {
		levels, _ := strconv.Atoi(o.Pyramid) // checked with the other options
		return levels
	}
	levels := 1
	for levels < MaxLevels && length > mapTile<<levels {
		levels++
	}
	return levels
}

func (o Options) checkPyramid() error {
	switch levels := o.Levels(1); {
	case !o.HasPyramid():
	case levels < 1 || levels > MaxLevels:
		return fmt.Errorf("pyramid=%s: want a number of levels from 1 to %d, or auto", o.Pyramid, MaxLevels)
	case o.Keeps():
		return errors.New("a pyramid has chunks of its own; leave out --zarr-keep-source-chunks")
	}
	return nil
}

// agreePyramid refuses other levels than a stored cube has.
func (o PyramidOptions) agreePyramid(stored PyramidOptions) error {
	const wayOut = "leave the option out, or copy the cube with `firecube ingest zarr` and give it to the copy"
	switch {
	case o.HasPyramid() && o.Pyramid != stored.Pyramid:
		return fmt.Errorf("pyramid=%s: the levels are chosen when a cube is created; %s", o.Pyramid, wayOut)
	case len(o.PyramidMode) > 0 && !slices.Equal(o.PyramidMode, stored.PyramidMode):
		return fmt.Errorf("pyramid_mode: it is chosen when a cube is created; %s", wayOut)
	}
	return nil
}

// MapShapes is Shapes for a map of a pyramid, given its two horizontal dimensions. Its chunks
// have even sides, so that each cell of a level comes from one chunk of the level before.
func (o Options) MapShapes(r Request, plane []int) (chunks, shards []int, err error) {
	o.ChunkShape, r.Shape, r.Exact = maps.Clone(o.ChunkShape), slices.Clone(r.Shape), false
	if o.ChunkShape == nil {
		o.ChunkShape = map[string]int{}
	}
	for _, d := range plane {
		dim := r.Dims[d]
		r.Shape[d] += r.Shape[d] % 2
		switch size := o.ChunkShape[dim]; {
		case size == 0:
			o.ChunkShape[dim] = mapTile
		case size != whole && size%2 != 0:
			return nil, nil, fmt.Errorf("zarr_chunk_shape: a pyramid needs an even size along %s, and not %d", dim, size)
		}
	}
	return o.Shapes(r)
}
