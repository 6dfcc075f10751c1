package transforms

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"

	"github.com/firecube/firecube/ingestor"
)

type filter struct {
	Where string `option:"where" required:"true" help:"An expression over a row's columns, such as: frp > 10 and day >= date(\"2024-01-01\"). A comparison with a missing value is false, except for !=."`

	columns []string
}

func (f *filter) Validate() error {
	tree, err := parser.Parse(f.Where)
	if err != nil {
		return fmt.Errorf("where: %w", err)
	}
	f.columns = columnsIn(tree.Node, false)
	return nil
}

func (f *filter) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return changeEach(f, in)
}

func (f *filter) dataset(*ingestor.Dataset) (*ingestor.Dataset, error) {
	return nil, errors.New("a dataset has no rows; use subset")
}

func (f *filter) table(source array.RecordReader) (array.RecordReader, error) {
	schema := source.Schema()
	indexes := make([]int, len(f.columns))
	typed, untyped := types.Map{}, types.Map{}
	for i, name := range f.columns {
		if indexes[i] = findColumn(schema, name); indexes[i] < 0 {
			return nil, noSuch("column", name, columnNames(schema))
		}
		typed[name], untyped[name] = types.Any, types.Any
		if sample := sampleCell(schema.Field(indexes[i]).Type); sample != nil {
			typed[name] = types.TypeOf(sample)
		}
	}
	// Types catch a number compared with text, but a typed program cannot run on a missing value.
	if _, err := expr.Compile(f.Where, expr.Env(typed), expr.AsBool()); err != nil {
		return nil, fmt.Errorf("where: %w", err)
	}
	program, err := expr.Compile(f.Where, expr.Env(untyped), expr.Patch(guardMissing{}))
	if err != nil {
		return nil, fmt.Errorf("where: %w", err)
	}
	var machine vm.VM
	values := map[string]any{}
	return keepRows(source, func(rows arrow.RecordBatch, row int) (bool, error) {
		for i, name := range f.columns {
			values[name] = cell(rows.Column(indexes[i]), row)
		}
		result, err := machine.Run(program, values)
		if err != nil {
			return false, fmt.Errorf("filter: for the row %v: %w\n(`column ?? value` stands in for a missing value)", values, err)
		}
		return result == true, nil
	}), nil
}

type visitor func(ast.Node)

func (v visitor) Visit(node *ast.Node) { v(*node) }

// columnsIn lists the columns that an expression reads, by name or as $env["a name"].
// If needed, it leaves out those for which `??` supplies a value.
func columnsIn(root ast.Node, needed bool) (names []string) {
	others := []string{"$env"}
	ast.Walk(&root, visitor(func(node ast.Node) {
		switch node := node.(type) {
		case *ast.IdentifierNode:
			names = append(names, node.Value)
		case *ast.VariableDeclaratorNode:
			others = append(others, node.Name)
		case *ast.MemberNode:
			if name, ok := node.Property.(*ast.StringNode); ok && node.Node.String() == "$env" {
				names = append(names, name.Value)
			}
		case *ast.BinaryNode:
			if needed && node.Operator == "??" {
				others = append(others, columnsIn(node.Left, false)...)
			}
		}
	}))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(others, name) })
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
	for _, name := range columnsIn(comparison, true) {
		guard := &ast.BinaryNode{Operator: test, Left: &ast.IdentifierNode{Value: name}, Right: &ast.NilNode{}}
		ast.Patch(node, &ast.BinaryNode{Operator: join, Left: guard, Right: *node})
	}
}
