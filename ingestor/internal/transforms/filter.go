package transforms

import (
	"errors"
	"fmt"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/formula"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
)

type filter struct {
	Where string `option:"where" required:"true" help:"An expression over a row's columns, such as: frp > 10 and day >= \"2024-01-01\". A comparison with a missing value is false, except for !=."`

	root      ast.Node
	condition condition
}

func (f *filter) Validate() (err error) {
	if f.root, err = formula.Parse(f.Where); err != nil {
		return fmt.Errorf("where: %w", err)
	}
	f.condition = conditionOf(f.root)
	return nil
}

func (f *filter) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return changeEach(f, in)
}

// NeedsRows has a dataset that is bound for a table turned into rows first.
func (f *filter) NeedsRows() {}

func (f *filter) dataset(*ingestor.Dataset) (*ingestor.Dataset, error) {
	return nil, errors.New("it is for tables, and this is a dataset; use subset to keep a range of a coordinate")
}

func (f *filter) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	return keepRows(rows, f.condition)
}

// conditionOf works a column at a time where it can.
func conditionOf(node ast.Node) condition {
	switch node := node.(type) {
	case *ast.UnaryNode:
		if node.Operator == "not" || node.Operator == "!" {
			return conditionOf(node.Node).not()
		}
	case *ast.BinaryNode:
		switch node.Operator {
		case "and", "&&":
			return conditionOf(node.Left).and(conditionOf(node.Right))
		case "or", "||":
			return conditionOf(node.Left).or(conditionOf(node.Right))
		case "!=":
			return conditionOf(&ast.BinaryNode{Operator: "==", Left: node.Left, Right: node.Right}).not()
		}
		if compared := compareWithConstant(node.Left, node.Operator, node.Right); compared != nil {
			return compared
		}
		if mirrored, ok := formula.Mirrored[node.Operator]; ok {
			if compared := compareWithConstant(node.Right, mirrored, node.Left); compared != nil {
				return compared
			}
		}
	}
	return calculated(node)
}

// compareWithConstant returns nil for anything but a column, a known operator and a constant.
func compareWithConstant(left ast.Node, operator string, right ast.Node) condition {
	name := formula.NameOf(left)
	if name == "" || len(formula.Names(right)) > 0 {
		return nil
	}
	constant, err := expr.Eval(right.String(), nil)
	compared := comparison{operator, []any{constant}}
	switch _, single := outcomes[operator]; {
	case err != nil:
		return nil
	case operator == "==" && constant == nil:
		return onColumn(name, func(frame.Column) (rowTest, error) {
			return func(int) (bool, error) { return true, nil }, nil
		}).not()
	case operator == "in":
		compared.constants, _ = constant.([]any)
	case !single && textOperators[operator] == nil:
		return nil
	}
	if test := compared.test(); test != nil {
		return onColumn(name, test)
	}
	return nil
}
