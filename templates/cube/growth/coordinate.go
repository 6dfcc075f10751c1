package growth

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/view"
)

// Read returns the values of a coordinate that has one dimension or none. Times are counted in their wide form.
// With decimal set, a float32 is read as the decimal that it shows, so that it equals the same in float64.
func Read(coordinate *ingestor.Variable, form view.Form, length int, decimal bool) ([]Label, error) {
	list, box := make([]Label, length), ingestor.Whole([]int{length}[:len(coordinate.Shape)])
	if length == 0 {
		return nil, nil
	}
	if form.Type == ingestor.String {
		texts := make([]string, length)
		err := coordinate.Text.ReadText(box, texts)
		for i, text := range texts {
			list[i] = Label{Text: text, IsText: true}
		}
		return list, err
	}
	if form.Wide().Type.Size() != 8 || !form.IsTime() && form.Wide().Type != ingestor.Float64 {
		return nil, errors.New("its values are neither numbers nor texts")
	}
	wide := make([]byte, 8*length)
	values := view.View{Variable: coordinate, Mapping: view.Identity(len(box.Shape)), From: form, To: form.Wide()}
	if err := values.Read(box, wide); err != nil {
		return nil, err
	}
	for i := range list {
		bits := binary.LittleEndian.Uint64(wide[8*i:])
		number := math.Float64frombits(bits)
		switch {
		case form.IsTime():
			number = float64(int64(bits))
		case form.Type == ingestor.Float32 && decimal:
			number = decimalOf(float32(number))
		}
		isBadTime := form.IsTime() && (number == math.MinInt64 || int64(number) != int64(bits))
		if math.IsNaN(number) || math.IsInf(number, 0) || isBadTime {
			return nil, errors.New("one of its values is missing, or has too many digits to be a label")
		}
		list[i].Number = number + 0 // the two zeros are one label
	}
	return list, nil
}

func decimalOf(value float32) float64 {
	decimal, _ := strconv.ParseFloat(strconv.FormatFloat(float64(value), 'g', -1, 32), 64) // a number always parses
	return decimal
}

// Coordinate returns the line's labels as a variable, and its form:
// the one given if that holds them, or else its wide one.
func (l *Line) Coordinate(form view.Form) (*ingestor.Variable, view.Form) {
	shape := []int{len(l.Labels)}
	if form.Type == ingestor.String {
		texts := make([]string, len(l.Labels))
		for i, label := range l.Labels {
			texts[i] = label.Text
		}
		return ingestor.NewTextVariable("", []string{""}, shape, texts, nil), form
	}
	raw, holds := l.encode(form)
	if !holds {
		form = form.Wide()
		raw, _ = l.encode(form)
	}
	values := ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		copy(dst, raw[region.Start[0]*form.Type.Size():])
		return nil
	})
	return &ingestor.Variable{Type: form.Type, Shape: shape, Data: values}, form
}

// encode reports whether a form gives the labels back.
func (l *Line) encode(form view.Form) (raw []byte, holds bool) {
	for _, label := range l.Labels {
		bits := uint64(int64(label.Number))
		switch form.Type {
		case ingestor.Float32:
			bits = uint64(math.Float32bits(float32(label.Number)))
		case ingestor.Float64:
			bits = math.Float64bits(label.Number)
		}
		raw = binary.LittleEndian.AppendUint64(raw, bits)[:len(raw)+form.Type.Size()]
	}
	if l.Order == Lattice && form.Type == ingestor.Float32 && !form.IsPacked() {
		return raw, true // the files' own values were rounded so
	}
	encoded := ingestor.ReaderFunc(func(_ ingestor.Region, dst []byte) error { copy(dst, raw); return nil })
	coordinate := &ingestor.Variable{Type: form.Type, Shape: []int{len(l.Labels)}, Data: encoded}
	back, err := Read(coordinate, form, len(l.Labels), true)
	return raw, err == nil && slices.Equal(back, l.Labels)
}

// Numbered returns the labels in an attribute that lists numbers.
func Numbered(attrs ingestor.Attrs, name string) (list []Label) {
	for _, number := range cf.Numbers(attrs, name) {
		list = append(list, Label{Number: number})
	}
	return list
}
