package geo

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// element is a piece of well-known text, KEYWORD[values and further elements]. Its methods accept nil, for none.
type element struct {
	keyword  string
	values   []string
	children []*element
}

// parseElement returns the tree of well-known text, or nil if it is malformed.
func parseElement(text string) *element {
	const maxDepth = 32
	open := []*element{{}}
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimLeft(text, ", \t\r\n") {
		current := open[len(open)-1]
		var word string
		switch text[0] {
		case ']':
			open, text = open[:len(open)-1], text[1:]
		case '"':
			word, text = cutQuoted(text)
			current.values = append(current.values, word)
		default:
			end := strings.IndexAny(text, `[],"`)
			if end < 0 {
				return nil
			}
			if word, text = strings.TrimSpace(text[:end]), text[end:]; text[0] != '[' {
				current.values = append(current.values, word)
				continue
			}
			child := &element{keyword: strings.ToUpper(word)}
			current.children = append(current.children, child)
			open, text = append(open, child), text[1:]
		}
		if len(open) == 0 || len(open) > maxDepth {
			return nil
		}
	}
	if len(open) != 1 || len(open[0].children) == 0 {
		return nil
	}
	return open[0].children[0]
}

// cutQuoted splits off the quoted text at the start, in which two quotes stand for one.
func cutQuoted(text string) (inside, rest string) {
	var parts []string
	for strings.HasPrefix(text, `"`) {
		inside, text, _ = strings.Cut(text[1:], `"`)
		parts = append(parts, inside)
	}
	return strings.Join(parts, `"`), text
}

func (e *element) is(keywords ...string) bool {
	return e != nil && slices.Contains(keywords, e.keyword)
}

// all returns the children that have one of the keywords.
func (e *element) all(keywords ...string) (found []*element) {
	for i := 0; e != nil && i < len(e.children); i++ {
		if e.children[i].is(keywords...) {
			found = append(found, e.children[i])
		}
	}
	return found
}

// child returns the first child that has one of the keywords.
func (e *element) child(keywords ...string) *element {
	if found := e.all(keywords...); found != nil {
		return found[0]
	}
	return nil
}

// first returns the first child of any kind.
func (e *element) first() *element {
	if e == nil || len(e.children) == 0 {
		return nil
	}
	return e.children[0]
}

func (e *element) text(i int) string {
	if e == nil || i >= len(e.values) {
		return ""
	}
	return e.values[i]
}

// number returns a value, which is 0 if the element is nil and NaN if it is malformed.
func (e *element) number(i int) float64 {
	value, err := strconv.ParseFloat(e.text(i), 64)
	if err != nil && e != nil {
		return math.NaN()
	}
	return value
}

// unit returns the size of the element's own unit, in metres or radians, or 0 if it states none.
func (e *element) unit() float64 {
	return e.child("UNIT", "LENGTHUNIT", "ANGLEUNIT", "SCALEUNIT").number(1)
}

// code returns the element's EPSG code, or 0.
func (e *element) code() int {
	id := e.child("ID", "AUTHORITY")
	code, err := strconv.Atoi(id.text(1))
	if err != nil || code < 0 || !strings.EqualFold(id.text(0), "EPSG") {
		return 0
	}
	return code
}
