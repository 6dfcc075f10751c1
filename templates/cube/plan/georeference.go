package plan

import (
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// georeference makes the final cube say where it is. The attributes are derived from the cube's own
// coordinates whenever it takes any from an item, since an item's may describe another order or grid.
func (r *realizer) georeference(statics map[string][]change.Write) error {
	if !r.readsItems {
		return nil
	}
	root, groups := r.dataset()
	layout := r.final.Layout
	for _, path := range slices.Sorted(maps.Keys(groups)) {
		mapping := geo.MappingFor(groups[path])
		if mapping == nil || r.hasStoredArraysIn(path) {
			continue
		}
		groups[path].Variables = append(groups[path].Variables, mapping)
		a, write := r.madeMapping(zarr.Join(path, mapping.Name), mapping)
		layout.Arrays, statics[a.Path] = append(slices.Clip(layout.Arrays), a), []change.Write{write}
	}
	located, err := geo.Georeference(root)
	if err != nil {
		return err
	}
	layout.Groups = maps.Clone(layout.Groups)
	r.final.SetLayout(layout)
	for path, group := range located.Walk("") {
		if _, described := layout.Groups[path]; described {
			layout.Groups[path] = zarr.Attrs(group.Attrs)
		}
		for _, v := range group.Variables {
			r.final.SetArray(r.final.Array(zarr.Join(path, v.Name)).WithAttrs(v.Attrs))
		}
	}
	return nil
}

func (r *realizer) hasStoredArraysIn(group string) bool {
	return slices.ContainsFunc(r.base.Arrays, func(a *model.Array) bool {
		parent, _ := zarr.Split(a.Path)
		return parent == group
	})
}

// madeMapping returns the array of a grid mapping that no item has, and its one write.
func (r *realizer) madeMapping(path string, v *ingestor.Variable) (*model.Array, change.Write) {
	whole := ingestor.Whole(nil)
	a := &model.Array{
		Path: path, Role: intake.GridMapping, Axis: model.Static, Along: model.Static, Parts: []model.Part{{Box: whole}},
		Zarr: &zarr.Array{Dims: []string{}, Shape: []int{}, Chunks: []int{}},
	}
	a = a.Encoded(view.FormOf(v.Type, v.Attrs), v.Attrs, r.final.Options, false)
	return a, change.Write{Part: whole, Source: &change.Source{Made: v, Form: a.Form()}}
}

// dataset shows the final cube, with the values of its static arrays. It also returns its groups by path.
func (r *realizer) dataset() (*ingestor.Dataset, map[string]*ingestor.Dataset) {
	groups := map[string]*ingestor.Dataset{}
	var groupAt func(path string) *ingestor.Dataset
	groupAt = func(path string) *ingestor.Dataset {
		if groups[path] == nil {
			parent, name := zarr.Split(path)
			groups[path] = &ingestor.Dataset{Name: name, Attrs: ingestor.Attrs(r.final.Groups[path])}
			if path != "" {
				groupAt(parent).Groups = append(groupAt(parent).Groups, groups[path])
			}
		}
		return groups[path]
	}
	for _, a := range r.final.Arrays {
		if !a.Foreign && !a.Private {
			parent, name := zarr.Split(a.Path)
			group := groupAt(parent)
			group.Variables = append(group.Variables, r.variable(a, name))
		}
	}
	return groupAt(""), groups
}

// variable shows an array. Only a static one that is there whole has values.
func (r *realizer) variable(a *model.Array, name string) *ingestor.Variable {
	shaped := r.final.Shaped(a)
	v := &ingestor.Variable{Name: name, Dims: shaped.Dims, Shape: shaped.Shape, Type: shaped.Type, Attrs: a.Attrs()}
	parts := r.specs[a.Path].parts
	if len(parts) != 1 || !parts[0].Box.Equal(a.WholeStep()) || a.Zarr.Type == ingestor.String || a.IsCombined() {
		v.Data = ingestor.ReaderFunc(func(_ ingestor.Region, dst []byte) error {
			shaped.FillChunk(dst)
			return nil
		})
		return v
	}
	values := r.viewOf(a.Path, parts[0])
	values.To = a.Form()
	v.Data = values
	return v
}
