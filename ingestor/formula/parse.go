// Package formula compiles expressions in the Expr language to loops over blocks of numbers.
// It knows its inputs only by name, and nothing of items, datasets or tables.
//
// Every value is a float64. NaN is a missing one, and a condition gives 1 or 0.
package formula

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// Parse reads an expression.
func Parse(text string) (ast.Node, error) {
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w\n(the operators are ==, !=, <, <=, >, >=, in, and, or, not, in small letters)", err)
	}
	return tree.Node, nil
}

// NameOf returns the input that a bare name or $env["a name"] stands for, and otherwise "".
func NameOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		return strings.TrimPrefix(node.Value, "$env")
	case *ast.MemberNode:
		if name, ok := node.Property.(*ast.StringNode); ok && node.Node.String() == "$env" {
			return name.Value
		}
	}
	return ""
}

type visitor func(ast.Node)

func (v visitor) Visit(node *ast.Node) { v(*node) }

// Walk shows a function every node of an expression.
func Walk(root ast.Node, visit func(ast.Node)) { ast.Walk(&root, visitor(visit)) }

// Names lists the inputs that an expression reads, sorted.
func Names(root ast.Node) (names []string) {
	var named, callees []ast.Node
	var declared []string
	Walk(root, func(node ast.Node) {
		if NameOf(node) != "" {
			named = append(named, node)
		}
		switch node := node.(type) {
		case *ast.VariableDeclaratorNode:
			declared = append(declared, node.Name)
		case *ast.CallNode:
			callees = append(callees, node.Callee)
		}
	})
	for _, node := range named {
		if !slices.Contains(callees, node) && !slices.Contains(declared, NameOf(node)) {
			names = append(names, NameOf(node))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
