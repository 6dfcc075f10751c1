// Package eos gives the fields of HDF-EOS grids and swaths their coordinates. The tiles of a product may differ only
// in the text of their StructMetadata, so these are also what a cube tells them apart by.
// It knows neither HDF4 nor HDF5, in which the same structures are stored in different ways.
package eos

import (
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

// Field says which structure a variable belongs to, and what StructMetadata calls its dimensions.
type Field struct {
	Structure *Structure
	Dims      []string
}

// Fields has the variables of a file that are fields. They may be renamed, moved or dropped before they are placed.
type Fields map[*ingestor.Variable]Field

// Add notes variables of a structure, under the names that they have in the file.
func (fields Fields) Add(s *Structure, variables []*ingestor.Variable) {
	for _, v := range variables {
		dims := s.FieldDims[v.Name]
		fields[v] = Field{s, dims}
		axis := slices.Index(positionNames[:], strings.ToLower(v.Name))
		if s.IsSwath && axis >= 0 && geo.IsNumeric(v) && len(dims) == len(v.Dims) {
			s.positions[axis] = position{v, v.Name, dims}
		}
	}
}

// Place adds to each group the coordinates of the fields in it. It adds no positions that are named in dropped.
func (fields Fields) Place(root *ingestor.Dataset, dropped []string) {
	for _, group := range geo.Groups(root) {
		swaths := swathPlacer{group: group, dropped: dropped, added: map[string]*ingestor.Variable{}}
		for _, v := range group.Variables {
			switch field, isField := fields[v]; {
			case !isField:
			case field.Structure.IsSwath:
				swaths.place(field, v)
			case len(v.Dims) >= 2:
				field.placeOnGrid(group, v)
			}
		}
	}
}
