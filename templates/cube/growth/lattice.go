package growth

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/templates/cube/view"
)

const (
	// A label may lie this share of a cell from its place. Rounding to float32 may add to that, up to the second share.
	exactShare   = 0.01
	roundedShare = 0.25
	// singlePrecision is the relative distance between neighbours in float32.
	singlePrecision = 1.2e-7
)

// node is a label of a lattice and its number there.
type node struct {
	index int
	value float64
}

// lattice is evenly spaced numbers. Its outermost known nodes give its spacing most precisely.
type lattice struct {
	first, last node
	single      bool
}

func latticeOf(list []Label, single bool) lattice {
	last := len(list) - 1
	return lattice{node{0, list[0].Number}, node{last, list[last].Number}, single}
}

// IsEvenlySpaced reports whether some numbers can be part of a lattice.
func IsEvenlySpaced(list []Label, single bool) bool {
	if len(list) == 0 || list[0].IsText {
		return false
	}
	_, _, err := latticeOf(list, single).find(list)
	return err == nil
}

// step is NaN while only one node is known.
func (g lattice) step() float64 {
	return (g.last.value - g.first.value) / float64(g.last.index-g.first.index)
}

func (g lattice) at(index int) float64 { return g.first.value + float64(index-g.first.index)*g.step() }

// indexOf returns the place of a number on the lattice, with its fraction.
func (g lattice) indexOf(value float64) float64 {
	if value == g.first.value {
		return float64(g.first.index)
	}
	return float64(g.first.index) + (value-g.first.value)/g.step()
}

// slack is the share of a cell by which a number may miss its node. The spacing's own error adds up with distance.
func (g lattice) slack(value float64) float64 {
	if !g.single || g.first == g.last {
		return exactShare
	}
	rounding := singlePrecision * max(math.Abs(value), math.Abs(g.first.value), math.Abs(g.last.value))
	spans := math.Abs((value - g.first.value) / (g.last.value - g.first.value))
	return min(exactShare+rounding*(1+spans)/math.Abs(g.step()), roundedShare)
}

// find returns the nodes of the first and the last of some labels.
func (g lattice) find(list []Label) (first, last node, err error) {
	if own := math.Abs(latticeOf(list, false).step()); math.Abs(own/math.Abs(g.step())-1) > roundedShare {
		return first, last, g.otherSpacing(own)
	}
	for i, label := range list {
		place := g.indexOf(label.Number)
		switch {
		case math.IsNaN(place):
			return first, last, errors.New("the spacing of the grid is unknown, as no file has two values")
		case math.Abs(place) > MaxLength:
			return first, last, fmt.Errorf("its value %s is more than the limit of %d cells from the others",
				label, MaxLength)
		case math.Abs(place-math.Round(place)) > g.slack(label.Number):
			return first, last, fmt.Errorf("its value %s lies between those of the cube's grid (%s and on by %g)",
				label, Label{Number: g.first.value}, g.step())
		}
		next := node{int(math.Round(place)), label.Number}
		if i == 0 {
			first = next
		} else if distance(next.index, last.index) != 1 || distance(next.index, first.index) != i {
			return first, last, g.otherSpacing(math.Abs(label.Number - last.value))
		}
		last = next
	}
	return first, last, nil
}

func (g lattice) otherSpacing(own float64) error {
	return fmt.Errorf("its cells are %g apart, but those of the cube's grid are %g apart", own, math.Abs(g.step()))
}

func distance(a, b int) int { return max(a-b, b-a) }

func (g *lattice) learn(known node) {
	if known.index < g.first.index {
		g.first = known
	}
	if known.index > g.last.index {
		g.last = known
	}
}

// within returns the first and the last index in a window.
func (g lattice) within(window *Window) (from, to int, err error) {
	a, b := g.indexOf(window.Min), g.indexOf(window.Max)
	if math.IsNaN(a+b) || max(math.Abs(a), math.Abs(b)) > MaxLength {
		return 0, 0, errTooLong
	}
	return int(math.Ceil(min(a, b) - exactShare)), int(math.Floor(max(a, b) + exactShare)), nil
}

// extent is an item's labels on a lattice.
type extent struct {
	*Labels
	first, last int
	// from and to are the lowest and the highest index that is kept.
	from, to int
}

func (s extent) isKept() bool { return s.from <= s.to }

