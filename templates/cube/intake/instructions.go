package intake

import (
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/templates/cube/growth"
)

// instructions are the attributes by which a product tells the cube how a variable is placed.
type instructions struct {
	order  growth.Order
	room   []growth.Label
	sparse bool
	moves  bool
	place  string

	placeholder bool
}

var instructionNames = []string{
	ingestor.AttrLabels, ingestor.AttrRoom, ingestor.AttrSparse, ingestor.AttrMoves, combine.AttrPlace,
	computed.AttrPlaceholder,
}

// withoutInstructions takes them out of a variable's attributes.
func withoutInstructions(v *ingestor.Variable) (*ingestor.Variable, instructions) {
	if !slices.ContainsFunc(instructionNames, func(name string) bool { return v.Attrs[name] != nil }) {
		return v, instructions{}
	}
	given := instructions{
		order:  growth.Order(v.Attrs.Text(ingestor.AttrLabels)),
		room:   growth.Numbered(v.Attrs, ingestor.AttrRoom),
		sparse: v.Attrs.Text(ingestor.AttrSparse) == "true",
		moves:  v.Attrs.Text(ingestor.AttrMoves) == "true",
		place:  v.Attrs.Text(combine.AttrPlace),

		placeholder: computed.IsPlaceholder(v),
	}
	attrs := maps.Clone(v.Attrs)
	for _, name := range instructionNames {
		delete(attrs, name)
	}
	return withAttrs(v, attrs), given
}
