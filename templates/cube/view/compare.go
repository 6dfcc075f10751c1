package view

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
)

const compareBytes = 4 << 20

// blocks cuts a box into parts that are cheap to read.
func (v View) blocks(box ingestor.Region) []ingestor.Region {
	width := chunkwriter.Width(v.From.Type)
	if box.Len()*width <= compareBytes {
		return []ingestor.Region{box}[:min(box.Len(), 1)]
	}
	tile, origin := v.Tiles()
	if tile == nil || v.Variable.Streamed {
		tile, origin = slices.Repeat([]int{1}, len(box.Shape)), box.Start
	}
	var blocks []ingestor.Region
	for block := range chunkwriter.Tiles(box, chunkwriter.Grow(tile, box.Shape, width, compareBytes), origin) {
		blocks = append(blocks, block.Intersect(box))
	}
	return blocks
}

// scan shows the stored values within a box of a variable of numbers, a part at a time, until each returns false.
func scan(variable *ingestor.Variable, box ingestor.Region, each func(raw []byte) bool) error {
	v := View{Variable: variable, Mapping: Identity(len(variable.Shape)), From: Form{Type: variable.Type}}
	for _, block := range v.blocks(box) {
		raw := codec.Buffer(block.Len() * variable.Type.Size())
		err := variable.Data.Read(block, raw)
		more := err == nil && each(raw)
		codec.Recycle(raw)
		if !more {
			return err
		}
	}
	return nil
}

// ScanNumbers shows the decoded values within a box, a part at a time, until each returns false.
// It returns how many of them were outside the encoding's valid range.
func ScanNumbers(
	variable *ingestor.Variable, box ingestor.Region, encoding cf.Encoding, each func([]float64) bool,
) (invalid int, err error) {
	size := variable.Type.Size()
	block := make([]float64, min(convertBlock, box.Len()))
	err = scan(variable, box, func(all []byte) bool {
		for raw := range slices.Chunk(all, convertBlock*size) {
			values := block[:len(raw)/size]
			if invalid += encoding.Decode(values, raw); !each(values) {
				return false
			}
		}
		return true
	})
	return invalid, err
}

// CountInvalid counts a variable's values that are outside its valid range and not marked as missing.
func CountInvalid(variable *ingestor.Variable) (int, error) {
	encoding := cf.EncodingOf(variable.Type, variable.Attrs).Within(variable.Attrs)
	if !encoding.HasRange() {
		return 0, nil
	}
	return ScanNumbers(variable, ingestor.Whole(variable.Shape), encoding, func([]float64) bool { return true })
}

// Digest is a hash of a variable's stored values.
func Digest(variable *ingestor.Variable) (uint64, error) {
	form := Form{Type: variable.Type}
	v := View{Variable: variable, Mapping: Identity(len(variable.Shape)), From: form, To: form, Texts: &chunkwriter.Texts{}}
	var digest uint64
	for _, block := range v.blocks(ingestor.Whole(variable.Shape)) {
		values := codec.Buffer(block.Len() * chunkwriter.Width(form.Type))
		if err := v.Read(block, values); err != nil {
			return 0, err
		}
		if digest = xxh3.HashSeed(values, digest); form.Type == ingestor.String {
			for _, text := range v.Texts.Unpack(values) {
				digest = xxh3.HashStringSeed(text, digest)
			}
		}
		codec.Recycle(values)
	}
	return digest, nil
}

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
	for i := range block.Len() {
		same := bytes.Equal(x[i*width:(i+1)*width], y[i*width:(i+1)*width])
		if !same && xs != nil {
			same = isBlank(xs[i]) && isBlank(ys[i]) || a.Sparse && (math.IsNaN(xs[i]) || math.IsNaN(ys[i])) ||
				form.Type.IsFloat() && (math.Abs(xs[i]-ys[i]) <= tolerance || single && float32(xs[i]) == float32(ys[i]))
		}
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
	if differences, err := Differences(want, have, ingestor.Whole([]int{n}), -1, true); err != nil || len(differences) > 0 {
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
	compare := func(i, j int) int {
		x, y := values[i*width:(i+1)*width], values[j*width:(j+1)*width]
		if v.To.Type != ingestor.Float64 {
			return bytes.Compare(x, y)
		}
		return cmp.Compare(math.Float64frombits(binary.LittleEndian.Uint64(x)), math.Float64frombits(binary.LittleEndian.Uint64(y)))
	}
	slices.SortFunc(indexes, compare)
	if len(slices.CompactFunc(indexes, func(i, j int) bool { return compare(i, j) == 0 })) < n {
		return nil, nil
	}
	return indexes, nil
}
