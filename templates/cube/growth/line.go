package growth

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/templates/cube/view"
)

// Line is a dimension of the cube with room for some items.
type Line struct {
	Order  Order
	Labels []Label
	// Stored has the position of each label that the cube had before.
	Stored []int
	// Places has one for each item's labels.
	Places map[*Labels]*Place
}

// Place is where an item's labels lie on a line.
type Place struct {
	Runs []Run
	// Late is a new label that belongs before stored ones, or nil.
	Late *Label
	// Err says why the labels do not fit. The line then has no room for them.
	Err error
}

// Run is consecutive positions of a line, all of which an item has.
type Run struct {
	Start, Len int
	// Dim gives the item's index for each of them.
	view.Dim
}

// Moves reports whether a stored label gets another position.
func (l *Line) Moves() bool {
	last := len(l.Stored) - 1
	return last >= 0 && l.Stored[last] != last
}

// Grows reports whether the line has labels that the cube had not.
func (l *Line) Grows() bool { return len(l.Labels) > len(l.Stored) }

// RunsOfStored returns where n stored positions come to lie. Each Dim gives the stored position.
func (l *Line) RunsOfStored(start, n int) []Run {
	runs := runsOf(l.Stored[start : start+n])
	for i := range runs {
		runs[i].Offset += start
	}
	return runs
}

// NearestStored returns, for each position, the stored one that is there or next after it.
func (l *Line) NearestStored() []int {
	nearest := make([]int, len(l.Labels))
	for position := range nearest {
		index, _ := slices.BinarySearch(l.Stored, position)
		nearest[position] = min(index, len(l.Stored)-1)
	}
	return nearest
}

// AsStored returns the line as it is once the cube has all its labels.
func (l Line) AsStored() *Line {
	l.keepOnly(l.Labels)
	return &l
}

func (l *Line) keepOnly(stored []Label) {
	l.Labels, l.Stored = stored, make([]int, len(stored))
	for i := range stored {
		l.Stored[i] = i
	}
}

// Lay adds the labels of some items to the stored ones. An ordered line also keeps room
// for those awaited labels that would otherwise be late.
func Lay(stored []Label, items []*Labels, awaited []*Labels) (*Line, error) {
	line := &Line{Order: orderFor(stored, items), Places: make(map[*Labels]*Place, len(items))}
	items = line.withoutMixed(stored, items)
	switch line.Order {
	case Lattice:
		return line, line.layLattice(stored, items)
	case Unordered:
		line.Labels = appended(stored, items)
	default:
		line.Labels = line.merged(stored, items, awaited)
	}
	if len(line.Labels) > MaxLength {
		return nil, errTooLong
	}
	line.place(stored, items)
	return line, nil
}

var errTooLong = fmt.Errorf("it would have more than the limit of %d positions", MaxLength)

// orderFor goes by the stored labels where they show an order, and else by the item that has most.
func orderFor(stored []Label, items []*Labels) Order {
	order := slices.MaxFunc(items, func(a, b *Labels) int { return len(a.List) - len(b.List) }).Order
	if (order == Ascending || order == Descending) && len(stored) > 1 {
		return OrderOf(stored)
	}
	return order
}

// withoutMixed refuses the items that have numbers where the others have texts, or the reverse.
func (l *Line) withoutMixed(stored []Label, items []*Labels) (fitting []*Labels) {
	sample := stored
	for _, item := range items {
		if len(sample) == 0 {
			sample = item.List
		}
		l.Places[item] = &Place{}
		if len(item.List) > 0 && item.List[0].IsText != sample[0].IsText {
			l.Places[item].Err = fmt.Errorf("it has the label %s, but the cube has labels such as %s; "+
				"ingest it into another target", item.List[0], sample[0])
			continue
		}
		fitting = append(fitting, item)
	}
	return fitting
}

