package cube

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// reference is a part of a static array, and where its values are.
type reference struct {
	part
	// entry has values that are yet to be written. It is nil if the cube has them.
	entry  *entry
	supply supply
	// stored says that the cube has the entry's values too, unless it is damaged.
	stored bool
	// confirmed says that an item of this run agrees with the cube's.
	confirmed bool
}

func (p *plan) viewOf(id int, r reference) view.View {
	if r.entry == nil {
		return p.current.view(id, static, 0)
	}
	return r.entry.view(r.supply)
}

// digestOf stands for the values that a variable would store, were it not reordered.
func digestOf(v *intake.Variable) uint64 {
	return xxh3.HashStringSeed(fmt.Sprintf("%#v %q %v", v.Form, v.Dims, v.Shape), v.Digest)
}

func (s supply) digest() uint64 {
	for d, dim := range s.mapping {
		if dim.Source != d || dim.Reversed || dim.Order != nil {
			return 0
		}
	}
	return digestOf(s.Variable)
}

// alignment is the order of an item's values along each dimension that has a coordinate.
type alignment map[dimension]ordering

type ordering struct {
	view.Dim
	length int
}

// of finds the ordering for a variable's dimension, in its group or the nearest above.
func (a alignment) of(path, dim string, length int) view.Dim {
	for group := path; group != ""; {
		group, _ = zarr.Split(group)
		if found, ok := a[dimension{group, dim}]; ok && found.length == length {
			return found.Dim
		}
	}
	return view.Dim{}
}

// align compares an item's coordinates of one dimension with the cube's. A
// dimension goes by the one of its own name, or else by the first that shows another order.
func (p *plan) align(e *entry) (alignment, error) {
	orders := alignment{}
	for _, named := range []bool{true, false} {
		for _, v := range e.Variables {
			if v.Role != intake.Coordinate || len(v.Dims) != 1 || p.reader.Schema != nil {
				continue
			}
			group, name := zarr.Split(v.Path)
			key := dimension{group, v.Dims[0]}
			if _, settled := orders[key]; settled || named != (name == key.name) {
				continue
			}
			id, known := p.ids[v.Path]
			if !known || len(p.specs[id].parts) != 1 || !slices.Equal(p.specs[id].dims, v.Dims) {
				continue
			}
			dim, err := p.reorder(e, v, id)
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
func (p *plan) reorder(e *entry, v *intake.Variable, id int) (view.Dim, error) {
	s, n := &p.specs[id], v.Shape[0]
	if n != s.shape[0] {
		return view.Dim{}, e.refuse("%w", otherGrid(v.Path, n, s.shape[0]))
	}
	if _, err := s.form.Join(v.Form); err != nil || s.parts[0].Digest == digestOf(v) {
		return view.Dim{}, nil
	}
	want, have := p.viewOf(id, s.parts[0]), e.view(supply{Variable: v, mapping: view.Identity(1)})
	if differences, err := view.Differences(want, have, ingestor.Whole(v.Shape), static, true); err != nil || len(differences) == 0 {
		return view.Dim{}, err
	}
	order, err := view.Reordering(want, have, n)
	if order != nil && slices.IsSortedFunc(order, func(a, b int) int { return b - a }) {
		return view.Dim{Offset: n - 1, Reversed: true}, nil
	}
	return view.Dim{Order: order}, err
}

// compareStatic checks an item's values of a static array against those known, and takes on what is new.
func (p *plan) compareStatic(e *entry, id int, s *supply, axes []int) error {
	unknown, digest := []ingestor.Region{s.box}, s.digest()
	for i, known := range p.specs[id].parts {
		if known.Box.Intersect(s.box).Len() == 0 && !known.Box.Equal(s.box) {
			continue
		}
		unknown = subtract(unknown, known.Box)
		identical := digest != 0 && digest == known.Digest && known.Box.Equal(s.box)
		if !identical && p.specs[id].role != intake.GridMapping && len(e.Axes) > 0 {
			if same, err := p.sameStatic(e, id, s, known); err != nil {
				return err
			} else if !same {
				return p.staticDiffers(e, id, *s, known, axes)
			}
		}
		if known.entry == nil && !known.confirmed {
			edited := p.edit(id)
			edited.parts = slices.Clone(edited.parts)
			edited.parts[i].confirmed = true
			if identical && p.job.Force && p.job.Slots == nil { // written again, in case it is damaged
				edited.parts[i] = reference{part: known.part, entry: e, supply: *s, stored: true}
			}
		}
	}
	for _, box := range unknown {
		if box.Len() > 0 {
			edited := p.edit(id)
			edited.parts = append(slices.Clip(edited.parts), reference{part: part{box, digest}, entry: e, supply: *s})
		}
	}
	return nil
}

func subtract(boxes []ingestor.Region, hole ingestor.Region) []ingestor.Region {
	var rest []ingestor.Region
	for _, box := range boxes {
		rest = append(rest, chunkwriter.Subtract(box, hole)...)
	}
	return rest
}

func (p *plan) sameStatic(e *entry, id int, s *supply, known reference) (bool, error) {
	role, both := p.specs[id].role, known.Box.Intersect(s.box)
	differences, err := view.Differences(e.view(*s), p.viewOf(id, known), both, static, role.IsGrid())
	if last := len(s.mapping) - 1; err == nil && len(differences) > 0 && role == intake.Bounds && last > 0 && s.Box == nil {
		// Reversing a coordinate often swaps the two bounds of each cell too.
		s.mapping[last].Offset, s.mapping[last].Reversed = s.box.Shape[last]-1, true
		differences, err = view.Differences(e.view(*s), p.viewOf(id, known), both, static, true)
	}
	return len(differences) == 0, err
}

func (p *plan) staticDiffers(e *entry, id int, s supply, known reference, axes []int) error {
	if p.specs[id].role.IsGrid() {
		return e.refuse("%s differs from the cube (the same shape, but other values); %s", s.Path, adviseOnCoordinate(s.Variable))
	}
	if known.entry == nil && !known.confirmed && !p.outlives(id) {
		edited := p.edit(id)
		edited.form, edited.joined, edited.origin, edited.sample = s.Form, s.Form, e, s.Variable
		edited.meaning = s.Meaning
		edited.parts = []reference{{part: part{s.box, s.digest()}, entry: e, supply: s}}
		p.atomic = true // no commit may show the new values beside steps that had the old ones
		return nil
	}
	if err := p.giveTime(id, axes[max(s.Axis, 0)], 0); err != nil {
		return e.refuse("%w", err)
	}
	return nil
}

func adviseOnCoordinate(v *intake.Variable) string {
	switch {
	case v.Form.IsTime():
		return "it is a second time axis, so give its variables a cube of their own, with the options variables and time_dim"
	case len(v.Dims) == 0:
		return "ingest it into another target, or leave that out with --option drop_variables=" + v.Path
	}
	return "ingest it into another target"
}

// outlives reports whether an item that this run does not replace has an array.
func (p *plan) outlives(id int) bool {
	for uri, record := range p.job.State().Items {
		if !p.stale[uri] || p.job.Slots != nil || p.allocating && !record.Planned {
			holdings, err := timeline.Holdings(record)
			if err != nil || slices.ContainsFunc(holdings, func(h timeline.Holding) bool { return h.Arrays.Has(id) }) {
				return true
			}
		}
	}
	return false
}
