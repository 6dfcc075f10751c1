package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// scalars is what becomes of scalar coordinates on which variables differ, such as the heights of tas and uas.
// Each variable then has its own, as tas_height. None keeps the plain name, which xarray would show on all of them.
type scalars struct {
	// split has the paths of those coordinates.
	split map[string]bool
	// renamed has, by their new paths, the stored arrays that get another name.
	renamed map[string]*model.Array
	// renamings say so in sentences.
	renamings []string
}

// scalarValue is a scalar coordinate as some variables have it.
type scalarValue struct {
	owners  []string
	values  view.View
	form    view.Form
	meaning meaning.Meaning
}

// ownPath is the path of a variable's own version of a scalar coordinate or its bounds.
func ownPath(path, owner string) string {
	group, name := zarr.Split(path)
	return zarr.Join(group, strings.Join(strings.Fields(owner), "_")+"_"+name)
}

// splitScalars finds the scalar coordinates on which variables differ, and renames those of the base cube.
func (p *planner) splitScalars() error {
	p.scalars = scalars{split: map[string]bool{}, renamed: map[string]*model.Array{}}
	brought := p.scalarValues()
	for _, path := range slices.Sorted(maps.Keys(brought)) {
		values, stored, owners := brought[path], p.base.Array(path), p.storedOwners(path)
		if len(owners) == 0 && p.wasSplit(path) {
			p.split[path] = true
			continue
		}
		if len(owners) > 0 {
			values = slices.Insert(values, 0,
				scalarValue{owners, stored.View(p.Stored, model.Static, 0), stored.Form(), stored.Meaning()})
		}
		for _, other := range values[1:] {
			differs, err := values[0].differsFrom(other)
			if err != nil {
				return err
			}
			p.split[path] = p.split[path] || differs
		}
		if p.split[path] && len(owners) > 0 {
			p.renameScalar(stored, owners)
		}
	}
	return nil
}

// scalarValues returns, by the path of each scalar coordinate, the first value that each set of owners has.
func (p *planner) scalarValues() map[string][]scalarValue {
	byPath, seen := map[string][]scalarValue{}, map[*intake.Variable]bool{}
	for _, h := range p.Headers {
		for _, v := range h.Variables {
			if v.Scalar != v.Path || seen[v] {
				continue
			}
			seen[v] = true
			owners := v.Owners()
			sameOwners := func(known scalarValue) bool { return slices.Equal(known.owners, owners) }
			if !slices.ContainsFunc(byPath[v.Path], sameOwners) {
				values := change.Write{Source: &change.Source{Header: h, Variable: v}}.View(p.Items, model.Static)
				byPath[v.Path] = append(byPath[v.Path], scalarValue{owners, values, v.Form, v.Meaning})
			}
		}
	}
	return byPath
}

// differsFrom is false where the two have an owner in common, since no other name would help that one.
func (s scalarValue) differsFrom(other scalarValue) (bool, error) {
	if slices.ContainsFunc(s.owners, func(owner string) bool { return slices.Contains(other.owners, owner) }) {
		return false, nil
	}
	_, otherKind := s.form.Join(other.form)
	_, otherMeaning := s.meaning.WithUnitsOf(other.meaning).Join(other.meaning.WithUnitsOf(s.meaning), "")
	if sameKind := otherKind == nil && otherMeaning == nil; !sameKind {
		return true, nil
	}
	differences, err := view.Differences(s.values, other.values, ingestor.Whole(nil), model.Static, true)
	return len(differences) > 0, err
}

// names reports whether a data array has a coordinate of its own group.
func names(a *model.Array, coordinate string) bool {
	group, name := zarr.Split(coordinate)
	parent, _ := zarr.Split(a.Path)
	return parent == group && a.Role == intake.Data && !a.Foreign &&
		slices.Contains(strings.Fields(a.Attrs().Text("coordinates")), name)
}

// storedOwners lists the names of the cube's variables that have a scalar coordinate.
func (p *planner) storedOwners(path string) (owners []string) {
	if stored := p.base.Array(path); stored == nil || stored.Role != intake.Coordinate || len(stored.Zarr.Shape) > 0 {
		return nil
	}
	for _, a := range p.base.Arrays {
		if _, name := zarr.Split(a.Path); names(a, path) {
			owners = append(owners, name)
		}
	}
	slices.Sort(owners)
	return owners
}

func (p *planner) wasSplit(path string) bool {
	return slices.ContainsFunc(p.base.Arrays, func(a *model.Array) bool {
		_, name := zarr.Split(a.Path)
		return p.base.Array(ownPath(path, name)) != nil && names(a, ownPath(path, name))
	})
}

// renameScalar gives each owner a copy of a stored coordinate and of its bounds.
func (p *planner) renameScalar(scalar *model.Array, owners []string) {
	group, _ := zarr.Split(scalar.Path)
	layout := p.base.Layout
	layout.Arrays = nil
	for _, a := range p.base.Arrays {
		isBounds := a.Role == intake.Bounds && a.Path == zarr.Join(group, scalar.Attrs().Text("bounds"))
		if a != scalar && !isBounds {
			layout.Arrays = append(layout.Arrays, a)
			continue
		}
		var paths []string
		for _, owner := range owners {
			own := *a
			own.Path = ownPath(a.Path, owner)
			paths = append(paths, own.Path)
			if p.base.Array(own.Path) == nil {
				layout.Arrays, p.renamed[own.Path] = append(layout.Arrays, &own), a
			}
		}
		p.renamings = append(p.renamings, fmt.Sprintf("Renames %s to %s.", a.Path, strings.Join(paths, ", ")))
	}
	p.base, _ = p.base.Next(layout, nil)
}

// copyRenamed has a stored array written under its new name.
func (p *planner) copyRenamed(s *spec, old *model.Array) {
	source := &change.Source{Made: p.Stored.Variable(old), Form: old.Form(), Mapping: view.Identity(len(s.shape))}
	for i := range s.parts {
		s.parts[i].source = source
	}
}

// withOwnScalars returns an item's variables with a copy of each split coordinate for each of its owners.
func (s *scalars) withOwnScalars(variables []*intake.Variable) (all []*intake.Variable) {
	for _, v := range variables {
		if !s.split[v.Scalar] {
			all = append(all, v)
			continue
		}
		for _, owner := range v.Owners() {
			own := *v
			own.Path = ownPath(v.Path, owner)
			all = append(all, &own)
		}
	}
	return all
}

// namingOwnScalars returns an array's attributes such that they refer to its own versions of the split coordinates.
func (p *planner) namingOwnScalars(path string, attrs ingestor.Attrs) ingestor.Attrs {
	group, name := zarr.Split(path)
	for _, scalar := range slices.Sorted(maps.Keys(p.split)) {
		parent, coordinate := zarr.Split(scalar)
		if parent != group || !p.split[scalar] {
			continue
		}
		attrs = maps.Clone(attrs)
		owner, isOwn := strings.CutSuffix(name, "_"+coordinate)
		if bounds := ownPath(attrs.Text("bounds"), owner); isOwn && p.specs[zarr.Join(group, bounds)] != nil {
			attrs["bounds"] = bounds
		}
		listed := strings.Fields(attrs.Text("coordinates"))
		at := slices.Index(listed, coordinate)
		if at < 0 {
			continue
		}
		listed[at] = ownPath(coordinate, name)
		if p.specs[ownPath(scalar, name)] == nil {
			listed = slices.Delete(listed, at, at+1)
		}
		attrs["coordinates"] = strings.Join(listed, " ")
		if len(listed) == 0 {
			delete(attrs, "coordinates")
		}
	}
	return attrs
}
