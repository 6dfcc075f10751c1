package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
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
		return errors.New("pyramid_mode needs a pyramid; add --option pyramid=auto")
	}
	if !options.HasPyramid() || len(r.paths) == 0 {
		return nil
	}
	outside := func(path string) bool { return !model.IsInFinestLevel(path) && !r.specs[path].foreign }
	if i := slices.IndexFunc(r.paths, outside); i >= 0 {
		return fmt.Errorf("the input has levels of its own, such as that of %s; take only the finest with --option group=0", r.paths[i])
	}
	if r.final.Pyramid != nil {
		return nil
	}
	pyramid, longest, names := &model.Pyramid{Lengths: map[string]int{}}, 0, []string{}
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

// planes returns the two horizontal dimensions of each map. Where no dimension is
// known to be one, as in a swath or a picture, they are the last two of the largest array.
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
		if y, x := slices.IndexFunc(kinds, geo.Kind.Northward), slices.IndexFunc(kinds, geo.Kind.Eastward); y >= 0 && x >= 0 {
			planes[s] = []int{y, x}
		}
		if largest == nil || ingestor.Whole(s.shape).Len() > ingestor.Whole(largest.shape).Len() {
			largest = s
		}
	}
	switch {
	case largest == nil:
		return nil, errors.New("pyramid: no variable has two dimensions besides time; " +
			"leave the option out, or make maps with grid_crs and grid_resolution")
	case len(planes) > 0:
		return planes, nil
	}
	last := largest.dims[len(largest.dims)-2:]
	for _, s := range r.specs {
		if y, x := slices.Index(s.dims, last[0]), slices.Index(s.dims, last[1]); y >= 0 && x >= 0 {
			planes[s] = []int{y, x}
		}
	}
	return planes, nil
}

func (r *realizer) kindsAlong(s *spec) (kinds []geo.Kind, err error) {
	group, _ := zarr.Split(s.path)
	for _, dim := range s.dims {
		v := &ingestor.Variable{Name: dim, Dims: []string{dim}}
		if coordinate := r.specs[zarr.Join(group, dim)]; coordinate != nil {
			v.Type = coordinate.form.Type
			if v.Attrs, err = r.attrsOf(coordinate, coordinate.form); err != nil {
				return nil, err
			}
		}
		kinds = append(kinds, cmp.Or(geo.KindOf(v), geo.KindOfName(dim)))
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
