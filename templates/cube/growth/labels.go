// Package growth lays out the dimensions other than time of which each item has only a part:
// members, levels, stations, or the rows and columns of a grid. It works on labels alone,
// and knows nothing of items, arrays or stores.
package growth

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// MaxLength is the limit of positions along a dimension that grows.
const MaxLength = 1 << 24

// Label names a position. It is a number or a text.
type Label struct {
	Number float64
	Text   string
	IsText bool
}

func (l Label) String() string {
	if l.IsText {
		return strconv.Quote(l.Text)
	}
	return strconv.FormatFloat(l.Number, 'f', -1, 64)
}

// MarshalJSON writes a number or a string.
func (l Label) MarshalJSON() ([]byte, error) {
	if l.IsText {
		return json.Marshal(l.Text)
	}
	return json.Marshal(l.Number)
}

// UnmarshalJSON reads a number or a string.
func (l *Label) UnmarshalJSON(data []byte) error {
	if l.IsText = data[0] == '"'; l.IsText {
		return json.Unmarshal(data, &l.Text)
	}
	return json.Unmarshal(data, &l.Number)
}

// compare orders the digits within texts by their value, so that r2 comes before r10.
func compare(a, b Label) int {
	x, y := a.Text, b.Text
	for x != "" && y != "" {
		first, second := leadingWord(x), leadingWord(y)
		order := strings.Compare(first, second)
		if isDigit(first[0]) && isDigit(second[0]) {
			order = cmp.Or(len(first)-len(second), order)
		}
		if order != 0 {
			return order
		}
		x, y = x[len(first):], y[len(second):]
	}
	return cmp.Or(len(x)-len(y), cmp.Compare(a.Number, b.Number))
}

// leadingWord is the digits that a text begins with, or else its first byte.
func leadingWord(text string) string {
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	return text[:max(digits, 1)]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Order says where new labels go.
type Order string

const (
	// Unordered labels are added at the end.
	Unordered Order = ingestor.Unordered
	// Ascending and Descending labels stay sorted.
	Ascending  Order = ingestor.Ascending
	Descending Order = ingestor.Descending
	// Lattice labels are evenly spaced, with no position left out.
	Lattice Order = "lattice"
	// Padded labels only count the positions of a dimension that has no coordinate.
	Padded Order = "padded"
)

// Labels are those that an item has along one dimension. Items that have the same share them.
type Labels struct {
	// Path is that of the dimension's coordinate, whether or not there is one.
	Path string
	// Identifier is the path of the variable that names the positions, if the dimension has no coordinate.
	Identifier string

	Order Order
	List  []Label
	// Room are labels to make room for.
	Room []Label
	// Window crops a lattice, and makes room for all of itself.
	Window *Window
	// Regridded says that the product has cut them to that already, so those outside it only stand for the rest.
	Regridded bool
	// Single says that the numbers were rounded to float32.
	Single bool
}

// Counting returns the labels of a padded dimension.
func Counting(length int) []Label {
	list := make([]Label, length)
	for i := range list {
		list[i].Number = float64(i)
	}
	return list
}

// OrderOf returns the order that some labels are in. One number counts as ascending.
func OrderOf(list []Label) Order {
	ascending, descending := true, true
	for i, label := range list {
		if label.IsText {
			return Unordered
		}
		if i > 0 {
			ascending = ascending && list[i-1].Number < label.Number
			descending = descending && list[i-1].Number > label.Number
		}
	}
	switch {
	case ascending:
		return Ascending
	case descending:
		return Descending
	}
	return Unordered
}
