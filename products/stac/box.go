package stac

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/firecube/firecube/ingestor/cf"
)

// box is in degrees, from -180 to 180. One whose west is past its east crosses the antimeridian.
type box struct{ west, south, east, north float64 }

// boxOf reads the run's option bbox, which has been checked by the stage that crops. It is nil if there is none.
func boxOf(option any) *box {
	var sides []float64
	for _, text := range cf.ListTerms(fmt.Sprint(option)) {
		if side, err := strconv.ParseFloat(text, 64); err == nil {
			sides = append(sides, side)
		}
	}
	if len(sides) != 4 {
		return nil
	}
	return new(box{sides[0], sides[1], sides[2], sides[3]}.wrapped())
}

// wrapped brings longitudes such as those from 0 to 360 into the range of a box.
func (b box) wrapped() box {
	if b.east-b.west >= 360 {
		return box{-180, b.south, 180, b.north}
	}
	return box{math.Remainder(b.west, 360), b.south, math.Remainder(b.east, 360), b.north}
}

// halves returns boxes that do not cross the antimeridian.
func (b box) halves() []box {
	if b.west <= b.east {
		return []box{b}
	}
	return []box{{b.west, b.south, 180, b.north}, {-180, b.south, b.east, b.north}}
}

func (b box) meets(other box) bool {
	return b.west <= other.east && other.west <= b.east && b.south <= other.north && other.south <= b.north
}

// touches goes by an item's footprint, as an API does. An item that does not say where it is may be anywhere.
func (b box) touches(feature object) bool {
	sides := listOf[float64](feature["bbox"])
	if len(sides) != 4 && len(sides) != 6 {
		return true
	}
	half := len(sides) / 2 // each corner may have a height too
	stated := box{sides[0], sides[1], sides[half], sides[half+1]}
	bounds := stated.wrapped()
	polygons := polygonsOf(feature.object("geometry"))
	// Producers differ in how they draw a polygon across the antimeridian, so only the bounds of such an item count.
	mayCross := bounds != stated || bounds.west > bounds.east || bounds.east-bounds.west >= 180
	goesByBounds := mayCross || len(polygons) == 0
	for _, own := range b.halves() {
		isNear := slices.ContainsFunc(bounds.halves(), own.meets)
		if isNear && (goesByBounds || slices.ContainsFunc(polygons, own.meetsPolygon)) {
			return true
		}
	}
	return false
}

type point struct{ x, y float64 }

// polygon is the edges of all its rings.
type polygon [][2]point

func polygonsOf(geometry object) (polygons []polygon) {
	var parts []any
	switch geometry.text("type") {
	case "Polygon":
		parts = []any{geometry["coordinates"]}
	case "MultiPolygon":
		parts = listOf[any](geometry["coordinates"])
	}
	for _, rings := range parts {
		var edges polygon
		for _, ring := range listOf[any](rings) {
			var corners []point
			for _, position := range listOf[any](ring) {
				if numbers := listOf[float64](position); len(numbers) >= 2 {
					corners = append(corners, point{numbers[0], numbers[1]})
				}
			}
			for i, corner := range corners {
				edges = append(edges, [2]point{corner, corners[(i+1)%len(corners)]})
			}
		}
		polygons = append(polygons, edges)
	}
	return polygons
}

// meetsPolygon holds if an edge touches the box, or else if one corner, and so the whole box, is inside.
func (b box) meetsPolygon(edges polygon) bool {
	isInside := false
	for _, edge := range edges {
		from, to := edge[0], edge[1]
		if b.meetsEdge(from, to) {
			return true
		}
		if crosses := (from.y > b.south) != (to.y > b.south); crosses {
			x := from.x + (b.south-from.y)/(to.y-from.y)*(to.x-from.x)
			isInside = isInside != (x > b.west)
		}
	}
	return isInside
}

// meetsEdge holds if the edge is near, and the box is not wholly on one side of its line.
func (b box) meetsEdge(from, to point) bool {
	if !b.meets(box{min(from.x, to.x), min(from.y, to.y), max(from.x, to.x), max(from.y, to.y)}) {
		return false
	}
	side := func(x, y float64) float64 { return (to.x-from.x)*(y-from.y) - (to.y-from.y)*(x-from.x) }
	sides := []float64{side(b.west, b.south), side(b.west, b.north), side(b.east, b.south), side(b.east, b.north)}
	return slices.Min(sides) <= 0 && slices.Max(sides) >= 0
}
