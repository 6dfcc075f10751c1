package geo

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// IsDerived reports whether an attribute only repeats what the coordinates and the grid mapping say.
// Georeference works such attributes out afresh. The attribute crs_wkt is not one of them: where a source has it,
// it defines the system.
func IsDerived(attribute string) bool {
	return attribute == "_CRS" || attribute == "GeoTransform" || attribute == "zarr_conventions" ||
		strings.HasPrefix(attribute, "proj:") || strings.HasPrefix(attribute, "spatial:")
}

// MappingFor returns the scalar grid mapping variable that a group on a known grid lacks.
// It returns nil if the group has one or needs none. Once the variable is in the group,
// Georeference names it in the grid_mapping attribute of each variable on the grid.
func MappingFor(group *ingestor.Dataset) *ingestor.Variable {
	const name = "spatial_ref"
	if group.Variable(name) != nil || slices.ContainsFunc(group.Variables, isMapping) {
		return nil
	}
	grids, _ := Group{Dataset: group}.Grids() // Georeference reports a coordinate that cannot be read
	var mapping *ingestor.Variable
	for _, grid := range grids {
		own := grid.System.Variable(name)
		if grid.Mapping != nil || mapping != nil && !reflect.DeepEqual(mapping.Attrs, own.Attrs) {
			return nil
		}
		mapping = own
	}
	return mapping
}

// Georeference returns a shallow copy of a dataset in which every array on a known grid says where it is, in each
// of the ways that readers look for. It changes attributes only. An unknown grid gets none of them, and no error.
//
// It reads the horizontal coordinates. Pass a source's derived attributes along: they are the only word on a grid
// that has no coordinates, and on the width of a single row or column.
func Georeference(dataset *ingestor.Dataset) (*ingestor.Dataset, error) {
	return Group{Dataset: dataset}.georeferenced()
}

func (g Group) georeferenced() (*ingestor.Dataset, error) {
	grids, err := g.Grids()
	if err != nil {
		return nil, err
	}
	standardNames := namesOfUnusualAxes(grids)
	group := *g.Dataset
	group.Attrs, group.Variables, group.Groups = withoutDerived(g.Attrs), nil, nil
	for _, source := range g.Variables {
		v := *source
		v.Attrs = withoutDerived(source.Attrs)
		added := mappingAttrs(source, grids)
		if grid := grids[source]; grid != nil {
			added = grid.arrayAttrs()
			if grid.Mapping != nil && v.Attrs.Text("grid_mapping") == "" {
				added["grid_mapping"] = grid.Mapping.Name
			}
		}
		if name := standardNames[source]; name != "" {
			added = ingestor.Attrs{"standard_name": name}
		}
		if len(added) > 0 {
			maps.Copy(added, v.Attrs)
			v.Attrs = added
		}
		group.Variables = append(group.Variables, &v)
	}
	for _, source := range g.Groups {
		child, err := g.child(source).georeferenced()
		if err != nil {
			return nil, err
		}
		group.Groups = append(group.Groups, child)
	}
	return &group, nil
}

// namesOfUnusualAxes returns standard names for the coordinates of arrays that do not end in rows and columns.
// GDAL 3.12 tells x from y by those names alone, and would otherwise transpose the map.
func namesOfUnusualAxes(grids map[*ingestor.Variable]*Grid) map[*ingestor.Variable]string {
	names := map[*ingestor.Variable]string{}
	for v, grid := range grids {
		if grid.X != nil && [2]string(v.Dims[len(v.Dims)-2:]) != grid.Dims {
			x, y := grid.System.AxisAttrs()
			names[grid.X], names[grid.Y] = x.Text("standard_name"), y.Text("standard_name")
		}
	}
	return names
}

func withoutDerived(attrs ingestor.Attrs) ingestor.Attrs {
	kept := maps.Clone(attrs)
	maps.DeleteFunc(kept, func(name string, _ any) bool { return IsDerived(name) })
	return kept
}

// mappingAttrs returns what rioxarray reads from a grid mapping, as far as all of its grids agree on it.
func mappingAttrs(mapping *ingestor.Variable, grids map[*ingestor.Variable]*Grid) (shared ingestor.Attrs) {
	for _, grid := range grids {
		if grid.Mapping != mapping {
			continue
		}
		own := ingestor.Attrs{}
		if wkt := grid.System.WKT(); wkt != "" {
			own["crs_wkt"] = wkt
		}
		// The transform is in the unit of the coordinates, which a source's own text may not have.
		stated, isStated := firstSystem(mapping.Attrs, "crs_wkt", "spatial_ref")
		if grid.Transform != nil && (!isStated || stated.hasUnit(grid.System.unit())) {
			own["GeoTransform"] = grid.Transform.geoTransform()
		}
		if shared == nil {
			shared = own
		}
		maps.DeleteFunc(shared, func(name string, value any) bool { return own[name] != value })
	}
	return shared
}

