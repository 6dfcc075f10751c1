package hdf5

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// The tiles of an HDF-EOS5 product differ only in the text of their StructMetadata. This file turns that text
// into coordinates and a grid mapping, by which a cube tells the tiles apart and says where it is.

var placingSettings = []string{
	"Projection", "ZoneCode", "ProjParams", "UpperLeftPointMtrs", "LowerRightMtrs", "GridOrigin",
}

// eosField is an array on a grid, whose dimensions have those names in StructMetadata.
type eosField struct {
	grid *eosGrid
	dims []string
}

// eosFields finds the fields of a file's grids, before any option drops or moves them. Other files have none.
func eosFields(root *ingestor.Dataset) (map[*ingestor.Variable]eosField, error) {
	const information = "HDFEOS INFORMATION"
	if !slices.ContainsFunc(root.Groups, func(group *ingestor.Dataset) bool { return group.Name == information }) {
		return nil, nil
	}
	byPath := map[string]*ingestor.Variable{}
	for _, v := range listVariables(root) {
		byPath[v.path] = v.Variable
	}
	var text strings.Builder
	for part := 0; ; part++ {
		v := byPath["/"+information+"/StructMetadata."+strconv.Itoa(part)]
		if v == nil {
			break
		}
		lines, err := cf.ReadText(v)
		if err != nil {
			return nil, fmt.Errorf("its HDF-EOS5 grids: %w", err)
		}
		text.WriteString(strings.Join(lines, "\n"))
	}
	fields := map[*ingestor.Variable]eosField{}
	for _, grid := range parseStructMetadata(text.String()) {
		folder := path.Join("/HDFEOS/GRIDS", grid.settings["GridName"], "Data Fields")
		for at, v := range byPath {
			if path.Dir(at) == folder && len(v.Dims) >= 2 {
				fields[v] = eosField{grid, grid.fields[v.Name]}
			}
		}
	}
	return fields, nil
}

// placeFields adds to each group the coordinates and the grid mappings of the fields in it.
func placeFields(root *ingestor.Dataset, fields map[*ingestor.Variable]eosField) {
	for _, group := range geo.Groups(root) {
		for _, v := range group.Variables {
			if field, found := fields[v]; found {
				field.place(group, v)
			}
		}
	}
}

func (f eosField) place(group geo.Group, v *ingestor.Variable) {
	system := f.grid.system()
	mapping := system.Variable(f.grid.settings["GridName"] + "_mapping")
	mapping.Name = strings.Join(strings.Fields(mapping.Name), "_")
	// The settings tell tiles apart even where their projection is not supported.
	for _, key := range placingSettings {
		if value := f.grid.settings[key]; value != "" {
			mapping.Attrs["HDFEOS_"+key] = value
		}
	}
	addIfNew(group.Dataset, mapping)
	if group.Find(v.Attrs.Text("grid_mapping")) == nil {
		v.Attrs["grid_mapping"] = mapping.Name
	}
	x, y := system.AxisAttrs()
	for axis, attrs := range []ingestor.Attrs{x, y} {
		d := slices.Index(f.dims, eosDims[axis])
		if d < 0 || len(f.dims) != len(v.Dims) || group.Coordinate(v, d) != nil {
			continue
		}
		if values := f.grid.centres(axis, v.Shape[d]); values != nil {
			dim := v.Dims[d]
			addIfNew(group.Dataset, ingestor.NewVariable(dim, []string{dim}, []int{len(values)}, values, attrs))
		}
	}
}

func addIfNew(group *ingestor.Dataset, v *ingestor.Variable) {
	if group.Variable(v.Name) == nil {
		group.Variables = append(group.Variables, v)
	}
}
