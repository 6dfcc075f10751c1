package regrid

import (
	"image"

	"github.com/firecube/firecube/ingestor/regrid/internal/kernel"
)

const (
	// positionError is the share of a pixel by which a position may be off.
	positionError = 1e-3
	// patchSide is the cells along a side of the squares for which positions are worked out and kept.
	patchSide = 256
	// degree is that of the polynomials, and so the spaces between the nodes along a side of a leaf.
	degree = kernel.Degree
	// emptySide is the side of a leaf that counts as off the earth if all of its nodes are.
	emptySide = 16
)

// mesh gives the value of a costly mapping at every cell. It fits polynomials to squares of cells,
// which are as large as they can be within positionError. Along a seam or a limb it keeps every cell's own value.
type mesh struct {
	mapping func(cell point) point
	// finish, if set, is applied to each value of the polynomials. It need not be smooth, but must keep their order.
	finish func(point) point
	// shift is where in its cell each value is taken.
	shift float64
	// key tells this mesh from the others in the cache.
	key   string
	cache *cache
}

// nodes are values by row and column.
type nodes [degree + 1][degree + 1]point

// leaf is a square of cells with evenly spaced nodes. The last nodes lie just past it.
type leaf struct {
	corner image.Point
	step   int
	// terms are the coefficients of the polynomial, by the powers of the row and the column, which count in steps.
	// With a step of 1 they are the nodes themselves.
	terms nodes
	// bend is the most by which a node misses the line between those beside it.
	bend float64
}

const leafBytes = 32 + 16*(degree+1)*(degree+1)

type patchKey struct {
	mesh   string
	corner image.Point
}

// patch returns the leaves of one square of cells.
func (m *mesh) patch(corner image.Point) []leaf {
	leaves, _ := recall(m.cache, patchKey{m.key, corner}, nil, func() ([]leaf, int, error) { // it cannot fail
		leaves := m.grow(nil, leaf{corner: corner, step: patchSide / degree}, nodes{}, false)
		return leaves, (cap(leaves) + 1) * leafBytes, nil
	})
	return leaves
}

// exactly returns the value at a position in a leaf, which counts in its steps.
func (m *mesh) exactly(l *leaf, at point) point {
	first := point{float64(l.corner.X) + m.shift, float64(l.corner.Y) + m.shift}
	if value := m.mapping(first.plus(at.times(float64(l.step)))); value.reach() < far {
		return value
	}
	return nowhere
}

// grow appends a leaf, or else its quarters. If it is a quarter itself, every other node is known already.
func (m *mesh) grow(leaves []leaf, l leaf, known nodes, isQuarter bool) []leaf {
	present := 0
	for row := range known {
		for column := range known[row] {
			if !isQuarter || row%2 == 1 || column%2 == 1 {
				known[row][column] = m.exactly(&l, point{float64(column), float64(row)})
			}
			if known[row][column].exists() {
				present++
			}
		}
	}
	switch l.terms = known; {
	case present == 0 && l.step*degree <= emptySide:
		return leaves
	case l.step == 1:
		return append(leaves, l)
	case present == len(known)*len(known):
		if l.terms, l.bend = known.polynomial(), known.bend(); m.fits(&l) {
			return append(leaves, l)
		}
	}
	const half = degree / 2
	for _, quarter := range []image.Point{{0, 0}, {half, 0}, {0, half}, {half, half}} {
		var own nodes
		for at := range cellsOf(image.Rect(0, 0, half+1, half+1)) {
			own[2*at.Y][2*at.X] = known[quarter.Y+at.Y][quarter.X+at.X]
		}
		leaves = m.grow(leaves, leaf{corner: l.corner.Add(quarter.Mul(l.step)), step: l.step / 2}, own, true)
	}
	return leaves
}

// fits tries a leaf near its corners and its sides, where a polynomial through even nodes strays most.
func (m *mesh) fits(l *leaf) bool {
	const low, high, margin = 0.35, degree - 0.35, 8
	for _, at := range []point{{low, low}, {high, low}, {low, high}, {high, high}, {low, 2}, {2, low}} {
		if !(l.row(at.y).at(at.x).minus(m.exactly(l, at)).reach() <= positionError/margin) {
			return false
		}
	}
	return true
}

