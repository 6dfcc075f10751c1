package model

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/halving"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/view"
)

// FinestLevel is the group that holds the items' own values in a cube with a pyramid.
const FinestLevel = "0"

// Pyramid describes the groups 1 to Levels, each of which halves the one before. Their arrays follow
// from those of the FinestLevel, so the log does not list them and the planner does not see them.
type Pyramid struct {
	Levels int `json:"levels"`
	// Lengths has the dimensions that are halved. Each has its length in the new cube, or 0 if it grows.
	Lengths map[string]int `json:"lengths"`
	// IgnoresRanges says that the cube was created with valid_range=ignore.
	IgnoresRanges bool `json:"ignores_ranges,omitempty"`
}

// Level says how an array of a pyramid follows from one of the finest level.
type Level struct {
	Number int
	Finest *Array
	// Halved are two dimensions of a map, the one of its coordinate, or none of an array that is copied.
	Halved []int
}

// Factor is how many of the finest cells one of the level's spans, along a halved dimension.
func (l *Level) Factor() int { return 1 << l.Number }

// Coarser returns the path that an array has in the next level.
func (a *Array) Coarser() string {
	number := 0
	if a.Level != nil {
		number = a.Level.Number
	}
	return inLevel(a.Path, number+1)
}

// inLevel replaces the first name of a path.
func inLevel(path string, number int) string {
	_, rest, _ := strings.Cut(path, "/")
	return strings.TrimSuffix(strconv.Itoa(number)+"/"+rest, "/")
}

// IsInFinestLevel reports whether a path is that group's, or lies below it.
func IsInFinestLevel(path string) bool { return path == inLevel(path, 0) }

// Finest returns the array that items hold, and the box of it from which a box of this array is made.
func (a *Array) Finest(box ingestor.Region) (*Array, ingestor.Region) {
	if a.Level == nil {
		return a, box
	}
	fine := ingestor.Region{Start: slices.Clone(box.Start), Shape: slices.Clone(box.Shape)}
	for _, d := range a.Level.Halved {
		fine.Start[d] *= a.Level.Factor()
		fine.Shape[d] *= a.Level.Factor()
	}
	return a.Level.Finest, fine
}

// WithoutLevels returns the cube as the planner sees it and the log stores it.
func (c *Cube) WithoutLevels() *Cube {
	if !c.hasLevels {
		return c
	}
	bare, layout := *c, c.Layout
	layout.Arrays = slices.DeleteFunc(slices.Clone(c.Arrays), func(a *Array) bool { return a.Level != nil })
	bare.SetLayout(layout)
	return &bare
}

// WithLevels returns the cube with the arrays of its pyramid, after all others.
func (c *Cube) WithLevels() *Cube {
	if c.Pyramid == nil || c.hasLevels {
		return c
	}
	whole, layout := *c, c.Layout
	layout.Arrays = slices.Clone(c.Arrays)
	for number := 1; number <= c.Pyramid.Levels; number++ {
		for _, a := range c.Arrays {
			if halved, included := c.Pyramid.Halves(a); included {
				layout.Arrays = append(layout.Arrays, c.levelOf(a, &Level{number, a, halved}))
			}
		}
	}
	whole.SetLayout(layout)
	return &whole
}

// FinestHierarchy is the Hierarchy without the levels of a pyramid.
func (c *Cube) FinestHierarchy() *zarr.Hierarchy {
	bare := *c.WithoutLevels()
	bare.Pyramid = nil
	return bare.Hierarchy()
}

// Along returns those among some dimensions that are halved. A nil Pyramid halves none.
func (p *Pyramid) Along(dims []string) (halved []int) {
	if p == nil {
		return nil
	}
	for d, dim := range dims {
		if _, isHorizontal := p.Lengths[dim]; isHorizontal {
			halved = append(halved, d)
		}
	}
	return halved
}

