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

// Query is that of the STAC API's query extension: by property, operators and their operands. All must hold.
type Query map[string]map[string]any

// operators take a property's value and the operand. The extension has them ignore the case of texts.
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
	*q = nil
	if len(text) > 0 && json.Unmarshal(text, (*map[string]map[string]any)(q)) != nil {
		return errors.New(`want eo:cloud_cover=lt=20 after the flag, or JSON such as {"eo:cloud_cover":{"lt":20}}`)
	}
	for property, tests := range *q {
		for operator, operand := range tests {
			if operators[operator] == nil {
				known := strings.Join(slices.Sorted(maps.Keys(operators)), ", ")
				return fmt.Errorf("'%s' is not an operator; there are %s", operator, known)
			}
			if _, isList := operand.([]any); operator == "in" && !isList {
				return fmt.Errorf("the operator in takes a list, as in --query '%s=in=[1,2]'", property)
			}
		}
	}
	return nil
}

// admits is false for an item that lacks a property.
func (q Query) admits(properties object) bool {
	for property, tests := range q {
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

// ordered returns an operator that holds if a comparison has one of the outcomes. A number never matches a text.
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

// compareTexts takes two texts for times only if the first has a time of day, since a name can look like a year.
func compareTexts(a, b string) int {
	first, firstErr := cf.Standard.Parse(a)
	second, secondErr := cf.Standard.Parse(b)
	if firstErr == nil && secondErr == nil && strings.Contains(a, "T") {
		return first.Compare(second)
	}
	return strings.Compare(strings.ToLower(a), strings.ToLower(b))
}

func textual(holds func(value, operand string) bool) func(a, b any) bool {
	return func(a, b any) bool {
		value, isText := a.(string)
		operand, takesText := b.(string)
		return isText && takesText && holds(strings.ToLower(value), strings.ToLower(operand))
	}
}
