package grib

import "encoding/json"

// plainGrid has a Grid's fields without its methods.
type plainGrid Grid

// wholeGrid adds what JSON would leave out of a grid, or mangle as text.
type wholeGrid struct {
	*plainGrid
	Definition            []byte
	Scanning              *int
	Parallels, LongestRow *int
	Rows                  *[]int
}

func (g *Grid) whole() wholeGrid {
	return wholeGrid{(*plainGrid)(g), []byte(g.Definition), &g.scanning, &g.parallels, &g.longestRow, &g.rows}
}

// MarshalJSON writes all of the grid.
func (g *Grid) MarshalJSON() ([]byte, error) { return json.Marshal(g.whole()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (g *Grid) UnmarshalJSON(data []byte) error {
	whole := g.whole()
	if err := json.Unmarshal(data, &whole); err != nil {
		return err
	}
	g.Definition = string(whole.Definition)
	return g.check()
}