// appended keeps the labels of each item together, so that it fills few boxes.
func appended(stored []Label, items []*Labels) []Label {
	var rooms, lists [][]Label
	for _, item := range items {
		rooms, lists = append(rooms, item.Room), append(lists, item.List)
	}
	slices.SortStableFunc(lists, func(a, b []Label) int { return slices.CompareFunc(a, b, compare) })
	all, known := slices.Clone(stored), positionsOf(stored)
	for _, list := range slices.Concat(rooms, lists) {
		for _, label := range list {
			if _, has := known[label]; !has {
				known[label], all = len(all), append(all, label)
			}
		}
	}
	return all
}

func (l *Line) merged(stored []Label, items, awaited []*Labels) []Label {
	known := positionsOf(stored)
	for _, item := range items {
		for _, label := range slices.Concat(item.List, item.Room) {
			known[label] = 0
		}
	}
	all := slices.SortedFunc(maps.Keys(known), l.compare)
	for _, item := range awaited {
		for _, label := range item.List {
			if len(all) > 0 && !label.IsText && l.compare(label, all[len(all)-1]) < 0 && !l.displaces(label, stored) {
				known[label] = 0
			}
		}
	}
	return slices.SortedFunc(maps.Keys(known), l.compare)
}

func (l *Line) compare(a, b Label) int {
	if l.Order == Descending {
		return compare(b, a)
	}
	return compare(a, b)
}

func (l *Line) displaces(label Label, stored []Label) bool {
	return l.Order != Unordered && len(stored) > 0 && l.compare(label, stored[len(stored)-1]) < 0
}

func (l *Line) place(stored []Label, items []*Labels) {
	positions, wasStored := positionsOf(l.Labels), positionsOf(stored)
	for i, label := range stored {
		l.Stored = append(l.Stored, i)
		if l.Order != Unordered {
			l.Stored[i] = positions[label]
		}
	}
	for _, item := range items {
		place, own := l.Places[item], make([]int, len(item.List))
		for i, label := range item.List {
			own[i] = positions[label]
			if _, known := wasStored[label]; !known && place.Late == nil && l.displaces(label, stored) {
				place.Late = &item.List[i]
			}
		}
		place.Runs = runsOf(own)
	}
}

func positionsOf(list []Label) map[Label]int {
	positions := make(map[Label]int, len(list))
	for i, label := range slices.Backward(list) {
		positions[label] = i
	}
	return positions
}

// CheckDistinct refuses labels of which one is there twice, since it could have only one position.
func CheckDistinct(list []Label) error {
	positions := positionsOf(list)
	for i, label := range list {
		if positions[label] != i {
			return errors.New("it has the label " + label.String() + " twice")
		}
	}
	return nil
}

// runsOf groups distinct positions, which are listed by the item's index.
func runsOf(positions []int) (runs []Run) {
	indexAt := make(map[int]int, len(positions))
	for index, position := range positions {
		indexAt[position] = index
	}
	for _, position := range slices.Sorted(maps.Keys(indexAt)) {
		if last := len(runs) - 1; last < 0 || runs[last].Start+runs[last].Len != position {
			runs = append(runs, Run{Start: position})
		}
		runs[len(runs)-1].Len++
	}
	var order []int
	for i := range runs {
		run := &runs[i]
		run.Dim = linear(run, indexAt)
		if run.Shows(run.Start, run.Len, indexAt) {
			continue
		}
		if order == nil {
			order = make([]int, slices.Max(positions)+1)
			for position, index := range indexAt {
				order[position] = index
			}
		}
		run.Dim = view.Dim{Order: order}
	}
	return runs
}

// linear goes on as the first two positions of a run begin.
func linear(run *Run, indexAt map[int]int) view.Dim {
	first := indexAt[run.Start]
	if run.Len > 1 && indexAt[run.Start+1] < first {
		return view.Dim{Offset: first + run.Start, Reversed: true}
	}
	return view.Dim{Offset: first - run.Start}
}
