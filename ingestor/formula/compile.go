package formula

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/firecube/firecube/ingestor"
)

type compiler struct {
	*Program
	inputs map[string]Input
	// isNumber marks the inputs that are used as numbers.
	isNumber map[string]bool
}

// term is a compiled part of an expression.
type term struct {
	step        step
	isCondition bool
	// constant is set if the term has one value everywhere.
	constant *float64
}

// Compile returns the program of an expression. Inputs need an entry only if they have something to say.
func Compile(root ast.Node, inputs map[string]Input) (*Program, error) {
	c := compiler{inputs: inputs, isNumber: map[string]bool{}}
	c.Program = &Program{Names: Names(root), IsPlain: isPlainComparison(root), isText: map[string]bool{}}
	Walk(root, func(node ast.Node) {
		if text, isText := node.(*ast.StringNode); isText {
			c.texts = append(c.texts, text.Value)
		}
	})
	slices.Sort(c.texts)
	c.texts = slices.Compact(c.texts)
	whole, err := c.compile(root, 0)
	if err != nil {
		return nil, err
	}
	for _, name := range c.Names {
		if c.isText[name] && c.isNumber[name] && inputs != nil {
			return nil, fmt.Errorf("%s is used both as a number and as text", name)
		}
	}
	c.root, c.IsCondition = whole.step, whole.isCondition
	return c.Program, nil
}

// compile returns a term that uses the registers from free on, and leaves its result in the first, if in any.
func (c *compiler) compile(node ast.Node, free int) (term, error) {
	if name := NameOf(node); name != "" {
		c.isNumber[name] = true
		return c.input(name), nil
	}
	switch node := node.(type) {
	case held:
		return node.term, nil
	case *ast.IntegerNode:
		return constantOf(float64(node.Value), false), nil
	case *ast.FloatNode:
		return constantOf(node.Value, false), nil
	case *ast.NilNode:
		return constantOf(math.NaN(), false), nil
	case *ast.BoolNode:
		return constantOf(numberOf(node.Value), true), nil
	case *ast.StringNode:
		return term{}, fmt.Errorf("the text %s can only be compared with a name", node)
	case *ast.UnaryNode:
		return c.call(unaryOperators, node.Operator, free, node.Node)
	case *ast.BinaryNode:
		return c.binary(node, free)
	case *ast.ConditionalNode:
		return c.apply(choice, free, node.Cond, node.Exp1, node.Exp2)
	case *ast.BuiltinNode:
		return c.call(functions, node.Name, free, node.Arguments...)
	case *ast.CallNode:
		return c.call(functions, node.Callee.String(), free, node.Arguments...)
	}
	return term{}, fmt.Errorf("%s is not arithmetic, a comparison or a function of numbers", node)
}

func (c *compiler) input(name string) term {
	number := slices.Index(c.Names, name)
	return term{step: func(e *Evaluator) []float64 { return e.input(number) }}
}

func constantOf(value float64, isCondition bool) term {
	block := slices.Repeat([]float64{value}, blockSize)
	return term{func(e *Evaluator) []float64 { return block[:e.count] }, isCondition, &value}
}

func (c *compiler) binary(node *ast.BinaryNode, free int) (term, error) {
	exponent, isWhole := node.Right.(*ast.IntegerNode)
	switch operator := node.Operator; {
	case operator == "in":
		return c.membership(node, free)
	case comparisons[operator].arity > 0:
		return c.comparison(node, free)
	case (operator == "**" || operator == "^") && isWhole && exponent.Value == 2:
		return c.apply(square, free, node.Left)
	}
	return c.call(binaryOperators, node.Operator, free, node.Left, node.Right)
}

func (c *compiler) call(known map[string]operation, name string, free int, arguments ...ast.Node) (term, error) {
	op, found := known[name]
	switch {
	case !found:
		hint := ingestor.DidYouMean(name, slices.Sorted(maps.Keys(known)))
		return term{}, fmt.Errorf("'%s' is not a function or an operator of numbers%s", name, hint)
	case op.chains && len(arguments) > op.arity:
		last := len(arguments) - 1
		return c.apply(op, free, &ast.BuiltinNode{Name: name, Arguments: arguments[:last]}, arguments[last])
	case len(arguments) != op.arity:
		return term{}, fmt.Errorf("%s is given %d values, and takes %d", name, len(arguments), op.arity)
	}
	return c.apply(op, free, arguments...)
}

func (c *compiler) apply(op operation, free int, arguments ...ast.Node) (_ term, err error) {
	terms := make([]term, len(arguments))
	for i, argument := range arguments {
		if terms[i], err = c.compile(argument, free+i); err != nil {
			return term{}, err
		}
		if i < op.conditions && !terms[i].isCondition && NameOf(argument) == "" {
			return term{}, fmt.Errorf("%s is a number, not true or false; compare it, as in (%[1]s) != 0", argument)
		}
	}
	return c.join(op, free, terms...), nil
}

// join returns the term of an operation. If it has only constants, it is worked out now.
func (c *compiler) join(op operation, free int, terms ...term) term {
	values := terms[op.conditions:]
	isNumber := func(t term) bool { return !t.isCondition }
	isCondition := op.givesCondition || op.picks && !slices.ContainsFunc(values, isNumber)
	var arguments operands
	if !slices.ContainsFunc(terms, func(t term) bool { return t.constant == nil }) {
		for i, t := range terms {
			arguments[i] = []float64{*t.constant}
		}
		op.run(arguments[0], arguments)
		return constantOf(arguments[0][0], isCondition)
	}
	c.registers = max(c.registers, free+1)
	return term{isCondition: isCondition, step: func(e *Evaluator) []float64 {
		var arguments operands
		for i, t := range terms {
			arguments[i] = t.step(e)
		}
		op.run(e.register(free), arguments)
		return e.register(free)
	}}
}

// isPlainComparison reports what Program.IsPlain says.
func isPlainComparison(root ast.Node) bool {
	node, isBinary := root.(*ast.BinaryNode)
	return isBinary && comparisons[node.Operator].arity > 0 && isArithmetic(node.Left) && isArithmetic(node.Right)
}

func isArithmetic(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.IntegerNode, *ast.FloatNode:
		return true
	case *ast.UnaryNode:
		return node.Operator == "-" && isArithmetic(node.Node)
	case *ast.BinaryNode:
		exponent, isWhole := node.Right.(*ast.IntegerNode)
		isPower := (node.Operator == "**" || node.Operator == "^") && isWhole && exponent.Value > 0
		isKnown := isPower || slices.Contains([]string{"+", "-", "*", "/"}, node.Operator)
		return isKnown && isArithmetic(node.Left) && isArithmetic(node.Right)
	case *ast.BuiltinNode:
		return node.Name == "abs" && len(node.Arguments) == 1 && isArithmetic(node.Arguments[0])
	}
	return NameOf(node) != ""
}
