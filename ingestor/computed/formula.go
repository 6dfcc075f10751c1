package computed

import (
	"fmt"
	"math"

	"github.com/expr-lang/expr/ast"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/formula"
	"github.com/firecube/firecube/ingestor/physical"
)

// Encoder stores results in a type.
type Encoder struct {
	Type   ingestor.DataType
	Encode func(dst []byte, values []float64) error
}

// Compile returns the program of an expression over inputs, which are those of its Names.
func Compile(root ast.Node, inputs []physical.Input) (*formula.Program, error) {
	constants := map[string]formula.Input{}
	for i, name := range formula.Names(root) {
		constants[name] = constantsOf(inputs[i])
	}
	return formula.Compile(root, constants)
}

// Evaluated returns the variable of a program's results.
func Evaluated(program *formula.Program, inputs []physical.Input, to Encoder) (*ingestor.Variable, error) {
	return physical.Compute(to.Type, inputs, func() physical.Kernel {
		evaluator := program.NewEvaluator()
		return func(dst []byte, values [][]float64) error {
			evaluator.Evaluate(values[0], values)
			return to.Encode(dst, values[0])
		}
	})
}

// WithConstantsAsTyped returns an input in which the values that stand for an expression's constants are those constants.
// A cube widens a copy whose files differ in type, and could then no longer tell that a float32's 0.35 is the user's.
func WithConstantsAsTyped(root ast.Node, name string, in physical.Input) (*ingestor.Variable, error) {
	constants, typed := constantsOf(in), map[float64]float64{}
	nearest := constants.Nearest
	if nearest == nil {
		return in.Variable, nil
	}
	constants.Nearest = func(constant float64) float64 {
		if stored := nearest(constant); stored != constant {
			typed[stored] = constant
		}
		return constant
	}
	if _, err := formula.Compile(root, map[string]formula.Input{name: constants}); err != nil || len(typed) == 0 {
		return in.Variable, err
	}
	restated := physical.Map(in, ingestor.Float64, func(dst []byte, values []float64) error {
		for stored, constant := range typed {
			for i, value := range values {
				if value == stored {
					values[i] = constant
				}
			}
		}
		return physical.Encode(dst, ingestor.Float64, values)
	})
	restated.Attrs = physical.Attrs(in.Variable, nil)
	return restated, nil
}

// InputName is the Input.Name of one of an expression's Names.
func InputName(number int) string { return fmt.Sprint("input", number) }

// constantsOf makes the 0.35 that a user types equal to that of a float32, and to 35 times a scale of 0.01.
func constantsOf(in physical.Input) (constants formula.Input) {
	constants.Parse = func(text string) (float64, error) {
		if in.Clock == nil {
			return 0, fmt.Errorf("%s holds numbers; compare it with a number, with no quotes", in.Name)
		}
		moment, err := in.Clock.Calendar.Parse(text)
		return physical.Seconds(moment), err
	}
	switch encoding := in.Encoding; {
	case in.Clock != nil:
	case encoding.Packed() && !in.Type.IsFloat():
		constants.Nearest = func(constant float64) float64 { return nearestPacked(encoding, constant) }
	case in.Type == ingestor.Float32 && !encoding.Packed():
		constants.Nearest = func(constant float64) float64 { return float64(float32(constant)) }
	}
	return constants
}

func nearestPacked(encoding cf.Encoding, constant float64) float64 {
	const rounding = 1e-14
	nearest := encoding.Unpack(math.Round((constant - encoding.Offset) / encoding.Scale))
	if math.Abs(nearest-constant) <= rounding*(math.Abs(constant)+math.Abs(encoding.Offset)) {
		return nearest
	}
	return constant
}
