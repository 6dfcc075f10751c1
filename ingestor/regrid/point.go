package regrid

import (
	"image"
	"math"
)

// This file has positions, and the boxes around them.

// point is a position, in coordinates or in cells. A cell reaches from its number to the next.
type point struct{ x, y float64 }

func pointOf(cell image.Point) point { return point{float64(cell.X), float64(cell.Y)} }

func (p point) plus(q point) point         { return point{p.x + q.x, p.y + q.y} }
func (p point) minus(q point) point        { return point{p.x - q.x, p.y - q.y} }
func (p point) times(factor float64) point { return point{p.x * factor, p.y * factor} }

// toward returns the point that lies a share of the way to another.
func (p point) toward(q point, share float64) point { return p.plus(q.minus(p).times(share)) }

// reach is the larger of the distances along x and along y.
func (p point) reach() float64 { return max(math.Abs(p.x), math.Abs(p.y)) }

// exists is false for a position that a projection cannot show.
func (p point) exists() bool { return math.Abs(p.x)+math.Abs(p.y) < math.MaxFloat64 }

var nowhere = point{math.NaN(), math.NaN()}

// box is the smallest rectangle around some points.
type box struct{ low, high point }

func emptyBox() box { return box{point{math.Inf(1), math.Inf(1)}, point{math.Inf(-1), math.Inf(-1)}} }

func (b box) isEmpty() bool { return b.low.x > b.high.x }

// add takes in a point, if it exists, with a margin around it.
func (b *box) add(p point, margin float64) {
	if p.exists() {
		b.low = point{min(b.low.x, p.x-margin), min(b.low.y, p.y-margin)}
		b.high = point{max(b.high.x, p.x+margin), max(b.high.y, p.y+margin)}
	}
}

// cells returns those that the box touches by more than a sliver, and at least one unless it is empty.
func (b box) cells() image.Rectangle {
	if b.isEmpty() {
		return image.Rectangle{}
	}
	low := image.Pt(floor(b.low.x+sliver), floor(b.low.y+sliver))
	return image.Rect(low.X, low.Y, max(floor(b.high.x-sliver), low.X)+1, max(floor(b.high.y-sliver), low.Y)+1)
}

func floor(value float64) int { return int(math.Floor(max(-far, min(value, far)))) }