// arrayAttrs returns GDAL's _CRS and the attributes of Zarr's proj and spatial conventions.
// The group gets none of them, as GDAL 3.13 crashes if it has an array that lacks the spatial dimensions.
func (grid *Grid) arrayAttrs() ingestor.Attrs {
	system, transform, fitsStored := grid.asStored()
	attrs := ingestor.Attrs{}
	if gdal := system.forGDAL(); gdal != nil && fitsStored {
		attrs["_CRS"] = gdal
	}
	var conventions []any
	if system.EPSG != 0 {
		attrs["proj:code"] = "EPSG:" + strconv.Itoa(system.EPSG)
	}
	if wkt := system.WKT2(); wkt != "" {
		attrs["proj:wkt2"] = wkt
	}
	if attrs["proj:code"] != nil || attrs["proj:wkt2"] != nil {
		conventions = append(conventions, convention("proj", "f17cb550-5864-4468-aeb7-f3180cfb622f",
			"Coordinate reference system information for geospatial data"))
	}
	if t := transform; t != nil {
		attrs["spatial:dimensions"], attrs["spatial:registration"] = slices.Clone(grid.Dims[:]), "pixel"
		t.setSpatial(attrs, grid.Shape)
		conventions = append(conventions, convention("spatial", "689b58e2-cf7b-45e0-9fff-9cfc0883d6b4",
			"Spatial coordinate information"))
	}
	if conventions != nil {
		attrs["zarr_conventions"] = conventions
	}
	return attrs
}

// convention returns an entry of zarr_conventions, with the constants of version 0.1.
func convention(name, uuid, description string) map[string]any {
	return map[string]any{
		"name": name, "uuid": uuid, "description": description,
		"schema_url": "https://raw.githubusercontent.com/zarr-conventions/" + name + "/refs/tags/v0.1/schema.json",
		"spec_url":   "https://github.com/zarr-conventions/" + name + "/blob/v0.1/README.md",
	}
}

// forGDAL returns the value of _CRS, or nil.
func (c CRS) forGDAL() map[string]any {
	switch {
	case c.Vertical != 0:
		return map[string]any{"wkt": c.code()} // GDAL takes any spelling here
	case c.EPSG != 0 && c.Text == "":
		return map[string]any{"url": "http://www.opengis.net/def/crs/EPSG/0/" + strconv.Itoa(c.EPSG)}
	case c.WKT() != "":
		return map[string]any{"wkt": c.WKT()}
	}
	return nil
}

// asStored returns the system and the transform for the numbers that the coordinates store. GDAL 3.12 places an
// array by those and ignores their packing, which GOES files have, so the packing becomes a part of the system.
// Where no system can say that, it returns the unpacked ones and false.
func (grid *Grid) asStored() (CRS, *Transform, bool) {
	if grid.X == nil {
		return grid.System, grid.Transform, true
	}
	x, y := cf.EncodingOf(grid.X.Type, grid.X.Attrs), cf.EncodingOf(grid.Y.Type, grid.Y.Attrs)
	if !x.Packed() && !y.Packed() {
		return grid.System, grid.Transform, true
	}
	if !grid.System.isSpelledOut() || grid.System.IsAngular() || grid.Transform == nil || x.Scale*y.Scale == 0 {
		return grid.System, grid.Transform, false
	}
	t := *grid.Transform
	stored := Transform{(t[0] - x.Offset) / x.Scale, t[1] / x.Scale, 0, (t[3] - y.Offset) / y.Scale, 0, t[5] / y.Scale}
	for i, value := range stored {
		const noise = 1e-9
		stored[i] = shortest(value, noise)
	}
	return CRS{Text: grid.System.packedWKT(x, y)}, &stored, true
}

// geoTransform is the text of GDAL's attribute of that name.
func (t Transform) geoTransform() string { return strings.Trim(fmt.Sprint(t), "[]") }

// setSpatial sets the attributes of the spatial convention that follow from a transform and a shape.
func (t Transform) setSpatial(attrs ingestor.Attrs, shape [2]int) {
	attrs["spatial:shape"], attrs["spatial:bbox"] = shape[:], t.bounds(shape)
	attrs["spatial:transform"] = []float64{t[1], t[2], t[0], t[4], t[5], t[3]}
}

// bounds returns the least and greatest x and y of a grid's outer corners.
func (t Transform) bounds(shape [2]int) []float64 {
	var xs, ys []float64
	for _, row := range []int{0, shape[0]} {
		for _, column := range []int{0, shape[1]} {
			x, y := t.At(float64(column), float64(row))
			xs, ys = append(xs, x), append(ys, y)
		}
	}
	return []float64{slices.Min(xs), slices.Min(ys), slices.Max(xs), slices.Max(ys)}
}