// Halves returns the dimensions of an array that are halved. Levels include only maps and their coordinates.
func (p *Pyramid) Halves(a *Array) (halved []int, included bool) {
	if a.Foreign || a.Private || !IsInFinestLevel(a.Path) {
		return nil, false
	}
	halved = p.Along(a.Zarr.Dims)
	isNumeric := geo.IsNumeric(&ingestor.Variable{Type: a.Zarr.Type})
	switch len(halved) {
	case 0:
		return nil, a.Role != intake.Data
	case 1:
		return halved, isNumeric && a.Role == intake.Coordinate && len(a.Zarr.Dims) == 1
	}
	return halved, isNumeric && a.Role != intake.Bounds && len(halved) == 2
}

func (c *Cube) levelOf(finest *Array, level *Level) *Array {
	a, description := *finest, *finest.Zarr
	a.Path, a.Level, a.Labels, a.moved = inLevel(finest.Path, level.Number), level, nil, nil
	if a.Beside != "" {
		a.Beside = inLevel(a.Beside, level.Number)
	}
	coarse := func(box ingestor.Region) ingestor.Region { return halving.Box(box, level.Halved, level.Factor()) }
	a.Parts = make([]Part, len(finest.Parts))
	for i, part := range finest.Parts {
		a.Parts[i].Box = coarse(part.Box)
	}
	description.Shape = coarse(ingestor.Whole(description.Shape)).Shape
	attrs := geo.Coarsened(finest.Attrs(), level.Factor())
	if len(level.Halved) > 0 {
		delete(attrs, "bounds")
	}
	if len(level.Halved) == 1 {
		description.Chunks, description.Shards = coarse(ingestor.Whole(description.Chunks)).Shape, nil
		// The centres lie between the stored numbers. Any packing stays, since the grid's attributes rest on it.
		attrs = cf.Without(attrs, cf.MarkerNames, cf.RangeNames, []string{"_Unsigned"})
		return a.WithZarr(&description).Encoded(view.FormOf(ingestor.Float64, attrs), attrs, c.Options, false)
	}
	c.Pyramid.fitObjects(&description, level)
	description.Attrs = zarr.Attrs(attrs)
	return a.WithZarr(&description)
}

// fitObjects shrinks the chunks that would be larger than a level. It must not go by the
// array's present shape, because an array keeps its chunks when it grows.
func (p *Pyramid) fitObjects(description *zarr.Array, level *Level) {
	chunks, shards := slices.Clone(description.Chunks), slices.Clone(description.Shards)
	for _, d := range level.Halved {
		length := p.Lengths[description.Dims[d]]
		if length == 0 {
			continue
		}
		cells := ingestor.CeilDiv(length, level.Factor())
		chunks[d] = min(chunks[d], cells+cells%2)
		if shards != nil {
			shards[d] = shards[d] / description.Chunks[d] * chunks[d]
		}
	}
	description.Chunks, description.Shards = chunks, shards
}

// addLevelGroups gives each level the groups of the finest, and the root what describes them all.
func (c *Cube) addLevelGroups(groups map[string]zarr.Attrs) {
	for path, attrs := range maps.Clone(groups) {
		for number := 1; number <= c.Pyramid.Levels && IsInFinestLevel(path); number++ {
			groups[inLevel(path, number)] = attrs
		}
	}
	root := zarr.Attrs{}
	maps.Copy(root, groups[FinestLevel])
	maps.Copy(root, c.multiscales())
	groups[""] = root
}

// multiscales describes the levels by the map that has the most cells.
func (c *Cube) multiscales() ingestor.Attrs {
	var attrs ingestor.Attrs
	var scale []float64
	most, agree := 0, true
	for _, a := range c.Arrays {
		halved, included := c.Pyramid.Halves(a)
		if !included || len(halved) != 2 || a.Role != intake.Data {
			continue
		}
		own := slices.Repeat([]float64{1}, len(a.Zarr.Dims))
		own[halved[0]], own[halved[1]] = 2, 2
		agree, scale = agree && (scale == nil || slices.Equal(scale, own)), own
		if cells := a.Zarr.Shape[halved[0]] * a.Zarr.Shape[halved[1]]; cells > most {
			attrs, most = a.Attrs(), cells
		}
	}
	if !agree { // GDAL ignores the levels of an array whose dimensions the scale does not fit
		scale = nil
	}
	return geo.Multiscales(attrs, c.Pyramid.Levels, scale)
}
