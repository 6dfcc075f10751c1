package transforms

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/expr-lang/expr/ast"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/formula"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/ingestor/pieces"
)

// evaluateColumns returns an expression's result for each row.
func evaluateColumns(root ast.Node, rows pieces.Rows) (results []float64, isCondition bool, err error) {
	names := formula.Names(root)
	columns, constants := make([]frame.Column, len(names)), map[string]formula.Input{}
	for i, name := range names {
		if columns[i], err = columnOf(rows, name); err != nil {
			return nil, false, err
		}
		switch kind := columns[i].DataType(); {
		case frame.IsTime(kind):
			constants[name] = formula.Input{Parse: parseSeconds}
		case kind.ID() == arrow.FLOAT32:
			constants[name] = formula.Input{Nearest: toFloat32}
		}
	}
	program, err := formula.Compile(root, constants)
	if err != nil {
		return nil, false, err
	}
	inputs := make([][]float64, len(names))
	for i, name := range names {
		if inputs[i], err = inputOf(program, name, columns[i]); err != nil {
			return nil, false, columnError(name, err)
		}
	}
	results = make([]float64, rows.NumRows())
	program.NewEvaluator().Evaluate(results, inputs)
	return results, program.IsCondition, nil
}

func parseSeconds(text string) (float64, error) {
	moment, isTime := parseTime(text)
	if !isTime {
		return 0, fmt.Errorf("%q is not a time such as 2024-01-31T06:00", text)
	}
	return physical.Seconds(moment), nil
}

func inputOf(program *formula.Program, name string, column frame.Column) ([]float64, error) {
	var valueOf func(row int) float64
	if at := frame.Times(column.Array); at != nil {
		valueOf = func(row int) float64 { return physical.Seconds(cf.FromGo(at(row))) }
	} else if program.IsText(name) && column.DataType().ID() != arrow.NULL {
		texts := frame.AsText(column)
		valueOf = func(row int) float64 { return program.Rank(texts.ValueStr(row)) }
	} else {
		return numbersIn(column)
	}
	values, isNull := make([]float64, column.Len()), frame.Nulls(column.Array)
	for row := range values {
		if values[row] = math.NaN(); !isNull(row) {
			values[row] = valueOf(row)
		}
	}
	return values, nil
}

// compiled is the condition of an expression that the block compiler takes.
func compiled(root ast.Node) condition {
	return func(rows pieces.Rows, among []int32) ([]int32, error) {
		results, _, err := evaluateColumns(root, rows)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(among, func(row int32) bool { return !formula.IsTrue(results[row]) }), nil
	}
}

// calculated is the condition of an expression that is more than a column and a constant. Expr's
// interpreter defines what that means. The compiler takes over where it gives the same answers
// faster, and where the interpreter does not know a function or an operator of floats.
func calculated(root ast.Node) condition {
	byRow, byBlock := interpreted(root), compiled(root)
	program, err := formula.Compile(root, nil)
	if err != nil || !program.IsCondition {
		return byRow
	}
	return func(rows pieces.Rows, among []int32) ([]int32, error) {
		if program.IsPlain && holdDoubles(rows, program.Names) {
			return byBlock(rows, among)
		}
		kept, err := byRow(rows, among)
		if errors.Is(err, errUntyped) && !program.IsPlain {
			return byBlock(rows, among)
		}
		return kept, err
	}
}

func holdDoubles(rows pieces.Rows, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		i := findColumn(rows.Schema(), name)
		return i < 0 || rows.Column(i).DataType().ID() != arrow.FLOAT64
	})
}
