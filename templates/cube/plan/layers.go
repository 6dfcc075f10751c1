package plan

import (
	"slices"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
)

// pile is the values of one array that may overlap, because a missing one stands for none.
type pile struct {
	// writes are in the order of their items.
	writes []change.Write
	stored []change.Layer
}

// flatten returns writes that do not overlap. Where two layers have a value, the policy says which is on top.
// It also returns the boxes of stored values that those writes take in.
func (p *pile) flatten(a *model.Array, options Options) (flat []change.Write, merged []change.Clear) {
	if options.OnOverlap == contract.OverlapReplace {
		slices.Reverse(p.writes)
	}
	var written, stored, done model.BoxIndex
	for _, write := range p.writes {
		written.Add(a.Box(write.Part, write.Steps))
	}
	for _, layer := range p.stored {
		stored.Add(a.Box(layer.Part, layer.Steps))
	}
	for i, top := range p.writes {
		for _, box := range done.Cover(written.Boxes[i]) {
			top.Part, top.Steps = a.PartOf(box), a.StepsOf(box)
			var fromItems, fromCube []change.Layer
			for number := range written.Meeting(box) {
				fromItems = append(fromItems, change.Layer{Write: p.writes[number]})
			}
			for number := range stored.Meeting(box) {
				both := stored.Boxes[number].Intersect(box)
				fromCube = append(fromCube, p.stored[number])
				merged = append(merged, change.Clear{Steps: a.StepsOf(both), Part: a.PartOf(both), Merged: true})
			}
			top.Layers = slices.Concat(fromItems, fromCube)
			if options.OnOverlap == contract.OverlapKeep && !options.Force {
				top.Layers = slices.Concat(fromCube, fromItems)
			}
			if len(top.Layers) == 1 || !top.IsSparse() {
				top.Layers = nil
			}
			flat = append(flat, top)
		}
	}
	return flat, merged
}
