package model

import (
	"github.com/firecube/firecube/ingestor"
)

// numberedFootprint is a footprint as format 1 recorded it, which knew arrays by their places in
// the layout. Arrays are only added after those, so such a record is read as it is and never migrated.
type numberedFootprint struct {
	// Arrays are the bounds of half-open ranges of places.
	Arrays []int `json:"arrays,omitempty"`
	// Boxes are the parts of the arrays that the item does not have whole.
	Boxes map[int][]ingestor.Region `json:"boxes,omitempty"`
}

func (n numberedFootprint) byPath(arrays []*Array) map[string][]ingestor.Region {
	parts := map[string][]ingestor.Region{}
	for i := 0; i+1 < len(n.Arrays); i += 2 {
		for place := max(n.Arrays[i], 0); place < min(n.Arrays[i+1], len(arrays)); place++ {
			a := arrays[place]
			parts[a.Path] = n.Boxes[place]
			if parts[a.Path] == nil {
				parts[a.Path] = []ingestor.Region{a.WholeStep()}
			}
		}
	}
	return parts
}
