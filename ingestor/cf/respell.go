package cf

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// CheckPacking refuses a scale or an offset of several numbers, for which CF does not say where each applies.
func CheckPacking(attrs ingestor.Attrs) error {
	for _, name := range PackingNames {
		if numbers := slices.Compact(declaredNumbers(attrs[name])); len(numbers) > 1 {
			return fmt.Errorf("its %s is %d different numbers, and only one can be applied", name, len(numbers))
		}
	}
	return nil
}

// edit is attributes that are copied when they are first changed.
type edit struct {
	attrs  ingestor.Attrs
	copied bool
}

// set removes the attribute if value is nil.
func (e *edit) set(name string, value any) {
	if !e.copied {
		e.attrs, e.copied = maps.Clone(e.attrs), true
	}
	e.attrs[name] = value
	if value == nil {
		delete(e.attrs, name)
	}
}

// Respell returns attributes under which other readers decode values as EncodingOf does. They take
// packing and markers only as numbers of the right type. It does not change attrs.
func Respell(stored ingestor.DataType, attrs ingestor.Attrs) ingestor.Attrs {
	e := edit{attrs: attrs}
	for _, name := range PackingNames {
		if attrs[name] == nil {
			continue
		}
		switch factor, applies := factorOf(attrs[name]); {
		case !applies || !isReal(stored): // a reader would fail on it
			e.set(name+"_in_source", attrs[name])
			e.set(name, nil)
		case !reflect.ValueOf(attrs[name]).CanFloat():
			e.set(name, factor)
		}
	}
	if !isReal(stored) {
		return e.attrs
	}
	if unsigned := attrs.Text("_Unsigned"); unsigned != strings.ToLower(unsigned) {
		e.set("_Unsigned", strings.ToLower(unsigned))
	}
	textFill := attrs.Text("_FillValue")
	if textFill == "" && attrs["missing_value"] == nil {
		return e.attrs
	}
	encoding := EncodingOf(stored, attrs)
	if fills := markersOf(textFill, stored, encoding.Type); fills != nil {
		e.set("_FillValue", Encoding{Type: stored}.attributeOf(fills[:1]))
	}
	if markers := markersOf(attrs["missing_value"], stored, encoding.Type); markers != nil {
		if spelled := encoding.attributeOf(markers); !includes(attrs["missing_value"], spelled) {
			e.set("missing_value", spelled)
		}
	}
	return e.attrs
}

// includes reports whether an attribute has all the numbers of another.
func includes(attribute, other any) bool {
	have := numbersOf(attribute)
	return !slices.ContainsFunc(numbersOf(other), func(wanted number) bool {
		return !slices.ContainsFunc(have, func(n number) bool { return n.value == wanted.value })
	})
}

// WithDecimalPacking returns attributes whose float32 scale and offset are the decimals that they
// were written for. JSON has no float32, and would show 0.01 as 0.009999999776.
func WithDecimalPacking(attrs ingestor.Attrs) ingestor.Attrs {
	e := edit{attrs: attrs}
	for _, name := range PackingNames {
		if single, isSingle := attrs[name].(float32); isSingle {
			e.set(name, numbersOf(single)[0].meant())
		}
	}
	return e.attrs
}

// WithPackingOf returns attributes that spell the scale and the offset as model does,
// where one has a float32 with all its digits and the other its decimal.
func WithPackingOf(model, attrs ingestor.Attrs) (ingestor.Attrs, bool) {
	isDecimalOf := func(decimal, digits float64) bool {
		return toSingle(digits) == digits && number{value: digits, single: true}.meant() == decimal
	}
	e := edit{attrs: attrs}
	for _, name := range PackingNames {
		own, stated := Number(attrs, name)
		theirs, both := Number(model, name)
		if stated && both && own != theirs && (isDecimalOf(own, theirs) || isDecimalOf(theirs, own)) {
			e.set(name, model[name])
		}
	}
	return e.attrs, e.copied
}

// attributeOf returns elements as an attribute holds them: one alone, and several as a list.
func (e Encoding) attributeOf(elements []uint64) any {
	list := make([]any, len(elements))
	for i, bits := range elements {
		list[i] = e.attribute(binary.LittleEndian.AppendUint64(nil, bits)[:e.Type.Size()])
	}
	if len(list) == 1 {
		return list[0]
	}
	return list
}

// attribute returns an element's stored number.
func (e Encoding) attribute(element []byte) any {
	var value [1]float64
	convert(value[:], element, e.Type)
	switch {
	case e.Type.IsFloat():
		return value[0]
	case value[0] >= math.MaxInt64 && e.Type.IsUnsigned():
		return binary.LittleEndian.Uint64(element)
	}
	return e.integer(element)
}
