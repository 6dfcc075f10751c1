package plan

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// alignment is the order of an item's values along each dimension that has a coordinate.
type alignment map[dimension]ordering

type ordering struct {
	view.Dim
	length int
}

// of finds the ordering for a variable's dimension, in its group or the nearest above.
func (a alignment) of(path, dim string, length int) view.Dim {
	for group := range intake.GroupsAbove(path) {
		if found, ok := a[dimension{group, dim}]; ok && found.length == length {
			return found.Dim
		}
	}
	return view.Dim{}
}

// align compares an item's coordinates of one dimension with the cube's. A
// dimension goes by the one of its own name, or else by the first that shows another order.
func (p *planner) align(e *entry) (alignment, error) {
	orders := alignment{}
	if p.Direct {
		return orders, nil
	}
	for _, named := range []bool{true, false} {
		for _, v := range e.Variables {
			s := p.specs[v.Path]
			if v.Role != intake.Coordinate || len(v.Dims) != 1 || s == nil || len(s.parts) != 1 {
				continue
			}
			if e.LabelsAlong(v.Path, v.Dims[0], v.Shape[0]) != nil {
				continue
			}
			group, name := zarr.Split(v.Path)
			key := dimension{group, v.Dims[0]}
			if _, settled := orders[key]; settled || named != (name == key.name) || !slices.Equal(s.dims, v.Dims) {
				continue
			}
			dim, err := p.reorder(e, v, s)
			if err != nil {
				return nil, err
			}
			if named || dim.Reversed || dim.Order != nil {
				orders[key] = ordering{dim, v.Shape[0]}
			}
		}
	}
	return orders, nil
}

// reorder leaves values that match in no order as they are, to be refused when they are compared.
func (p *planner) reorder(e *entry, v *intake.Variable, s *spec) (view.Dim, error) {
	length := v.Shape[0]
	if length != s.shape[0] {
		return view.Dim{}, p.refuseMisfit(e, otherLength{v.Path, v.Dims[0], length, s.shape[0]})
	}
	own := supply{Variable: v, mapping: view.Identity(1)}
	if _, err := s.form.Join(v.Form); err != nil || s.parts[0].hasDigest(own.digest()) {
		return view.Dim{}, nil
	}
	want, have := p.viewOf(s.path, s.parts[0]), e.once(own, p.Items)
	differences, err := view.Differences(want, have, ingestor.Whole(v.Shape), model.Static, true)
	if err != nil || len(differences) == 0 {
		return view.Dim{}, err
	}
	order, err := view.Reordering(want, have, length)
	if order != nil && slices.IsSortedFunc(order, func(a, b int) int { return b - a }) {
		return view.Dim{Offset: length - 1, Reversed: true}, nil
	}
	return view.Dim{Order: order}, err
}
