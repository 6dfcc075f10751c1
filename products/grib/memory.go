package grib

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// memory is an arrangement as the log keeps it, so that a run lays out new files like
// the stored ones without reading those.
type memory struct {
	TimeAxis string
	Catalog  *catalogMemory `json:",omitempty"`
	// Groups are the layout of a cube that the first release began, which has no catalog.
	Groups []groupMemory `json:",omitempty"`
}

// Memory returns the arrangement that Group arrived at.
func (p *Product) Memory() ([]byte, error) {
	arranged := p.runArrangement()
	if arranged == nil {
		return nil, nil
	}
	m := memory{TimeAxis: p.TimeAxis}
	arranged.remember(&m)
	return json.Marshal(m)
}

// Recall takes the arrangement of the stored files, which every later one extends.
func (p *Product) Recall(data []byte) error {
	m, err := parseMemory(data)
	if err != nil {
		return fmt.Errorf("the log's record of the GRIB layout is damaged: %w", err)
	}
	if cmp.Or(m.TimeAxis, p.TimeAxis) != p.TimeAxis {
		return fmt.Errorf("the cube has another time axis; add --time-axis %s, or use a new target", m.TimeAxis)
	}
	if m.Catalog != nil {
		kept := m.Catalog.Naming
		if kept.with(p.askedNaming()).String() != kept.String() {
			return fmt.Errorf("the cube keeps the names and groups of its first run; "+
				"leave out `%s`, or use a new target", p.askedNaming())
		}
	}
	p.recalled, p.former = m, nil
	if len(m.Groups) > 0 {
		p.former = p.storedLayout(m.Groups)
	}
	return nil
}

func parseMemory(data []byte) (m memory, err error) {
	if data == nil {
		return m, nil
	}
	if err := json.Unmarshal(data, &m); err != nil {
		return m, err
	}
	lacksGrid := slices.ContainsFunc(m.Groups, func(g groupMemory) bool { return g.Grid == nil })
	if lacksGrid || m.Catalog != nil && slices.Contains(m.Catalog.Grids, nil) {
		return m, errors.New("a grid is missing")
	}
	return m, nil
}
