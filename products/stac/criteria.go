package stac

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/cf"
)

// criteria choose items. An API is asked for them, and each item is checked too, since a server may ignore some.
type criteria struct {
	collections []string
	box         *box
	period      *cf.TimeRange
	query       Query
}

func (c criteria) admit(feature object) bool {
	properties := feature.object("properties")
	if !c.inCollections(feature.text("collection")) || !c.query.admits(properties) {
		return false
	}
	if c.box != nil && !c.box.touches(feature) {
		return false
	}
	if c.period == nil {
		return true
	}
	// An item whose time is unreadable is kept, so that it fails as a bad item does.
	start, startErr := cf.Standard.Parse(layers{properties}.text("start_datetime", "datetime"))
	end, endErr := cf.Standard.Parse(layers{properties}.text("end_datetime", "datetime"))
	return startErr != nil || endErr != nil || start.Compare(c.period.Last) <= 0 && c.period.First.Compare(end) <= 0
}

func (c criteria) inCollections(id string) bool {
	return len(c.collections) == 0 || slices.Contains(c.collections, id)
}

// Query is that of the STAC API's query extension: by property, operators and their operands. All must hold.
type Query struct{ conditions map[string]map[string]any }

// operators take a property's value and the operand.
var operators = map[string]func(value, operand any) bool{
	"eq":         equal,
	"neq":        func(value, operand any) bool { return !equal(value, operand) },
	"lt":         ordered(-1),
	"lte":        ordered(-1, 0),
	"gt":         ordered(1),
	"gte":        ordered(0, 1),
	"startsWith": textual(strings.HasPrefix),
	"endsWith":   textual(strings.HasSuffix),
	"contains":   textual(strings.Contains),
	"in": func(value, operand any) bool {
		return slices.ContainsFunc(listOf[any](operand), func(one any) bool { return equal(value, one) })
	},
}

// UnmarshalText reads the query's JSON.
func (q *Query) UnmarshalText(text []byte) error {
	q.conditions = nil
	if len(text) > 0 && json.Unmarshal(text, &q.conditions) != nil {
		return errors.New(`want JSON such as {"eo:cloud_cover":{"lt":20}}`)
	}
	for property, tests := range q.conditions {
		for operator, operand := range tests {
			if operators[operator] == nil {
				known := strings.Join(slices.Sorted(maps.Keys(operators)), ", ")
				return fmt.Errorf("'%s' is not an operator; there are %s", operator, known)
			}
			if _, isList := operand.([]any); operator == "in" && !isList {
				return fmt.Errorf("the operator in takes a list, as in {%q:{\"in\":[1,2]}}", property)
			}
		}
	}
	return nil
}

// admits is false for an item that lacks a property.
func (q Query) admits(properties object) bool {
	for property, tests := range q.conditions {
		value := properties[strings.TrimPrefix(property, "properties.")]
		for operator, operand := range tests {
			if value == nil || !operators[operator](value, operand) {
				return false
			}
		}
	}
	return true
}

func equal(a, b any) bool { return reflect.DeepEqual(a, b) || ordered(0)(a, b) }

// ordered compares numbers, times and other texts, each with its own kind.
func ordered(outcomes ...int) func(a, b any) bool {
	return func(a, b any) bool {
		switch a := a.(type) {
		case float64:
			number, isNumber := b.(float64)
			return isNumber && slices.Contains(outcomes, cmp.Compare(a, number))
		case string:
			text, isText := b.(string)
			return isText && slices.Contains(outcomes, compareTexts(a, text))
		}
		return false
	}
}

func compareTexts(a, b string) int {
	first, firstErr := cf.Standard.Parse(a)
	second, secondErr := cf.Standard.Parse(b)
	if firstErr == nil && secondErr == nil && strings.Contains(a, "T") {
		return first.Compare(second)
	}
	return strings.Compare(a, b)
}

func textual(holds func(value, operand string) bool) func(a, b any) bool {
	return func(a, b any) bool {
		value, isText := a.(string)
		operand, takesText := b.(string)
		return isText && takesText && holds(value, operand)
	}
}
