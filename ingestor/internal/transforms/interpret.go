package transforms

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"

	"github.com/firecube/firecube/ingestor/formula"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
)

// errUntyped marks an expression that the interpreter refuses before it has looked at any row.
var errUntyped = errors.New("the expression is not valid")

// interpreted runs an expression for each row.
func interpreted(node ast.Node) condition {
	source, names := node.String(), formula.Names(node)
	return func(rows pieces.Rows, among []int32) (kept []int32, err error) {
		values, typed, untyped := map[string]any{}, types.Map{}, types.Map{}
		var loaders []func(row int)
		for _, name := range names {
			column, err := columnOf(rows, name)
			if err != nil {
				return nil, err
			}
			name = columnPrefix + name
			cell, sample := cells(column.Array)
			if values[name], typed[name], untyped[name] = nil, types.Any, types.Any; sample == nil {
				continue
			}
			isNull := frame.Nulls(column.Array)
			typed[name], loaders = types.TypeOf(sample), append(loaders, func(row int) {
				if isNull(row) {
					values[name] = nil
				} else {
					values[name] = cell(row)
				}
			})
		}
		// Types catch a number compared with text, but a typed program cannot run on a missing value.
		_, mistyped := expr.Compile(source, expr.Env(typed), expr.Patch(prefixing(names)), expr.AsBool())
		program, err := expr.Compile(source, expr.Env(untyped), expr.Patch(prefixing(names)), expr.Patch(guardMissing{}))
		if err = cmp.Or(mistyped, err); err != nil {
			return nil, fmt.Errorf("%w: %w", errUntyped, err)
		}
		var machine vm.VM
		for _, row := range among {
			for _, load := range loaders {
				load(int(row))
			}
			if result, err := machine.Run(program, values); err != nil {
				return nil, fmt.Errorf("for the row %v: %w\n(`column ?? value` stands in for a missing value)", values, err)
			} else if result == true {
				kept = append(kept, row)
			}
		}
		return kept, nil
	}
}

// columnPrefix keeps a column such as date from hiding the function of its name.
const columnPrefix = "column "

// prefixing gives these columns their prefix.
type prefixing []string

func (p prefixing) Visit(node *ast.Node) {
	if name := formula.NameOf(*node); slices.Contains(p, name) {
		ast.Patch(node, &ast.IdentifierNode{Value: columnPrefix + name})
	}
}

// neededIn lists the columns that an expression reads, but for those for which `??` supplies a value.
func neededIn(root ast.Node) []string {
	var supplied []string
	formula.Walk(root, func(node ast.Node) {
		if binary, ok := node.(*ast.BinaryNode); ok && binary.Operator == "??" {
			supplied = append(supplied, formula.Names(binary.Left)...)
		}
	})
	return slices.DeleteFunc(formula.Names(root), func(name string) bool { return slices.Contains(supplied, name) })
}

// guardMissing makes a comparison that needs a missing value false, and `!=` true, as pandas does.
type guardMissing struct{}

var comparisons = []string{"<", "<=", ">", ">=", "==", "!=", "in", "contains", "startsWith", "endsWith", "matches"}

func (guardMissing) Visit(node *ast.Node) {
	comparison, ok := (*node).(*ast.BinaryNode)
	if !ok || !slices.Contains(comparisons, comparison.Operator) || comparison.Left.String() == "nil" || comparison.Right.String() == "nil" {
		return
	}
	test, join := "!=", "&&"
	if comparison.Operator == "!=" {
		test, join = "==", "||"
	}
	for _, name := range neededIn(comparison) {
		guard := &ast.BinaryNode{Operator: test, Left: &ast.IdentifierNode{Value: name}, Right: &ast.NilNode{}}
		ast.Patch(node, &ast.BinaryNode{Operator: join, Left: guard, Right: *node})
	}
}
