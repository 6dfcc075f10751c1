package view

import (
	"bytes"
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
)

// Differences returns the indexes along one dimension at which two views differ
// within a box. With no such dimension (-1) any difference is at index 0. If
// rounding is set, numbers that differ by floating-point rounding are the same.
func Differences(a, b View, box ingestor.Region, along int, rounding bool) (map[int]bool, error) {
	form, err := a.From.Join(b.From)
	if err != nil {
		return nil, err
	}
	if rounding {
		form = form.comparable()
	}
	a.Texts, a.To = &chunkwriter.Texts{}, form
	b.Texts, b.To = a.Texts, form
	differences := map[int]bool{}
	for _, block := range a.blocks(box) {
		err := compareBlock(a, b, block, rounding, func(element int) {
			if along < 0 {
				differences[0] = true
				return
			}
			inner := ingestor.Region{Shape: block.Shape[along+1:]}.Len()
			differences[block.Start[along]+element/inner%block.Shape[along]] = true
		})
		if err != nil {
			return nil, err
		}
		if along < 0 && len(differences) > 0 || along >= 0 && len(differences) == box.Shape[along] {
			break
		}
	}
	return differences, nil
}

func compareBlock(a, b View, block ingestor.Region, rounding bool, differs func(element int)) error {
	form, width := a.To, chunkwriter.Width(a.To.Type)
	x, y := codec.Buffer(block.Len()*width), codec.Buffer(block.Len()*width)
	defer codec.Recycle(x)
	defer codec.Recycle(y)
	if err := a.Read(block, x); err != nil {
		return err
	}
	if err := b.Read(block, y); err != nil || bytes.Equal(x, y) {
		return err
	}
	// Other bytes may still mean the same: two NaNs, two missing values, two zeros.
	var xs, ys []float64
	tolerance := 0.0
	if form.isNumber() {
		xs, ys = make([]float64, block.Len()), make([]float64, block.Len())
		form.encoding.Decode(xs, x)
		form.encoding.Decode(ys, y)
	}
	if rounding && !form.IsTime() && (a.From.hasFractions() || b.From.hasFractions()) {
		tolerance = Tolerance(xs)
	}
	// On a fine grid the rounding to float32 alone can exceed the tolerance.
	single := rounding && (a.From.Type == ingestor.Float32 || b.From.Type == ingestor.Float32)
	meanTheSame := func(x, y float64) bool {
		switch {
		case isBlank(x) && isBlank(y):
			return true
		case math.IsNaN(x) || math.IsNaN(y):
			return a.Sparse
		}
		return form.Type.IsFloat() && (math.Abs(x-y) <= tolerance || single && float32(x) == float32(y))
	}
	for i := range block.Len() {
		same := bytes.Equal(x[i*width:(i+1)*width], y[i*width:(i+1)*width]) || xs != nil && meanTheSame(xs[i], ys[i])
		if !same {
			differs(i)
		}
	}
	return nil
}

// isBlank includes NetCDF's default fill, which earlier versions stored as it is.
func isBlank(value float64) bool { return math.IsNaN(value) || value == cf.DefaultFloatFill }

// comparable is the form in which coordinates are compared: the wide one, unless they are exact as they are.
func (f Form) comparable() Form {
	if f.IsTime() && !f.hasFractions() || f.MayRound() {
		return f
	}
	return f.Wide()
}

func (f Form) hasFractions() bool { return f.Type.IsFloat() || f.encoding.Packed() }

// Tolerance is how far coordinates may move by rounding: a few steps of float32
// at their largest value, but only a small part of the distance between them.
func Tolerance(values []float64) float64 {
	largest, travelled, moves := 0.0, 0.0, 0
	for i, value := range values {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			continue
		}
		largest = max(largest, math.Abs(value))
		if step := math.Abs(value - values[max(i-1, 0)]); step > 0 && !math.IsInf(step, 0) {
			travelled, moves = travelled+step, moves+1
		}
	}
	if moves == 0 {
		return 3e-7 * largest
	}
	return min(3e-7*largest, 0.05*travelled/float64(moves))
}
