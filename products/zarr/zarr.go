// Package zarr is the product that reads existing Zarr stores, to rechunk, shard,
// move or merge them.
package zarr

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
)

// rootArrayName is given to an array with no name of its own. It does not follow the
// store's name, so that a series of such stores is one variable.
const rootArrayName = "data"

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:    "zarr",
		Kind:    ingestor.KindProduct,
		Summary: "Zarr v2 and v3 stores, as folders or zip files",
		Folders: []string{".zarr"},
		Recognize: func(head []byte) bool {
			return bytes.Contains(head, []byte(`"zarr_format"`))
		},
		New: func() any { return &Product{} },
	})
}

// Product reads each store as one item.
type Product struct {
	cf.Selection
}

// Dataset describes a store from its nodes' own metadata, which unlike
// consolidated metadata cannot be out of date.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	store := &members{ctx, item.Members}
	hierarchy, err := store.load()
	if err != nil {
		return nil, err
	}
	groups := tree{"": {}}
	for _, name := range slices.Sorted(maps.Keys(hierarchy.Groups)) {
		groups.group(name).Attrs = publicAttrs(hierarchy.Groups[name])
	}
	for _, name := range slices.Sorted(maps.Keys(hierarchy.Arrays)) {
		groups.add(name, newVariable(ctx, store, name, hierarchy.Arrays[name], hierarchy.Format))
	}
	for _, name := range slices.Sorted(maps.Keys(hierarchy.Unreadable)) {
		groups.add(name, &ingestor.Variable{Unsupported: hierarchy.Unreadable[name]})
	}
	for _, group := range groups {
		nameDimensions(group)
	}
	return p.Apply(groups[""])
}

// tree holds a dataset's groups by path.
type tree map[string]*ingestor.Dataset

func (t tree) group(path string) *ingestor.Dataset {
	if t[path] == nil {
		parent, name := zarr.Split(path)
		t[path] = &ingestor.Dataset{Name: name}
		above := t.group(parent)
		above.Groups = append(above.Groups, t[path])
	}
	return t[path]
}

func (t tree) add(path string, v *ingestor.Variable) {
	parent, name := zarr.Split(path)
	if v.Name = name; path == "" || name == "__xarray_dataarray_variable__" {
		v.Name = rootArrayName
	}
	group := t.group(parent)
	group.Variables = append(group.Variables, v)
}

// nameDimensions names the unnamed as xarray does, dim_0, dim_1 and so on, and adds
// the length where the group has that name with another one.
func nameDimensions(group *ingestor.Dataset) {
	lengths := map[string]int{}
	for _, v := range group.Variables {
		for d, name := range v.Dims {
			lengths[name] = v.Shape[d]
		}
	}
	for _, v := range group.Variables {
		for d, name := range v.Dims {
			if name != "" {
				continue
			}
			name = fmt.Sprint("dim_", d)
			if length, taken := lengths[name]; taken && length != v.Shape[d] {
				name = fmt.Sprint(name, "_", v.Shape[d])
			}
			v.Dims[d], lengths[name] = name, v.Shape[d]
		}
	}
}

// publicAttrs leaves out NCZarr's bookkeeping, which would be wrong for another store.
func publicAttrs(attrs zarr.Attrs) ingestor.Attrs {
	public := ingestor.Attrs{}
	for name, value := range attrs {
		if !strings.HasPrefix(strings.ToLower(name), "_nczarr") && name != "_NCProperties" {
			public[name] = value
		}
	}
	return public
}
