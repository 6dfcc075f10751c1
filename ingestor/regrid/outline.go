package regrid

import "math"

// outline returns the box around what a mapping makes of the unit square. It follows lines across the square,
// closely where they bend, jump over a seam or leave the earth.
func outline(mapping func(point) point) box {
	const lines, pieces = 16, 32
	t := tracer{mapping, emptyBox()}
	for line := range lines + 1 {
		across := float64(line) / lines
		for _, ends := range [][2]point{{{0, across}, {1, across}}, {{across, 0}, {across, 1}}} {
			last := t.at(ends[0])
			for piece := 1; piece <= pieces; piece++ {
				next := t.at(ends[0].toward(ends[1], float64(piece)/pieces))
				t.follow(last, next, 0)
				last = next
			}
		}
	}
	return t.box
}

type tracer struct {
	mapping func(point) point
	box
}

// traced is a point and what the mapping makes of it.
type traced struct{ from, to point }

func (t *tracer) at(p point) traced {
	mapped := t.mapping(p)
	t.add(mapped, 0)
	return traced{p, mapped}
}

// follow takes in the line between two points.
func (t *tracer) follow(a, b traced, depth int) {
	const maxDepth, straight = 30, 0.01
	if !a.to.exists() && !b.to.exists() || depth == maxDepth {
		return
	}
	middle := t.at(a.from.toward(b.from, 0.5))
	bend := middle.to.minus(a.to.toward(b.to, 0.5))
	if bend.reach() <= max(straight*b.to.minus(a.to).reach(), straight) {
		// Each half strays a quarter as far from its own chord, and only a half that turns back leaves the box.
		if first, second := middle.to.minus(a.to), b.to.minus(middle.to); turnsBack(first, second, bend) {
			t.add(middle.to, bend.reach()/4)
		}
		return
	}
	t.follow(a, middle, depth+1)
	t.follow(middle, b, depth+1)
}

// turnsBack reports whether a line of two steps may have its greatest or least x or y between its ends.
func turnsBack(first, second, bend point) bool {
	whole := first.plus(second)
	return math.Abs(whole.x) < 4*math.Abs(bend.x)-sliver || math.Abs(whole.y) < 4*math.Abs(bend.y)-sliver
}
