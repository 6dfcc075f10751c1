package transforms

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/computed"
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
	inputs := make([]physical.Input, len(variables))
	for i, v := range variables {
		if computed.IsPlaceholder(v) {
			return nil, errNotYetKnown(v)
		}
		var err error
		source := *v // a later step may change the variable in place
		if inputs[i], err = physical.InputOf(&source, d.validRange); err != nil {
			return nil, err
		}
	}
	program, err := computed.Compile(root, inputs)
	if err != nil {
		return nil, err
	}
	if asCondition && !program.IsCondition && formula.NameOf(root) == "" {
		return nil, errors.New("it gives numbers, not true or false; compare them, as in quality >= 4")
	}
	kind := resultType(program.IsCondition || asCondition, inputs)
	encode := func(dst []byte, values []float64) error { return encodeResults(dst, kind, values) }
	return computed.Evaluated(program, inputs, computed.Encoder{Type: kind, Encode: encode})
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
