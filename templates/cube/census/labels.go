package census

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/model"
)

// label names the positions that a step lacks, along the dimensions that have any.
func (t *tally) label(lacks []lack) (dims []Dim) {
	names, shape := model.WithoutTime(t.array.Zarr.Dims, t.array.Along), t.array.WholeStep().Shape
	for d, lacking := range lacks {
		if lacking.wholly == nil && lacking.partly == nil {
			continue
		}
		c := t.coordinateOf(names[d], shape[d])
		dim := Dim{Name: names[d], ByPosition: c.Array == nil}
		dim.Wholly, dim.Partly = c.spans(lacking.wholly), c.spans(lacking.partly)
		if c.Array != nil && !c.Form().IsTime() {
			dim.Units = c.Attrs().Text("units")
		}
		dims = append(dims, dim)
	}
	return dims
}

// coordinate names the positions of a dimension. With no array it counts them.
type coordinate struct{ *model.Array }

// coordinateOf looks in the variable's group, and then in those above.
func (t *tally) coordinateOf(dim string, length int) coordinate {
	for group := t.array.Path; group != ""; {
		group, _ = zarr.Split(group)
		if a := t.cube.Array(zarr.Join(group, dim)); a != nil && len(a.Labels) == length {
			return coordinate{a}
		}
	}
	return coordinate{}
}

func (c coordinate) spans(ranges []positions) Spans {
	spans := Spans{Count: count(ranges)}
	positionOf := func(i int) int { return i }
	if c.Array != nil && growth.OrderOf(c.Labels) == growth.Unordered {
		var order []int
		order, ranges = c.inOrder(ranges)
		positionOf = func(i int) int { return order[i] }
	}
	for _, r := range ranges[:min(len(ranges), Listed)] {
		spans.List = append(spans.List, Span{c.at(positionOf(r.From)), c.at(positionOf(r.To - 1)), r.Len()})
	}
	return spans
}

// inOrder sorts the positions of labels that came in any order, and gives some ranges as places in that order.
// Texts are never joined, because a reader cannot tell what lies between two.
func (c coordinate) inOrder(ranges []positions) (order []int, places []positions) {
	picked := make([]bool, len(c.Labels))
	for _, r := range ranges {
		for position := r.From; position < r.To; position++ {
			picked[position] = true
		}
	}
	for position := range c.Labels {
		order = append(order, position)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.Labels[a].Number, c.Labels[b].Number) })
	for place, position := range order {
		if picked[position] {
			places = append(places, positions{From: place, To: place + 1})
		}
	}
	if c.Labels[0].IsText {
		return order, places
	}
	return order, model.JoinRanges(places)
}

// at returns the label of a position.
func (c coordinate) at(position int) any {
	if c.Array == nil {
		return float64(position)
	}
	label := c.Labels[position]
	if label.IsText {
		return label.Text
	}
	if c.Form().IsTime() {
		units := c.Form().Wide().Units
		if time, err := units.FromInt(int64(label.Number)); err == nil {
			return units.Calendar.Format(time)
		}
	}
	// The labels of a lattice are computed, and their last digits are noise.
	digits, bits := 15, 64
	if c.Zarr.Type == ingestor.Float32 {
		digits, bits = -1, 32
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(label.Number, 'g', digits, bits), 64) // a number always parses
	return rounded
}
