package regrid

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// layer is the variables of an item whose pixels lie in the same places. It is a raster or a cloud.
type layer struct {
	frame
	raster *raster
	cloud  *cloud

	// The rest is set once the target is known: warp for a raster, and reach or bins for a cloud.
	warp  *warp
	reach *reach
	bins  *bins
}

// item is one dataset on its way to the target.
type item struct {
	*Stage
	root *ingestor.Dataset
	// identity is the same each time that a run opens the item. It is empty if that cannot be told.
	identity string
	layers   []*layer
	// layerOf has the variables that are regridded.
	layerOf map[*ingestor.Variable]*layer
	// spent has the variables that say where the pixels lay, or when.
	spent map[*ingestor.Variable]bool
	// dimsOf has other names for the dimensions of some variables.
	dimsOf map[*ingestor.Variable][]string
	// read has the owners of its blocks in the cache.
	read []any

	target *target
	window image.Rectangle
	// steps are nil unless the pixels' own times date the item.
	steps *steps
}

// open finds out where an item's variables lie. It returns the item even with an error.
func (s *Stage) open(root *ingestor.Dataset) (*item, error) {
	it := &item{Stage: s, root: root, layerOf: map[*ingestor.Variable]*layer{}, spent: map[*ingestor.Variable]bool{}}
	it.dimsOf = map[*ingestor.Variable][]string{}
	groups := geo.Groups(root)
	for _, g := range groups {
		if err := it.findRasters(g); err != nil {
			return it, err
		}
	}
	// Positions of fewer dimensions than others, such as a satellite's own, are not where the data lies.
	for rank := 2; rank > 0 || rank == 0 && len(it.layers) == 0; rank-- {
		for _, g := range groups {
			if rank < 2 && it.hasMaps(g.Dataset) {
				continue
			}
			if err := it.findClouds(g, groups, rank); err != nil {
				return it, err
			}
			if rank == 1 && it.hasMaps(g.Dataset) {
				it.spendStrays(g)
			}
		}
	}
	if len(it.layers) == 0 {
		return it, errors.New("none of its variables says where it lies, by a known grid or by longitudes " +
			"and latitudes; if --variables leaves those out, add them to it")
	}
	return it, nil
}

func (it *item) findRasters(g geo.Group) error {
	grids, err := g.Grids()
	if err != nil {
		return err
	}
	layers := map[*geo.Grid]*layer{}
	for _, v := range g.Variables {
		grid := grids[v]
		if grid == nil || grid.X != nil && grid.X.Dims[0] == grid.Y.Dims[0] {
			continue
		}
		if layers[grid] == nil {
			l := &layer{frame: frame{grid.Dims, image.Pt(grid.Shape[1], grid.Shape[0])}}
			if l.raster, err = readRaster(g, grid); err != nil {
				return fmt.Errorf("the grid of %s: %w", g.PathOf(v.Name), err)
			}
			if grid.X == nil {
				err = it.checkFixed(g, v, l.frame)
			}
			if err != nil {
				return err
			}
			layers[grid], it.spent[grid.Mapping], it.layers = l, true, append(it.layers, l)
		}
		it.layerOf[v] = layers[grid]
	}
	// A map that describes others, such as the height of the ground, is data once it is on the target.
	for _, v := range g.Variables {
		for _, l := range it.layers {
			if it.layerOf[v] == nil && l.holds(v) && isMap(g, v) {
				it.layerOf[v] = l
			}
		}
	}
	return nil
}

// holds reports whether a variable has all of the frame's dimensions.
func (f frame) holds(v *ingestor.Variable) bool {
	for i, length := range []int{f.size.Y, f.size.X} {
		if d := slices.Index(v.Dims, f.dims[i]); f.dims[i] != "" && (d < 0 || v.Shape[d] != length) {
			return false
		}
	}
	return true
}

// touches reports whether a variable has any of the frame's dimensions.
func (f frame) touches(v *ingestor.Variable) bool {
	return slices.ContainsFunc(v.Dims, func(dim string) bool { return dim == f.dims[0] || dim == f.dims[1] })
}

// isMap is false for the positions of pixels, their corners and their areas, which do not hold for the target's cells.
func isMap(g geo.Group, v *ingestor.Variable) bool {
	isBounds := slices.ContainsFunc(g.Variables, func(other *ingestor.Variable) bool {
		return other.Attrs.Text("bounds") == v.Name
	})
	return geo.KindOf(v) == geo.Other && !isBounds && !cf.IsCoordinate(v) && v.Attrs.Text("standard_name") != "cell_area"
}

func (it *item) hasMaps(group *ingestor.Dataset) bool {
	return slices.ContainsFunc(group.Variables, func(v *ingestor.Variable) bool { return it.layerOf[v] != nil })
}

// withRank returns a group with only those variables that have at least some dimensions.
func withRank(g geo.Group, rank int) geo.Group {
	isLess := func(v *ingestor.Variable) bool { return len(v.Dims) < rank }
	return geo.Group{Dataset: &ingestor.Dataset{Variables: slices.DeleteFunc(slices.Clone(g.Variables), isLess)}}
}

