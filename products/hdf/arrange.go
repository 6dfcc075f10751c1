package hdf

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/netcdf4"
)

// placed is a variable with its path.
type placed struct {
	*ingestor.Variable
	path string
}

// arrange applies the options that say what a file leaves out.
func (o *Options) arrange(root *ingestor.Dataset, group string) error {
	if len(o.Datasets) > 0 {
		if err := o.moveToRoot(root, group); err != nil {
			return err
		}
	}
	variables := listVariables(root)
	for _, v := range variables {
		nameUnnamed(v.Variable, ownDimNames(v.Attrs))
	}
	if err := o.nameDims(variables); err != nil {
		return err
	}
	err := errors.Join(
		forEachNamed("dataset_dims", o.DatasetDims, variables, setDims),
		forEachNamed("attributes", o.Attributes, variables, setAttributes),
	)
	if err != nil {
		return err
	}
	return checkLengths(variables)
}

func listVariables(root *ingestor.Dataset) (variables []placed) {
	for at, group := range root.Walk("/") {
		for _, v := range group.Variables {
			variables = append(variables, placed{v, path.Join(at, v.Name)})
		}
	}
	return variables
}

// moveToRoot applies the datasets option. The groups keep their attributes, since time_from may look there.
func (o *Options) moveToRoot(root *ingestor.Dataset, group string) error {
	variables := listVariables(root)
	removeVariables(root)
	sources := map[string]string{}
	for _, v := range variables {
		for _, source := range slices.Sorted(maps.Keys(o.renames)) {
			if strings.HasSuffix(path.Join("/", group, v.path), source) {
				v.Name = o.renames[source]
			}
		}
		if other, taken := sources[v.Name]; taken {
			return fmt.Errorf("datasets: %s and %s would both be named '%s'; rename one with NAME=PATH",
				other, v.path, v.Name)
		}
		sources[v.Name] = v.path
		root.Variables = append(root.Variables, v.Variable)
	}
	return nil
}

func removeVariables(group *ingestor.Dataset) {
	for _, child := range group.Groups {
		removeVariables(child)
	}
	group.Variables = nil
	isEmpty := func(g *ingestor.Dataset) bool { return len(g.Attrs)+len(g.Groups) == 0 }
	group.Groups = slices.DeleteFunc(group.Groups, isEmpty)
}

// ownDimNames returns the names in a dataset's dimension labels, or in the attribute that GPM files use.
func ownDimNames(attrs ingestor.Attrs) []string {
	switch labels := attrs["DIMENSION_LABELS"].(type) {
	case []string:
		return labels
	case string:
		return []string{labels}
	}
	return strings.Split(attrs.Text("DimensionNames"), ",")
}

// nameUnnamed names a variable's unnamed dimensions, if it has as many dimensions as there are names.
func nameUnnamed(v *ingestor.Variable, names []string) {
	for d, name := range names {
		name = strings.TrimSpace(name)
		if len(names) == len(v.Dims) && netcdf4.IsPhony(v.Dims[d]) && name != "" {
			v.Dims[d] = name
		}
	}
}

// nameDims applies the dims option.
func (o *Options) nameDims(variables []placed) error {
	if len(o.Dims) == 0 {
		return nil
	}
	byLength := map[int]string{} // "" where a length does not tell the name
	for _, v := range variables {
		if len(v.Dims) != len(o.Dims) {
			continue
		}
		nameUnnamed(v.Variable, o.Dims)
		for d, name := range v.Dims {
			if other, seen := byLength[v.Shape[d]]; seen && other != name {
				name = ""
			}
			byLength[v.Shape[d]] = name
		}
	}
	if len(byLength) == 0 {
		return fmt.Errorf("dims: no dataset has %d dimensions; name them one by one with --dataset-dims", len(o.Dims))
	}
	for _, v := range variables {
		names := make([]string, len(v.Dims))
		for d, length := range v.Shape {
			if !slices.Contains(names, byLength[length]) {
				names[d] = byLength[length]
			}
		}
		if len(names) == 1 && slices.Contains(o.Dims, v.Name) { // a coordinate, even of a square grid
			names[0] = v.Name
		}
		if len(names) < len(o.Dims) {
			nameUnnamed(v.Variable, names)
		}
	}
	return nil
}

// forEachNamed applies each of an option's settings to the variables that its key names or ends the path of.
func forEachNamed[T any](option string, settings map[string]T, variables []placed, apply func(placed, T) error) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		var others []string
		for _, v := range variables {
			if !strings.HasSuffix(v.path, path.Join("/", key)) {
				others = append(others, v.path[1:])
			} else if err := apply(v, settings[key]); err != nil {
				return fmt.Errorf("%s: %w", option, err)
			}
		}
		if len(others) == len(variables) {
			return fmt.Errorf("%s: there is no dataset '%s'%s", option, key, ingestor.DidYouMean(key, others))
		}
	}
	return nil
}

func setDims(v placed, names []string) error {
	if len(names) != len(v.Dims) || slices.Contains(names, "") {
		return fmt.Errorf("%s has the shape %v, and needs a name for each dimension", v.path[1:], v.Shape)
	}
	v.Dims = slices.Clone(names)
	return nil
}

func setAttributes(v placed, attrs ingestor.Attrs) error {
	maps.Copy(v.Attrs, attrs)
	return nil
}

// checkLengths refuses a name that stands for two lengths in one group.
func checkLengths(variables []placed) error {
	type use struct {
		path   string
		length int
	}
	uses := map[[2]string]use{}
	for _, v := range variables {
		for d, dim := range v.Dims {
			key := [2]string{path.Dir(v.path), dim}
			if other, seen := uses[key]; seen && other.length != v.Shape[d] {
				return fmt.Errorf("dimension %s has %d values in %s and %d in %s; tell them apart with --dataset-dims",
					dim, other.length, other.path[1:], v.Shape[d], v.path[1:])
			}
			uses[key] = use{v.path, v.Shape[d]}
		}
	}
	return nil
}
