package model

import (
	"iter"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

const (
	// fewBoxes are gone through one by one.
	fewBoxes = 16
	// manyCells is the most cells of an index that a box is listed in.
	manyCells = 64
)

// BoxIndex finds the boxes that meet another. A step of a forecast or a mosaic has thousands.
type BoxIndex struct {
	Boxes []ingestor.Region

	// cell is the shape of a grid's cells, and inCell has the numbers of the boxes in each.
	cell   []int
	inCell map[int][]int
	// large are the numbers of the boxes that span too many cells.
	large []int
}

// Add lists a box. Its number is its place in Boxes.
func (x *BoxIndex) Add(box ingestor.Region) {
	x.Boxes = append(x.Boxes, box)
	if x.cell != nil {
		x.list(len(x.Boxes) - 1)
	} else if len(x.Boxes) > fewBoxes && len(box.Shape) > 0 {
		x.build()
	}
}

// build takes the middle size of the boxes so far for that of the cells.
func (x *BoxIndex) build() {
	x.inCell = map[int][]int{}
	for d := range x.Boxes[0].Shape {
		sizes := make([]int, len(x.Boxes))
		for i, box := range x.Boxes {
			sizes[i] = max(box.Shape[d], 1)
		}
		slices.Sort(sizes)
		x.cell = append(x.cell, sizes[len(sizes)/2])
	}
	for number := range x.Boxes {
		x.list(number)
	}
}

func (x *BoxIndex) list(number int) {
	keys := x.cellsOf(x.Boxes[number])
	if keys == nil {
		x.large = append(x.large, number)
	}
	for _, key := range keys {
		x.inCell[key] = append(x.inCell[key], number)
	}
}

// cellsOf returns a hash of each cell that a box touches, or nil if they are many.
func (x *BoxIndex) cellsOf(box ingestor.Region) []int {
	const spread = 1_000_003
	keys := []int{0}
	for d, size := range x.cell {
		first, last := box.Start[d]/size, (box.Start[d]+max(box.Shape[d], 1)-1)/size
		known := len(keys)
		if known*(last-first+1) > manyCells {
			return nil
		}
		for i := range known {
			keys[i] = keys[i]*spread + first
			for next := 1; next <= last-first; next++ {
				keys = append(keys, keys[i]+next)
			}
		}
	}
	return keys
}

// Meeting yields the numbers of the boxes that meet one, in ascending order.
func (x *BoxIndex) Meeting(box ingestor.Region) iter.Seq[int] {
	return func(yield func(int) bool) {
		for number := range x.near(box) {
			if Meet(x.Boxes[number], box) && !yield(number) {
				return
			}
		}
	}
}

func (x *BoxIndex) near(box ingestor.Region) iter.Seq[int] {
	if x.cell != nil {
		if keys := x.cellsOf(box); keys != nil {
			numbers := slices.Clone(x.large)
			for _, key := range keys {
				numbers = append(numbers, x.inCell[key]...)
			}
			slices.Sort(numbers)
			return slices.Values(slices.Compact(numbers))
		}
	}
	return func(yield func(int) bool) {
		for number := range x.Boxes {
			if !yield(number) {
				return
			}
		}
	}
}

// Outside returns disjoint parts of a box that cover what no listed box has of it.
func (x *BoxIndex) Outside(box ingestor.Region) []ingestor.Region {
	var holes []ingestor.Region
	for number := range x.Meeting(box) {
		holes = append(holes, x.Boxes[number])
	}
	return subtractEach([]ingestor.Region{box}, holes)
}

// Cover lists what is Outside of a box, and returns that. Boxes that are listed only so are disjoint.
func (x *BoxIndex) Cover(box ingestor.Region) []ingestor.Region {
	added := x.Outside(box)
	for _, part := range added {
		x.Add(part)
	}
	return added
}
