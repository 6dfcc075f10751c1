package zarr

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// rootArrayName is given to an array with no name of its own. It does not follow the
// store's name, so that a series of such stores is one variable.
const rootArrayName = "data"

// Dataset presents the hierarchy in the NetCDF data model, with values read from source.
func (h *Hierarchy) Dataset(ctx context.Context, source Source) *ingestor.Dataset {
	groups := tree{"": {}}
	for _, name := range slices.Sorted(maps.Keys(h.Groups)) {
		groups.group(name).Attrs = publicAttrs(h.Groups[name])
	}
	for _, name := range slices.Sorted(maps.Keys(h.Arrays)) {
		groups.add(name, newVariable(ctx, source, name, h.Arrays[name], h.Format))
	}
	for _, name := range slices.Sorted(maps.Keys(h.Unreadable)) {
		groups.add(name, &ingestor.Variable{Unsupported: h.Unreadable[name]})
	}
	for _, group := range groups {
		nameDimensions(group)
	}
	return groups[""]
}

// tree holds a dataset's groups by path.
type tree map[string]*ingestor.Dataset

func (t tree) group(path string) *ingestor.Dataset {
	if t[path] == nil {
		parent, name := Split(path)
		t[path] = &ingestor.Dataset{Name: name}
		above := t.group(parent)
		above.Groups = append(above.Groups, t[path])
	}
	return t[path]
}

func (t tree) add(path string, v *ingestor.Variable) {
	parent, name := Split(path)
	v.Name = name
	if path == "" {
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
func publicAttrs(attrs Attrs) ingestor.Attrs {
	public := ingestor.Attrs{}
	for name, value := range attrs {
		if !strings.HasPrefix(strings.ToLower(name), "_nczarr") && name != "_NCProperties" {
			public[name] = value
		}
	}
	return public
}
