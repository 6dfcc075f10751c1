package transforms

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/formula"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
)

// findInputs returns the variables that names stand for in a group, or else the first name that stands for none.
func findInputs(groups []geo.Group, group geo.Group, names []string) (found []*ingestor.Variable, absent string) {
	for _, name := range names {
		v := findInput(groups, group, name)
		if v == nil {
			return nil, name
		}
		found = append(found, v)
	}
	return found, ""
}

// findInput takes the nearest variable of a name, and otherwise the item's only one of that name or path.
func findInput(groups []geo.Group, group geo.Group, name string) *ingestor.Variable {
	if nearest := group.Find(name); nearest != nil && !strings.Contains(name, "/") {
		return nearest
	}
	var found []*ingestor.Variable
	for _, other := range groups {
		for _, v := range other.Variables {
			if v.Name == name || other.PathOf(v.Name) == strings.TrimPrefix(name, "/") {
				found = append(found, v)
			}
		}
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// computed returns the variable of an expression over variables, which are those of its Names.
func (d *decoding) computed(
	root ast.Node, variables []*ingestor.Variable, asCondition bool,
) (*ingestor.Variable, error) {
	if len(variables) == 0 {
		return nil, errors.New("it names no variable, so it has no dimensions")
	}
	inputs, constants := make([]physical.Input, len(variables)), map[string]formula.Input{}
	for i, name := range formula.Names(root) {
		var err error
		source := *variables[i] // a later step may change the variable in place
		if inputs[i], err = physical.InputOf(&source, d.validRange); err != nil {
			return nil, err
		}
		constants[name] = constantsOf(inputs[i])
	}
	program, err := formula.Compile(root, constants)
	if err != nil {
		return nil, err
	}
	if asCondition && !program.IsCondition && formula.NameOf(root) == "" {
		return nil, errors.New("it gives numbers, not true or false; compare them, as in quality >= 4")
	}
	kind := resultType(program.IsCondition || asCondition, inputs)
	return physical.Compute(kind, inputs, func() physical.Kernel {
		evaluator := program.NewEvaluator()
		return func(dst []byte, values [][]float64) error {
			evaluator.Evaluate(values[0], values)
			return encodeResults(dst, kind, values[0])
		}
	})
}

// resultType is float32 where NumPy's would be.
func resultType(isCondition bool, inputs []physical.Input) ingestor.DataType {
	hasSingles := slices.ContainsFunc(inputs, func(in physical.Input) bool { return in.Type == ingestor.Float32 })
	needsDoubles := slices.ContainsFunc(inputs, func(in physical.Input) bool { return !in.FitsFloat32() })
	switch {
	case isCondition:
		return ingestor.Bool
	case hasSingles && !needsDoubles:
		return ingestor.Float32
	}
	return ingestor.Float64
}

// encodeResults lets what overflows be infinite, as arithmetic in that type would.
func encodeResults(dst []byte, kind ingestor.DataType, values []float64) error {
	err := physical.Encode(dst, kind, values)
	if !errors.Is(err, physical.ErrTooLarge) {
		return err
	}
	for i, value := range values {
		values[i] = toFloat32(value)
	}
	return physical.Encode(dst, kind, values)
}

func toFloat32(value float64) float64 { return float64(float32(value)) }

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
		constants.Nearest = toFloat32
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
