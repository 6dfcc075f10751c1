// Package computed describes the variables that a cube works out itself, because their inputs
// lie in several items: a formula over other files' variables, or an amount between two totals.
//
// An item brings a private copy of each input that it has, and a placeholder that gives the result
// its place, type and attributes. This package knows nothing of items, stores or change sets.
package computed

import (
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
)

const (
	// AttrPlaceholder marks a variable whose values the cube is to work out. The cube does not store it.
	AttrPlaceholder = "firecube_placeholder"
	// AttrInput holds an Input as JSON.
	AttrInput = "firecube_input"
)

// Input says what a private copy is for. It has either an Expression or Totals.
// It must be the same in every run, since a cube drops an attribute in which its items differ.
type Input struct {
	// Result is the name of the variable that is worked out, in the same group.
	Result string `json:"result"`
	// Name tells the inputs of one result apart, and is safe in a path.
	Name string `json:"name"`
	// Leads is set on the input whose items bring the placeholder.
	Leads      bool          `json:"leads,omitempty"`
	Expression string        `json:"expression,omitempty"`
	Totals     *Accumulation `json:"totals,omitempty"`
}

// InputIn reads the attributes of a variable or an array. It reports false for one that is no private copy.
func InputIn(attrs ingestor.Attrs) (input Input, ok bool) {
	text := attrs.Text(AttrInput)
	return input, text != "" && json.Unmarshal([]byte(text), &input) == nil
}

// Path is where the cube keeps the copy, from the result's group. No reader looks for an array below another.
func (in Input) Path() string { return in.Result + "/." + in.Name }

// Copy returns a variable as the private copy that the input describes. It has no valid range if that is to be ignored.
func (in Input) Copy(v *ingestor.Variable, choice cf.RangeChoice) *ingestor.Variable {
	described, _ := json.Marshal(in) // cannot fail on names and numbers
	copied := shallowCopy(v)
	copied.Name = in.Result + "." + in.Name
	// A copy is data, even if it is that of a coordinate.
	roles := []string{cf.AttrInputOnly, ingestor.AttrLabels, ingestor.AttrRoom, "axis", "bounds", "standard_name"}
	copied.Attrs = cf.Without(v.Attrs, roles)
	if choice == cf.IgnoreRange {
		copied.Attrs = cf.Without(copied.Attrs, cf.RangeNames)
	}
	copied.Attrs[AttrInput] = string(described)
	return copied
}

// Placeholder returns a variable of floats in the place of the leading input. All its values are missing.
func Placeholder(name string, leading *ingestor.Variable, kind ingestor.DataType, attrs ingestor.Attrs) *ingestor.Variable {
	v := shallowCopy(leading)
	v.Name, v.Type, v.Attrs, v.Streamed = name, kind, maps.Clone(attrs), false
	v.Attrs["_FillValue"], v.Attrs[AttrPlaceholder] = math.NaN(), "true"
	missing := cf.EncodingOf(v.Type, v.Attrs).Fill()
	v.Data = ingestor.ReaderFunc(func(_ ingestor.Region, dst []byte) error {
		codec.Fill(dst, missing)
		return nil
	})
	return v
}

// IsPlaceholder reports whether a variable's values are not yet known.
func IsPlaceholder(v *ingestor.Variable) bool { return v.Attrs[AttrPlaceholder] != nil }

// IsInternal reports whether a variable is a placeholder or a private copy, whose values no user will see.
func IsInternal(v *ingestor.Variable) bool { return IsPlaceholder(v) || v.Attrs[AttrInput] != nil }

func shallowCopy(v *ingestor.Variable) *ingestor.Variable {
	copied := *v
	copied.Dims, copied.Shape, copied.Chunks = slices.Clone(v.Dims), slices.Clone(v.Shape), slices.Clone(v.Chunks)
	return &copied
}
