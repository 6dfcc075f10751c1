package view

import (
	"encoding/binary"
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
)

// OnlyFills reports whether a later view differs from an earlier one, within a box,
// only where the earlier one has missing numbers or times.
func OnlyFills(earlier, later View, box ingestor.Region) (bool, error) {
	return holdsForValues(earlier, later, box, func(same, _ bool) bool { return same })
}

// Covers reports whether a later view has a value, within a box, wherever an earlier one has.
func Covers(earlier, later View, box ingestor.Region) (bool, error) {
	return holdsForValues(earlier, later, box, func(_, nowMissing bool) bool { return !nowMissing })
}

// valueTest judges a cell by whether its later value is the same as the earlier one, and whether it is missing.
type valueTest func(same, nowMissing bool) bool

// holdsForValues reports whether every cell in which the earlier view has a value passes a test.
func holdsForValues(earlier, later View, box ingestor.Region, test valueTest) (bool, error) {
	form, err := earlier.From.Join(later.From)
	if err != nil || !form.isNumber() || form.MayRound() {
		return false, err
	}
	earlier.To, later.To = form.Wide(), form.Wide()
	for _, block := range later.blocks(box) {
		if holds, err := holdsInBlock(earlier, later, block, test); !holds {
			return false, err
		}
	}
	return true, nil
}

func holdsInBlock(earlier, later View, block ingestor.Region, test valueTest) (bool, error) {
	const width = 8 // of every wide form
	before, after := codec.Buffer(block.Len()*width), codec.Buffer(block.Len()*width)
	defer codec.Recycle(before)
	defer codec.Recycle(after)
	if err := earlier.Read(block, before); err != nil {
		return false, err
	}
	if err := later.Read(block, after); err != nil {
		return false, err
	}
	wasMissing, isMissing := earlier.missingAmong(before), later.missingAmong(after)
	for i := range block.Len() {
		was, now := binary.LittleEndian.Uint64(before[width*i:]), binary.LittleEndian.Uint64(after[width*i:])
		if !wasMissing(i) && !test(was == now, isMissing(i)) {
			return false, nil
		}
	}
	return true, nil
}

// StepsWithValues returns the indexes along one dimension at which a box has anything but missing values.
func (v View) StepsWithValues(box ingestor.Region, along int) (map[int]bool, error) {
	v.To, v.Texts = v.From, &chunkwriter.Texts{}
	if v.From.isNumber() && !v.From.MayRound() || v.From.IsTime() {
		v.To = v.From.Wide()
	}
	steps := map[int]bool{}
	for _, block := range v.blocks(box) {
		values := codec.Buffer(block.Len() * chunkwriter.Width(v.To.Type))
		if err := v.Read(block, values); err != nil {
			return nil, err
		}
		isMissing, inner := v.missingAmong(values), ingestor.Region{Shape: block.Shape[along+1:]}.Len()
		for first := 0; first < block.Len(); first += inner {
			step := block.Start[along] + first/inner%block.Shape[along]
			for i := first; i < first+inner && !steps[step]; i++ {
				if !isMissing(i) {
					steps[step] = true
				}
			}
		}
		codec.Recycle(values)
		if len(steps) == box.Shape[along] {
			break
		}
	}
	return steps, nil
}

// missingAmong returns the test of whether one of some values that the view has read is missing.
func (v View) missingAmong(values []byte) func(i int) bool {
	bits := func(i int) uint64 { return binary.LittleEndian.Uint64(values[8*i:]) }
	switch {
	case v.To.Type == ingestor.String:
		texts := v.Texts.Unpack(values)
		return func(i int) bool { return texts[i] == "" }
	case v.To.IsTime():
		return func(i int) bool { return int64(bits(i)) == math.MinInt64 }
	case v.To.Type == ingestor.Float64:
		return func(i int) bool { return isBlank(math.Float64frombits(bits(i))) }
	}
	return func(int) bool { return false }
}