func (s extent) dim(origin int) view.Dim {
	if s.last < s.first {
		return view.Dim{Offset: s.first - origin, Reversed: true}
	}
	return view.Dim{Offset: origin - s.first}
}

// layLattice numbers the nodes from the first stored label, or from the first item's.
func (l *Line) layLattice(stored []Label, items []*Labels) error {
	if len(items) == 0 {
		l.keepOnly(stored)
		return nil
	}
	grid, storedAt, err := referenceOf(stored, items)
	if err != nil {
		return err
	}
	extents := l.extentsOn(&grid, items)
	from, to := math.MaxInt, math.MinInt
	if len(stored) > 0 {
		from, to = storedAt, storedAt+len(stored)-1
	}
	if window := items[0].Window; window != nil {
		lowest, highest, err := grid.within(window)
		if err != nil {
			return err
		}
		for i := range extents {
			extents[i].from, extents[i].to = max(extents[i].from, lowest), min(extents[i].to, highest)
		}
		from, to = min(from, lowest), max(to, highest)
		if len(stored) == 0 && !slices.ContainsFunc(extents, extent.isKept) {
			return grid.allOutside(items[0])
		}
	}
	for _, s := range extents {
		if s.isKept() {
			from, to = min(from, s.from), max(to, s.to)
		}
	}
	if to-from >= MaxLength {
		return errTooLong
	}
	for index := from; index <= to; index++ {
		l.Labels = append(l.Labels, Label{Number: geo.Tidy(grid.at(index), grid.step())})
	}
	// Files and the cube keep their own values, which may differ from the computed ones by rounding.
	for _, s := range slices.Backward(extents) {
		for index := s.from; index <= s.to; index++ {
			l.Labels[index-from] = s.List[distance(index, s.first)]
		}
		if s.isKept() {
			l.Places[s.Labels].Runs = []Run{{Start: s.from - from, Len: s.to - s.from + 1, Dim: s.dim(from)}}
		}
		if len(stored) > 0 && s.from < storedAt && s.isKept() && s.Window == nil {
			l.Places[s.Labels].Late = &s.List[distance(s.from, s.first)]
		}
	}
	for i, label := range stored {
		l.Labels[storedAt-from+i], l.Stored = label, append(l.Stored, storedAt-from+i)
	}
	return nil
}

// allOutside refuses a new cube whose window has nothing of any item.
func (g lattice) allOutside(like *Labels) error {
	window := like.Window
	if like.Regridded {
		return fmt.Errorf("no file reaches the grid, which lies from %g to %g; check --bbox, which is WEST,SOUTH,"+
			"EAST,NORTH in degrees, or --grid-bounds, which is in the units of the grid", window.Min, window.Max)
	}
	return fmt.Errorf("no file has a cell between %g and %g, as they lie from %g to %g; "+
		"give --grid-bounds in the units of the grid", window.Min, window.Max, g.first.value, g.last.value)
}

// referenceOf returns the lattice that all must lie on, and the index of the first stored label.
func referenceOf(stored []Label, items []*Labels) (grid lattice, storedAt int, err error) {
	single := slices.ContainsFunc(items, func(item *Labels) bool { return item.Single })
	sample := stored
	for _, item := range items {
		if len(sample) < 2 {
			sample = item.List
		}
	}
	grid = latticeOf(sample, single)
	if len(stored) == 0 {
		return grid, 0, nil
	}
	first, _, err := grid.find(stored)
	if err != nil {
		return grid, 0, errors.New("the cube's own values are not evenly spaced; ingest into another target")
	}
	return grid, first.index, nil
}

// extentsOn finds the nearest items first, so that each makes the spacing more precise for those beyond it.
func (l *Line) extentsOn(grid *lattice, items []*Labels) (extents []extent) {
	away := func(item *Labels) float64 { return math.Abs(item.List[0].Number - grid.first.value) }
	for _, item := range slices.SortedStableFunc(slices.Values(items), func(a, b *Labels) int {
		return cmp.Compare(away(a), away(b))
	}) {
		first, last, err := grid.find(item.List)
		if err != nil {
			l.Places[item].Err = fmt.Errorf("%w, and nothing is resampled; ingest it into another target, "+
				"or all items into a new one with --grid-resolution SIZE", err)
			continue
		}
		grid.learn(first)
		grid.learn(last)
		from, to := min(first.index, last.index), max(first.index, last.index)
		extents = append(extents, extent{item, first.index, last.index, from, to})
	}
	return extents
}
