package cf

import (
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// This file reads the numbers in attributes, in whatever type they are written.

// Number returns an attribute that is one number of any type, or a list of one.
func Number(attrs ingestor.Attrs, name string) (float64, bool) {
	numbers := numbersOf(attrs[name])
	if len(numbers) != 1 {
		return 0, false
	}
	return numbers[0].value, true
}

// Numbers returns an attribute that is a number or a list of numbers, or else nil.
func Numbers(attrs ingestor.Attrs, name string) []float64 {
	var values []float64
	for _, n := range numbersOf(attrs[name]) {
		values = append(values, n.value)
	}
	return values
}

// number is an attribute's value. An integer keeps the bits that value may lose.
type number struct {
	value   float64
	integer uint64
	whole   bool
	// float and single say that it was written as a float, and as a float32.
	float, single bool
}

// meant is the decimal that a float32 was written for, such as 0.01 for 0.009999999776.
func (n number) meant() float64 {
	if fraction, _ := math.Frexp(n.value); !n.single || math.Abs(fraction) == 0.5 { // a power of two is exact
		return n.value
	}
	decimal, _ := strconv.ParseFloat(strconv.FormatFloat(n.value, 'g', -1, 32), 64) // it is Go's own text
	return decimal
}

// asStored rounds a number as a writer of narrow floats did. Any other type leaves it as it is.
func asStored(value float64, kind ingestor.DataType) float64 {
	switch kind {
	case ingestor.Float32:
		return toSingle(value)
	case ingestor.Float16:
		return toHalf(value)
	}
	return value
}

// toSingle rounds a number to float32, unless it is beyond that type's range.
func toSingle(value float64) float64 {
	if rounded := float64(float32(value)); !math.IsInf(rounded, 0) {
		return rounded
	}
	return value
}

// toHalf rounds a number to float16. One beyond that type's range stays beyond it.
func toHalf(value float64) float64 {
	const significantBits, finestStep = 11, -24
	_, exponent := math.Frexp(value)
	step := max(exponent-significantBits, finestStep)
	if rounded := math.Ldexp(math.RoundToEven(math.Ldexp(value, -step)), step); rounded != 0 {
		return rounded
	}
	return value // a tiny marker must not mark every zero
}

// declaredNumbers reads an attribute that CF defines as numbers, which some producers write as text.
func declaredNumbers(attribute any) (numbers []number) {
	if attribute == nil {
		return nil
	}
	text, isText := attribute.(string)
	if list, isList := attribute.([]string); isList {
		text, isText = strings.Join(list, " "), true
	}
	if !isText {
		return numbersOf(attribute)
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(", []\t\n\x00", r) }
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		if _, err := strconv.ParseFloat(word, 64); err != nil {
			word = strings.TrimRight(word, "fFdDsSbBlL")               // the type's letter in CDL
			word = strings.Replace(strings.ToUpper(word), "D", "E", 1) // Fortran's exponent
		}
		if _, err := strconv.ParseFloat(word, 64); err != nil {
			return nil
		}
		numbers = append(numbers, numbersOf(json.Number(word))...)
	}
	return numbers
}

func numbersOf(attribute any) []number {
	if text, ok := attribute.(json.Number); ok {
		var err error
		if attribute, err = text.Int64(); err != nil {
			if attribute, err = strconv.ParseUint(string(text), 10, 64); err != nil {
				attribute, _ = text.Float64()
			}
		}
	}
	switch v := reflect.ValueOf(attribute); {
	case v.CanInt():
		return []number{{value: float64(v.Int()), integer: uint64(v.Int()), whole: true}}
	case v.CanUint():
		return []number{{value: float64(v.Uint()), integer: v.Uint(), whole: true}}
	case v.CanFloat():
		f := v.Float()
		n := number{value: f, integer: uint64(int64(f)), float: true, single: v.Kind() == reflect.Float32}
		n.whole = f == math.Trunc(f) && f >= -(1<<63) && f < 1<<64
		if f > 0 {
			n.integer = uint64(f)
		}
		return []number{n}
	case v.Kind() == reflect.Slice:
		var numbers []number
		for i := range v.Len() {
			numbers = append(numbers, numbersOf(v.Index(i).Interface())...)
		}
		return numbers
	}
	return nil
}

// bits returns the element of a type that equals n, if there is one. NaN equals none.
func (n number) bits(kind ingestor.DataType) (uint64, bool) {
	spare := 64 - 8*kind.Size()
	low := n.integer << spare >> spare
	switch {
	case kind == ingestor.Float64:
		return math.Float64bits(n.value), !math.IsNaN(n.value)
	case kind == ingestor.Float32:
		return uint64(math.Float32bits(float32(n.value))), float64(float32(n.value)) == n.value
	case kind == ingestor.Float16:
		for half := range uint64(1 << 16) {
			if FromHalf(uint16(half)) == n.value {
				return half, true
			}
		}
		return 0, false
	case kind.IsSigned():
		signed := int64(n.integer)
		return low, n.whole && signed<<spare>>spare == signed && (signed < 0) == (n.value < 0)
	}
	return low, n.whole && n.value >= 0 && low == n.integer
}
