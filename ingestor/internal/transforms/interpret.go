package transforms

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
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
		env, err := environmentOf(rows, names)
		if err != nil {
			return nil, err
		}
		program, err := env.compile(source, names)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errUntyped, err)
		}
		var machine vm.VM
		for _, row := range among {
			for _, load := range env.loaders {
				load(int(row))
			}
			result, err := machine.Run(program, env.values)
			if err != nil {
				const hint = "(`column ?? value` stands in for a missing value)"
				return nil, fmt.Errorf("for the row %v: %w\n%s", env.values, err, hint)
			}
			if result == true {
				kept = append(kept, row)
			}
		}
		return kept, nil
	}
}

// environment shows the interpreter one row at a time.
type environment struct {
	values map[string]any
	types  types.Map
	// loaders each put one column's value of a row into values.
	loaders []func(row int)
}

func environmentOf(rows pieces.Rows, names []string) (*environment, error) {
	env := &environment{values: map[string]any{}, types: types.Map{}}
	for _, name := range names {
		column, err := columnOf(rows, name)
		if err != nil {
			return nil, err
		}
		env.add(columnPrefix+name, column.Array)
	}
	return env, nil
}

func (e *environment) add(name string, column arrow.Array) {
	e.values[name], e.types[name] = nil, types.Any
	cell, sample := cells(column)
	if sample == nil {
		return
	}
	e.types[name] = types.TypeOf(sample)
	isNull := frame.Nulls(column)
	e.loaders = append(e.loaders, func(row int) {
		if isNull(row) {
			e.values[name] = nil
		} else {
			e.values[name] = cell(row)
		}
	})
}

// compile compiles twice. Types catch a number compared with text, but a typed program cannot run on a missing value.
func (e *environment) compile(source string, names []string) (*vm.Program, error) {
	prefixed := expr.Patch(prefixing(names))
	if _, err := expr.Compile(source, expr.Env(e.types), prefixed, expr.AsBool()); err != nil {
		return nil, err
	}
	untyped := types.Map{}
	for name := range e.types {
		untyped[name] = types.Any
	}
	return expr.Compile(source, expr.Env(untyped), prefixed, expr.Patch(guardMissing{}))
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
	if !ok || !slices.Contains(comparisons, comparison.Operator) {
		return
	}
	if comparison.Left.String() == "nil" || comparison.Right.String() == "nil" {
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

// cells returns what reads a value for an expression, and a value of the same type.
func cells(column arrow.Array) (cell func(row int) any, sample any) {
	switch column := column.(type) {
	case *array.Null:
		return nil, nil
	case *array.Float64:
		return func(row int) any { return column.Value(row) }, 0.0
	case *array.Int64:
		return func(row int) any { return int(column.Value(row)) }, 0
	case *array.Boolean:
		return func(row int) any { return column.Value(row) }, false
	}
	if at := frame.Times(column); at != nil {
		return func(row int) any { return at(row) }, time.Time{}
	}
	if !isNumber(column.DataType()) {
		return func(row int) any { return column.ValueStr(row) }, ""
	}
	isWhole := arrow.IsInteger(column.DataType().ID())
	if sample = 0.0; isWhole {
		sample = 0
	}
	// Going by its text makes a float32 of 0.1 equal to the 0.1 that a user types.
	return func(row int) any {
		text := column.ValueStr(row)
		if whole, err := strconv.Atoi(text); err == nil && isWhole {
			return whole
		}
		number, _ := strconv.ParseFloat(text, 64) // it is Arrow's text of a number
		return number
	}, sample
}
