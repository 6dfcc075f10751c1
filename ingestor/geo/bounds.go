package geo

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Bounds are a rectangle in the coordinates of some system.
type Bounds struct{ XMin, YMin, XMax, YMax float64 }

// ParseBounds reads the option grid_bounds. It returns nil for the word union and for no text, which set no bounds.
func ParseBounds(text string) (*Bounds, error) {
	if text == "" || strings.EqualFold(text, "union") {
		return nil, nil
	}
	malformed := errors.New("want union, or four numbers XMIN,YMIN,XMAX,YMAX with the lower ones first")
	var numbers []float64
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(", ;[]()", r) }) {
		value, err := strconv.ParseFloat(field, 64)
		if err != nil || !isFinite(value) {
			return nil, malformed
		}
		numbers = append(numbers, value)
	}
	if len(numbers) != 4 || numbers[0] > numbers[2] || numbers[1] > numbers[3] {
		return nil, malformed
	}
	return &Bounds{numbers[0], numbers[1], numbers[2], numbers[3]}, nil
}

// Tidy returns the short decimal that a computed coordinate stands for, such as 0.3 for 0.30000000000000004.
// It returns any other coordinate as it is. Step is the distance to the next one.
func Tidy(coordinate, step float64) float64 {
	const extraDigits, noise = 5, 1e-8
	scale := math.Pow10(max(0, extraDigits-int(math.Floor(math.Log10(math.Abs(step))))))
	if decimal := math.Round(coordinate*scale) / scale; math.Abs(decimal-coordinate) <= noise*math.Abs(step) {
		return decimal + 0 // and not the negative zero
	}
	return coordinate
}
