package model

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
)

// Meet reports whether two boxes share an element.
func Meet(a, b ingestor.Region) bool {
	for d := range a.Shape {
		if max(a.Start[d], b.Start[d]) >= min(a.Start[d]+a.Shape[d], b.Start[d]+b.Shape[d]) {
			return false
		}
	}
	return true
}

// Subtract returns disjoint boxes that cover what is in some boxes and in none of the holes.
func Subtract(boxes []ingestor.Region, holes ...ingestor.Region) []ingestor.Region {
	if len(holes) <= fewBoxes || len(boxes) == 1 {
		return subtractEach(boxes, holes)
	}
	var index BoxIndex
	for _, hole := range holes {
		index.Add(hole)
	}
	var rest []ingestor.Region
	for _, box := range boxes {
		rest = append(rest, index.Outside(box)...)
	}
	return rest
}

// Common returns what two lists of disjoint boxes both cover.
func Common(boxes, others []ingestor.Region) []ingestor.Region {
	return Subtract(boxes, Subtract(boxes, others...)...)
}

func subtractEach(boxes, holes []ingestor.Region) []ingestor.Region {
	for _, hole := range holes {
		var rest []ingestor.Region
		for _, box := range boxes {
			if Meet(box, hole) {
				rest = append(rest, chunkwriter.Subtract(box, hole)...)
			} else {
				rest = append(rest, box)
			}
		}
		boxes = rest
	}
	return boxes
}

// Volume counts the elements of disjoint boxes.
func Volume(boxes []ingestor.Region) (elements int) {
	for _, box := range boxes {
		elements += box.Len()
	}
	return elements
}
