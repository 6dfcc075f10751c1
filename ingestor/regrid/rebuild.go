package regrid

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/geo"
)

// rebuild returns a group with its maps on the target, and without what described the source's grid.
func (it *item) rebuild(ctx ingestor.Context, source *ingestor.Dataset, at string) *ingestor.Dataset {
	group := &ingestor.Dataset{Name: source.Name, Time: source.Time, Attrs: withoutPlace(source.Attrs)}
	var made []*ingestor.Variable
	if it.hasMaps(source) {
		made = it.target.coordinates(it.window)
		if it.steps != nil {
			made, group.Time = append(made, it.steps.variable(it.combining.Combines())), timeName
		}
	}
	g, stay := geo.Group{Dataset: source, Path: at}, map[string]bool{}
	for _, v := range source.Variables {
		var kept ingestor.Variable
		switch l := it.layerOf[v]; {
		case it.spent[v] || it.steps.replaces(v, l):
			continue
		case l == nil && it.steps != nil && it.combining.Combines() && describesItem(g, v):
			it.warnOfLoss(ctx, g, v, "it describes a whole item, whose pixels are binned by their own times")
			continue
		case l != nil && isMap(g, v):
			kept = *it.regridded(g, v, l)
		case slices.ContainsFunc(it.layers, func(l *layer) bool { return l.touches(v) }):
			it.warnOfLoss(ctx, g, v, "it lies along only one side of the source's grid")
			continue
		case v.Attrs["grid_mapping_name"] != nil:
			continue
		default:
			kept, stay[v.Name] = *v, true
			kept.Attrs = withoutPlace(v.Attrs)
		}
		if (&ingestor.Dataset{Variables: made}).Variable(v.Name) != nil {
			kept.Name, stay[v.Name] = v.Name+"_in_source", false
		}
		group.Variables = append(group.Variables, &kept)
	}
	for _, v := range group.Variables {
		relink(v, source, stay)
	}
	group.Variables = append(group.Variables, made...)
	for _, child := range source.Groups {
		group.Groups = append(group.Groups, it.rebuild(ctx, child, path.Join(at, child.Name)))
	}
	return group
}

// describesItem reports whether a variable that is no map says something of its item, and labels no map's values.
func describesItem(g geo.Group, v *ingestor.Variable) bool {
	isItsBounds := func(other *ingestor.Variable) bool {
		return other.Attrs.Text("bounds") == v.Name && cf.IsTime(other) && len(other.Dims) == 0
	}
	if v.Attrs[ingestor.AttrLabels] != nil || cf.IsCoordinate(v) {
		return false
	}
	return cf.IsTime(v) || !g.Auxiliary()[v.Name] || slices.ContainsFunc(g.Variables, isItsBounds)
}

// warnOfLoss says once that data which is no map is left out.
func (it *item) warnOfLoss(ctx ingestor.Context, g geo.Group, v *ingestor.Variable, cause string) {
	if !isMap(g, v) || g.Auxiliary()[v.Name] || v.Attrs[cf.AttrInputOnly] != nil {
		return
	}
	if _, said := it.warned.LoadOrStore(g.PathOf(v.Name), true); !said {
		ctx.Logger().Warn("a variable is left out, since "+cause, "variable", g.PathOf(v.Name))
	}
}

// placeAttrs are the beginnings of the names of attributes that only hold on the source's grid.
var placeAttrs = []string{
	"grid_mapping", "cell_measures", "stagger", "actual_range", "geospatial_lat", "geospatial_lon", "geospatial_bounds",
	"GRIB_grid", "CDI_grid", "number_of_grid_in_reference",
}

func withoutPlace(attrs ingestor.Attrs) ingestor.Attrs {
	rest := cf.Without(attrs)
	maps.DeleteFunc(rest, func(name string, _ any) bool {
		begins := func(start string) bool { return strings.HasPrefix(name, start) }
		return geo.IsDerived(name) || slices.ContainsFunc(placeAttrs, begins)
	})
	return rest
}

