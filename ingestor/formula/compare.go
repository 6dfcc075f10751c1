package formula

import (
	"fmt"

	"github.com/expr-lang/expr/ast"
)

// Mirrored are the comparisons that say the same with their sides swapped.
var Mirrored = map[string]string{"<": ">", "<=": ">=", "==": "==", "!=": "!=", ">=": "<=", ">": "<"}

// comparison reads a constant as the input that it is compared with would hold it.
func (c *compiler) comparison(node *ast.BinaryNode, free int) (term, error) {
	left, operator, right := node.Left, node.Operator, node.Right
	if _, isNil := left.(*ast.NilNode); isNil || NameOf(left) == "" && NameOf(right) != "" {
		left, operator, right = right, Mirrored[operator], left
	}
	name := NameOf(left)
	if _, isNil := right.(*ast.NilNode); isNil && (operator == "==" || operator == "!=") {
		return c.presence(left, operator == "!=", free)
	}
	if name == "" {
		return c.apply(comparisons[operator], free, left, right)
	}
	other, err := c.comparedWith(name, right, free+1)
	if err != nil {
		return term{}, err
	}
	return c.join(comparisons[operator], free, c.input(name), other), nil
}

func (c *compiler) presence(node ast.Node, isPresent bool, free int) (term, error) {
	op := functions["isnan"]
	if isPresent {
		op = notMissing
	}
	if name := NameOf(node); name != "" { // it may be text
		return c.join(op, free, c.input(name)), nil
	}
	return c.apply(op, free, node)
}

func (c *compiler) comparedWith(name string, node ast.Node, free int) (term, error) {
	input := c.inputs[name]
	text, isText := node.(*ast.StringNode)
	switch {
	case isText && input.Parse != nil:
		value, err := input.Parse(text.Value)
		return constantOf(value, false), err
	case isText:
		c.isText[name] = true
		return constantOf(c.Rank(text.Value), false), nil
	}
	c.isNumber[name] = true
	other, err := c.compile(node, free)
	if err == nil && other.constant != nil && input.Nearest != nil {
		return constantOf(input.Nearest(*other.constant), false), nil
	}
	return other, err
}

// held stands in an expression for a result that has been worked out.
type held struct {
	*ast.NilNode
	term term
}

// membership works out its left side once, however long the list is.
func (c *compiler) membership(node *ast.BinaryNode, free int) (term, error) {
	if NameOf(node.Left) != "" {
		return c.among(node.Left, node.Right, free)
	}
	value, err := c.apply(identity, free, node.Left)
	if err != nil {
		return term{}, err
	}
	if value.constant != nil {
		return c.among(held{term: value}, node.Right, free)
	}
	kept := term{step: func(e *Evaluator) []float64 { return e.register(free) }}
	test, err := c.among(held{term: kept}, node.Right, free+1)
	return term{isCondition: true, step: func(e *Evaluator) []float64 {
		value.step(e)
		copy(e.register(free), test.step(e))
		return e.register(free)
	}}, err
}

// among spells `in` with comparisons. A range such as 1..5 holds whole numbers.
func (c *compiler) among(value, set ast.Node, free int) (term, error) {
	joined := func(left ast.Node, operator string, right ast.Node) ast.Node {
		return &ast.BinaryNode{Left: left, Operator: operator, Right: right}
	}
	if span, isRange := set.(*ast.BinaryNode); isRange && span.Operator == ".." {
		isWhole := joined(value, "==", &ast.BuiltinNode{Name: "floor", Arguments: []ast.Node{value}})
		isBetween := joined(joined(value, ">=", span.Left), "and", joined(value, "<=", span.Right))
		return c.compile(joined(isBetween, "and", isWhole), free)
	}
	list, isList := set.(*ast.ArrayNode)
	if !isList {
		return term{}, fmt.Errorf("`in` needs a list such as [1, 2] or a range such as 1..5, not %s", set)
	}
	var isAny ast.Node = &ast.BoolNode{}
	for _, element := range list.Nodes {
		isAny = joined(isAny, "or", joined(value, "==", element))
	}
	return c.compile(isAny, free)
}
