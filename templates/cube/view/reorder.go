package view

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
)

// Reordering returns, for each of the n values of want, the index of the same value
// in have. It is nil if they are not the same values, or if one is there twice and
// so could go to either place. Both views have one dimension.
func Reordering(want, have View, n int) ([]int, error) {
	form, err := want.From.Join(have.From)
	if err != nil {
		return nil, err
	}
	texts := &chunkwriter.Texts{}
	var ranked [2][]int
	for side, v := range []View{want, have} {
		v.Texts, v.To = texts, form.comparable()
		if ranked[side], err = v.ranking(n); err != nil || ranked[side] == nil {
			return nil, err
		}
	}
	order := make([]int, n)
	for rank, i := range ranked[0] {
		order[i] = ranked[1][rank]
	}
	have.Mapping = Mapping{{Order: order}}
	differences, err := Differences(want, have, ingestor.Whole([]int{n}), -1, true)
	if err != nil || len(differences) > 0 {
		return nil, err
	}
	return order, nil
}

// ranking lists indexes in an order of their values that is the same for any view of
// that form. It is nil if two values are equal.
func (v View) ranking(n int) ([]int, error) {
	width := chunkwriter.Width(v.To.Type)
	values, indexes := make([]byte, n*width), make([]int, n)
	if err := v.Read(ingestor.Whole([]int{n}), values); err != nil {
		return nil, err
	}
	for i := range indexes {
		indexes[i] = i
	}
	number := func(raw []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(raw)) }
	compare := func(i, j int) int {
		x, y := values[i*width:(i+1)*width], values[j*width:(j+1)*width]
		if v.To.Type != ingestor.Float64 {
			return bytes.Compare(x, y)
		}
		return cmp.Compare(number(x), number(y))
	}
	slices.SortFunc(indexes, compare)
	if len(slices.CompactFunc(indexes, func(i, j int) bool { return compare(i, j) == 0 })) < n {
		return nil, nil
	}
	return indexes, nil
}