// relink keeps in a variable's list of coordinates those of its group that stay as they were, and its grid mapping.
func relink(v *ingestor.Variable, source *ingestor.Dataset, stay map[string]bool) {
	names := slices.DeleteFunc(strings.Fields(v.Attrs.Text("coordinates")), func(name string) bool {
		return !stay[name] || source.Variable(name) == nil
	})
	if v.Attrs["grid_mapping"] != nil {
		names = append(names, mappingName)
	}
	if delete(v.Attrs, "coordinates"); len(names) > 0 {
		v.Attrs["coordinates"] = strings.Join(names, " ")
	}
}

// regridded returns a variable on the item's window. One that cannot be put there says why.
func (it *item) regridded(g geo.Group, v *ingestor.Variable, l *layer) (result *ingestor.Variable) {
	err := v.Unsupported
	switch {
	case err != nil:
	case it.Rotate && it.followsAxes(v, l):
		result, err = it.rotated(g, v, l)
	case l.warp != nil:
		result, err = it.resampled(v, l, it.methodFor(g.PathOf(v.Name), v, l.warp.coarsening))
	case l.bins != nil:
		result, err = it.binned(v, l, it.combining.MethodFor(g.PathOf(v.Name), v.Attrs))
	default:
		result, err = it.nearest(v, l)
	}
	if err != nil {
		refused := *v
		refused.Attrs, refused.Unsupported = cf.Without(v.Attrs), err
		return &refused
	}
	result.Attrs = withoutPlace(result.Attrs)
	result.Attrs["grid_mapping"], result.Attrs[ingestor.AttrSparse] = mappingName, "true"
	switch {
	case l.bins != nil:
		result.Attrs[combine.AttrPlace] = l.bins.place
	case it.combining.Combines():
		result.Attrs[combine.AttrPlace] = l.raster.key
	}
	return result
}

// source prepares a variable for reading. Values outside its valid range must not be mixed with real ones.
func (it *item) source(v *ingestor.Variable, l *layer, mixes bool) (*planes, error) {
	dims := it.dimsOf[v]
	if mixes && it.masks && geo.IsNumeric(v) {
		v = cf.MaskInvalid(v)
	}
	marked, err := withOneFill(v)
	if err != nil {
		return nil, err
	}
	if dims != nil {
		marked.Dims = dims
	}
	p := it.planesOf(marked, l.frame)
	if l.raster != nil {
		p.period = l.raster.period
	}
	return p, nil
}

func (it *item) resampled(v *ingestor.Variable, l *layer, method Method) (_ *ingestor.Variable, err error) {
	if it.Overviews {
		if v, l, err = it.coarsest(v, l); err != nil {
			return nil, err
		}
	}
	source, err := it.source(v, l, method.blends())
	if err != nil {
		return nil, err
	}
	w, result := l.warp, source.Variable
	kind := elementsOf(cf.EncodingOf(source.Type, source.Attrs).Type)
	centres, corners := it.meshOf(w, "centres", w.evenAt, 0.5), it.meshOf(w, "corners", w.evenAt, 0)
	centres.finish, corners.finish = w.uneven(), w.uneven()
	if method == Nearest || method == Bilinear {
		return it.onWindow(result, source, clipped(kind.sample(source, centres, method), w.covered)), nil
	}
	cover := coverage(w.rectangles)
	if !w.parallel {
		cover = w.polygons(centres, corners)
	}
	if method == Average {
		result = asFloats(result)
	} else {
		result = asMode(result)
	}
	return it.onWindow(result, source, clipped(kind.cover(source, cover, method, result.Type), w.covered)), nil
}

// asMode returns a variable that says how it was resampled, so that the levels of a pyramid take its mode too.
func asMode(v *ingestor.Variable) *ingestor.Variable {
	marked := *v
	marked.Attrs = cf.Without(v.Attrs)
	marked.Attrs["cell_methods"] = strings.TrimSpace(v.Attrs.Text("cell_methods") + " " + cf.ModeOverArea)
	return &marked
}

func (it *item) meshOf(w *warp, name string, mapping func(point) point, shift float64) *mesh {
	return &mesh{mapping: mapping, shift: shift, key: w.key + w.target.key + name, cache: &it.positions}
}