// findClouds takes the variables of a group whose longitudes and latitudes have at least some dimensions.
func (it *item) findClouds(g geo.Group, all []geo.Group, rank int) error {
	// Some producers keep the positions in a group of their own.
	homes := []geo.Group{withRank(g, rank)}
	for _, other := range all {
		homes = append(homes, withRank(other, rank))
	}
	for _, v := range g.Variables {
		if it.layerOf[v] != nil || !isMap(g, v) || rank == 0 && (cf.IsTime(v) || g.Auxiliary()[v.Name]) {
			continue
		}
		var lon, lat *ingestor.Variable
		for i := 0; lon == nil && i < len(homes); i++ {
			if lon, lat = homes[i].LonLat(v); lon == nil {
				lon, lat = it.matchByLengths(v, homes[i])
			}
		}
		if lon == nil {
			continue
		}
		i := slices.IndexFunc(it.layers, func(l *layer) bool { return l.cloud != nil && l.cloud.lon.Variable == lon })
		if i < 0 {
			c, err := it.newCloud(g, lon, lat)
			if err != nil {
				return fmt.Errorf("%s and %s: %w", lon.Name, lat.Name, err)
			}
			i, it.layers = len(it.layers), append(it.layers, &layer{frame: c.lon.frame, cloud: c})
		}
		it.layerOf[v], it.spent[lon], it.spent[lat] = it.layers[i], true, true
	}
	return nil
}

// spendStrays drops the lists that describe pixels of which the item has no data, as when the run
// selects the flashes of a lightning file and not its events.
func (it *item) spendStrays(g geo.Group) {
	auxiliary := g.Auxiliary()
	describes := func(v *ingestor.Variable) bool { return it.layerOf[v] == nil && (auxiliary[v.Name] || cf.IsTime(v)) }
	for _, list := range g.Variables {
		if len(list.Dims) != 1 || list.Shape[0] <= 2 || !describes(list) || !geo.IsNumeric(list) {
			continue
		}
		liesAlong := func(v *ingestor.Variable) bool { return !describes(v) && slices.Contains(v.Dims, list.Dims[0]) }
		if list.Name != list.Dims[0] && !slices.ContainsFunc(g.Variables, liesAlong) {
			it.spent[list] = true
		}
	}
}

// matchByLengths finds a variable's positions in a group where HDF5 has named no dimension, as in GPM's files.
// The variable is then read under the names of their dimensions.
func (it *item) matchByLengths(v *ingestor.Variable, g geo.Group) (lon, lat *ingestor.Variable) {
	isUnnamed := func(dim string) bool { return strings.HasPrefix(dim, cf.UnnamedPrefix) }
	i := slices.IndexFunc(g.Variables, func(c *ingestor.Variable) bool {
		return geo.KindOf(c) == geo.Longitude && len(c.Dims) == 2 && isUnnamed(c.Dims[0])
	})
	for d := 0; i >= 0 && d+2 <= len(v.Dims); d++ {
		if !slices.Equal(v.Shape[d:d+2], g.Variables[i].Shape) || !isUnnamed(v.Dims[d]) {
			continue
		}
		renamed := *v
		renamed.Dims = slices.Replace(slices.Clone(v.Dims), d, d+2, g.Variables[i].Dims...)
		if lon, lat = g.LonLat(&renamed); lon != nil {
			it.dimsOf[v] = renamed.Dims
		}
		break
	}
	return lon, lat
}

// checkFixed refuses a raster that only its pixels' positions place, if those move, as a nest of a model may.
func (it *item) checkFixed(g geo.Group, v *ingestor.Variable, f frame) error {
	lon, lat := g.LonLat(v)
	if lon == nil {
		return nil
	}
	c := &cloud{lon: it.planesOf(lon, f), lat: it.planesOf(lat, f)}
	return c.checkFixed(image.Rect(0, 0, 1, 1))
}

func (it *item) planesOf(v *ingestor.Variable, f frame) *planes {
	p := newPlanes(v, f, &it.blocks)
	it.read = append(it.read, p)
	return p
}

// forget drops from the cache all that has been read of the item.
func (it *item) forget() { it.blocks.forget(append(slices.Clip(it.read), it)...) }

// place works out the item's window of the target.
func (it *item) place() (err error) {
	if it.target = it.Stage.target.Load(); it.target == nil { // the item is only looked at, and not stored
		if it.target, err = it.provisionalTarget(); err != nil {
			return err
		}
	}
	var covered image.Rectangle
	for _, l := range it.layers {
		own, err := it.placeLayer(l)
		if err != nil {
			return err
		}
		covered = covered.Union(own)
	}
	if it.window, err = it.target.windowFor(covered, it.combining.Combines()); err != nil {
		return err
	}
	return it.findSteps()
}

type warpKey struct{ raster, target string }

func (it *item) placeLayer(l *layer) (covered image.Rectangle, err error) {
	switch {
	case l.raster != nil:
		l.warp, err = recall(&it.positions, warpKey{l.raster.key, it.target.key}, nil, func() (*warp, int, error) {
			const overhead = 4 << 10
			w, err := newWarp(l.raster, it.target)
			return w, overhead + 16*(len(l.raster.x.edges)+len(l.raster.y.edges)), err
		})
		if err == nil {
			covered = l.warp.covered
		}
	case it.combining.Combines():
		if l.bins, err = it.binsOf(l); err == nil {
			covered = l.bins.covered
		}
	default:
		if l.reach, err = it.reachOf(l.cloud); err == nil {
			covered = l.reach.covered
		}
	}
	return covered, err
}