// polynomial returns the terms of the one that goes through the nodes.
func (n nodes) polynomial() (terms nodes) {
	for range 2 { // along the rows, and then along the columns
		for row := range n {
			for power, term := range curveThrough(n[row]) {
				terms[power][row] = term
			}
		}
		n = terms
	}
	return terms
}

// curveThrough returns the curve that has some values at 0, 1, 2 and so on, by Newton's divided differences.
func curveThrough(c curve) curve {
	for order := 1; order <= degree; order++ {
		for i := degree; i >= order; i-- {
			c[i] = c[i].minus(c[i-1]).times(1 / float64(order))
		}
	}
	for node := degree - 1; node > 0; node-- {
		for i := node; i < degree; i++ {
			c[i] = c[i].minus(c[i+1].times(float64(node)))
		}
	}
	return c
}

func (n nodes) bend() (most float64) {
	for i := range n {
		for j := 1; j < degree; j++ {
			along, down := n[i][j-1].toward(n[i][j+1], 0.5), n[j-1][i].toward(n[j+1][i], 0.5)
			most = max(most, n[i][j].minus(along).reach(), n[j][i].minus(down).reach())
		}
	}
	return most
}

// curve is the coefficients of a polynomial in one number, the lowest power first.
type curve [degree + 1]point

func (c curve) at(t float64) point {
	return c[4].times(t).plus(c[3]).times(t).plus(c[2]).times(t).plus(c[1]).times(t).plus(c[0])
}

// row returns the curve along a row, which counts in steps.
func (l *leaf) row(t float64) (c curve) {
	c = l.terms[degree]
	for row := degree - 1; row >= 0; row-- {
		for power := range c {
			c[power] = c[power].times(t).plus(l.terms[row][power])
		}
	}
	return c
}

// part returns those of some cells that the leaf has.
func (l *leaf) part(cells image.Rectangle) image.Rectangle {
	return squareAt(l.corner, degree*l.step).Intersect(cells)
}

// steps returns where a cell lies in the leaf.
func (l *leaf) steps(cell image.Point) point {
	return point{float64(cell.X - l.corner.X), float64(cell.Y - l.corner.Y)}.times(1 / float64(l.step))
}

// fill sets the values of a leaf's cells along a row, from a first one on.
func (m *mesh) fill(dst []point, l *leaf, first image.Point) {
	if l.step == 1 {
		copy(dst, l.terms[first.Y-l.corner.Y][first.X-l.corner.X:])
	} else {
		start, step := l.steps(first), 1/float64(l.step)
		along := l.row(start.y)
		for i := range dst {
			dst[i] = along.at(start.x + float64(i)*step)
		}
	}
	for i := 0; m.finish != nil && i < len(dst); i++ {
		dst[i] = m.finish(dst[i])
	}
}

// reach returns a box around the values of some of a leaf's cells.
func (m *mesh) reach(l *leaf, cells image.Rectangle) box {
	reached := emptyBox()
	if l.step == 1 {
		for cell := range cellsOf(cells.Sub(l.corner)) {
			reached.add(l.terms[cell.Y][cell.X], 0)
		}
	} else {
		first, last := l.steps(cells.Min), l.steps(cells.Max.Sub(image.Pt(1, 1)))
		// Between samples that lie as far apart as the nodes, values stray about a quarter of the bend.
		apart := last.minus(first).times(1.0 / degree)
		margin := l.bend * apart.reach() * apart.reach()
		for row := range degree + 1 {
			along := l.row(first.y + float64(row)*apart.y)
			for column := range degree + 1 {
				reached.add(along.at(first.x+float64(column)*apart.x), margin)
			}
		}
	}
	if m.finish != nil && !reached.isEmpty() {
		reached = box{m.finish(reached.low), m.finish(reached.high)}
	}
	return reached
}

// values returns the value at each of some cells in C order, or nowhere.
func (m *mesh) values(cells image.Rectangle) []point {
	values := make([]point, area(cells))
	for i := range values {
		values[i] = nowhere
	}
	for corner := range squares(cells, patchSide) {
		leaves := m.patch(corner)
		for i := range leaves {
			part := leaves[i].part(cells)
			for y := part.Min.Y; y < part.Max.Y; y++ {
				m.fill(values[offsetIn(cells, part.Min.X, y):][:part.Dx()], &leaves[i], image.Pt(part.Min.X, y))
			}
		}
	}
	return values
}
