package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
)

// choosePyramid gives a new cube its levels, and the dimensions that they halve.
func (r *realizer) choosePyramid() error {
	options := r.final.Options
	if !options.HasPyramid() && len(options.PyramidMode) > 0 {
		return errors.New("--pyramid-mode needs a pyramid; add --pyramid auto")
	}
	if !options.HasPyramid() || len(r.paths) == 0 {
		return nil
	}
	outside := func(path string) bool { return !model.IsInFinestLevel(path) && !r.specs[path].foreign }
	if i := slices.IndexFunc(r.paths, outside); i >= 0 {
		return fmt.Errorf("the input has levels of its own, such as that of %s; "+
			"take only the finest with --group 0", r.paths[i])
	}
	if r.final.Pyramid != nil {
		return nil
	}
	pyramid := &model.Pyramid{Lengths: map[string]int{}, IgnoresRanges: r.ValidRange == cf.IgnoreRange}
	longest, names := 0, []string{}
	planes, err := r.planes()
	for s, plane := range planes {
		_, name := zarr.Split(s.path)
		names = append(names, name)
		for _, d := range plane {
			longest = max(longest, s.shape[d])
			pyramid.Lengths[s.dims[d]] = max(pyramid.Lengths[s.dims[d]], s.shape[d])
		}
	}
	for dim := range pyramid.Lengths {
		if r.lines[zarr.Join(model.FinestLevel, dim)] != nil {
			pyramid.Lengths[dim] = 0
		}
	}
	for _, name := range options.PyramidMode {
		if err == nil && !slices.Contains(names, name) {
			err = fmt.Errorf("pyramid_mode: there is no map '%s'%s", name, ingestor.DidYouMean(name, names))
		}
	}
	pyramid.Levels, r.final.Pyramid = options.Levels(longest), pyramid
	return err
}

// makeMaps is the way out for values that are no maps.
const makeMaps = "leave the option out, or make maps with --grid-crs and --grid-resolution"

// planes returns the two horizontal dimensions of each map.
func (r *realizer) planes() (map[*spec][]int, error) {
	planes := map[*spec][]int{}
	var largest *spec
	for _, path := range r.paths {
		s := r.specs[path]
		if s.role != intake.Data || len(s.dims) < 2 || s.foreign || s.private {
			continue
		}
		kinds, err := r.kindsAlong(s)
		if err != nil {
			return nil, err
		}
		y, x := slices.IndexFunc(kinds, geo.Kind.Northward), slices.IndexFunc(kinds, geo.Kind.Eastward)
		if y >= 0 && x >= 0 {
			planes[s] = []int{y, x}
		}
		if largest == nil || ingestor.Whole(s.shape).Len() > ingestor.Whole(largest.shape).Len() {
			largest = s
		}
	}
	switch {
	case largest == nil:
		return nil, errors.New("pyramid: no variable has two dimensions besides time; " + makeMaps)
	case len(planes) > 0:
		return planes, nil
	}
	dims, err := r.unnamedPlane(largest)
	if err != nil {
		return nil, err
	}
	for _, s := range r.specs {
		if y, x := slices.Index(s.dims, dims[0]), slices.Index(s.dims, dims[1]); y >= 0 && x >= 0 {
			planes[s] = []int{y, x}
		}
	}
	return planes, nil
}

// unnamedPlane returns two dimensions of an array, of which none is known to be horizontal.
// They are those of its latitudes, as in a swath, or else its last two, as in a picture.
func (r *realizer) unnamedPlane(data *spec) ([]string, error) {
	isOther := func(dim string) bool { return !slices.Contains(data.dims, dim) }
	var row *spec
	for _, path := range r.paths {
		s := r.specs[path]
		if s.foreign || s.private || len(s.dims) == 0 || slices.ContainsFunc(s.dims, isOther) {
			continue
		}
		switch kind, err := r.kindOf(s); {
		case err != nil:
			return nil, err
		case kind == geo.Latitude && len(s.dims) == 1:
			row = s
		case kind == geo.Latitude:
			return s.dims[len(s.dims)-2:], nil
		}
	}
	if row != nil {
		return nil, fmt.Errorf("pyramid: %s is no map, since its places lie in one row along %s; %s",
			r.outsideHome(data.path), row.dims[0], makeMaps)
	}
	return data.dims[len(data.dims)-2:], nil
}

func (r *realizer) kindOf(s *spec) (geo.Kind, error) {
	_, name := zarr.Split(s.path)
	attrs, err := r.attrsOf(s, s.form)
	return geo.KindOf(&ingestor.Variable{Name: name, Dims: s.dims, Type: s.form.Type, Attrs: attrs}), err
}

func (r *realizer) kindsAlong(s *spec) (kinds []geo.Kind, err error) {
	group, _ := zarr.Split(s.path)
	for _, dim := range s.dims {
		var kind geo.Kind
		if coordinate := r.specs[zarr.Join(group, dim)]; coordinate != nil {
			if kind, err = r.kindOf(coordinate); err != nil {
				return nil, err
			}
		}
		kinds = append(kinds, cmp.Or(kind, geo.KindOfName(dim)))
	}
	return kinds, nil
}

// shapes chooses chunks and shards, in the way of a pyramid if the array is one of its maps.
func (r *realizer) shapes(request chunking.Request) (chunks, shards []int, err error) {
	if plane := r.final.Pyramid.Along(request.Dims); len(plane) == 2 {
		return r.final.Options.MapShapes(request, plane)
	}
	return r.final.Options.Shapes(request)
}
