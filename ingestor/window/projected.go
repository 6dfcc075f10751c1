package window

import (
	"math"

	"github.com/firecube/firecube/ingestor/geo"
)

// Projected is a grid with one-dimensional coordinates in a reference system.
type Projected struct {
	geo.Projection
	X, Y Axis
	// IsAngular says that X is in degrees, as around a rotated pole.
	IsAngular bool
}

// search is a window that grows.
type search struct {
	Projected
	box           Box
	rows, columns Span
}

// Window returns the rows and the columns that hold the box, without placing every cell. The part of the grid that
// is in the box ends at a side of the box, at a side of the grid, or at the earth's rim as a satellite sees it.
func (p Projected) Window(box Box) (rows, columns Span) {
	if len(p.X) == 0 || len(p.Y) == 0 {
		return rows, columns
	}
	s := &search{Projected: p, box: box}
	s.followBox()
	s.followGrid()
	for s.growAtRim() {
	}
	return s.rows, s.columns
}

func (s *search) followBox() {
	const points = 1024
	b := s.box
	for i := range points + 1 {
		share := float64(i) / points
		lon, lat := b.West+share*(b.East-b.West), b.South+share*(b.North-b.South)
		s.addPlace(lon, b.South)
		s.addPlace(lon, b.North)
		s.addPlace(b.West, lat)
		s.addPlace(b.East, lat)
	}
}

func (s *search) addPlace(lon, lat float64) {
	x, y := s.Forward(lon, lat)
	if s.IsAngular {
		x = geo.Wrap(x, min(s.X.edge(0), s.X.edge(len(s.X))))
	}
	row, column := s.Y.cellAt(y), s.X.cellAt(x)
	if row < 0 || column < 0 {
		return
	}
	// A projection may put the far side of the earth onto the grid too.
	const tolerance = 0.01
	backLon, backLat := s.Inverse(x, y)
	eastward := geo.Wrap(backLon-lon, -geo.Turn/2) * math.Cos(lat*math.Pi/180)
	if math.Hypot(eastward, backLat-lat) < tolerance {
		s.rows, s.columns = s.rows.With(row), s.columns.With(column)
	}
}

// followGrid tries the cells of the grid's sides, and a few between them.
func (s *search) followGrid() {
	const lattice = 32
	height, width := len(s.Y), len(s.X)
	for column := range width {
		s.addCell(0, column)
		s.addCell(height-1, column)
	}
	for row := range height {
		s.addCell(row, 0)
		s.addCell(row, width-1)
	}
	for i := range lattice * lattice {
		s.addCell(i/lattice*height/lattice, i%lattice*width/lattice)
	}
}

// addCell reports whether the cell exists and has its centre in the box.
func (s *search) addCell(row, column int) bool {
	isOnGrid := row >= 0 && row < len(s.Y) && column >= 0 && column < len(s.X)
	if !isOnGrid {
		return false
	}
	if lon, lat := s.Inverse(s.X[column], s.Y[row]); !s.box.Near(lon, lat, 0, 0) {
		return false
	}
	s.rows, s.columns = s.rows.With(row), s.columns.With(column)
	return true
}

// growAtRim adds a row or a column next to the window that has a cell in the box, if there is one.
func (s *search) growAtRim() bool {
	rows, columns := s.rows, s.columns
	for column := columns.Start - 1; column <= columns.End; column++ {
		if s.addCell(rows.Start-1, column) || s.addCell(rows.End, column) {
			return true
		}
	}
	for row := rows.Start; row < rows.End; row++ {
		if s.addCell(row, columns.Start-1) || s.addCell(row, columns.End) {
			return true
		}
	}
	return false
}
