package transforms

import (
	"errors"
	"path"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/ingestor/window"
)

// degreesIn returns a group's longitudes or its latitudes, but for the bounds of others.
func degreesIn(group geo.Group, kind geo.Kind) []*ingestor.Variable {
	isBounds := map[string]bool{}
	for _, v := range group.Variables {
		isBounds[v.Attrs.Text("bounds")] = true
	}
	return slices.DeleteFunc(slices.Clone(group.Variables), func(v *ingestor.Variable) bool {
		return isBounds[v.Name] || geo.KindOf(v) != kind || !geo.InDegrees(v)
	})
}

// axesIn returns the longitudes or the latitudes that each run along a dimension of their own.
func axesIn(group geo.Group, kind geo.Kind) []*ingestor.Variable {
	places := placesIn(group)
	return slices.DeleteFunc(degreesIn(group, kind), func(v *ingestor.Variable) bool {
		isOfPoints := func(p window.Places) bool { return slices.Equal(p.X.Dims, v.Dims) }
		return len(v.Dims) != 1 || slices.ContainsFunc(places, isOfPoints)
	})
}

// placesIn returns a longitude and a latitude for each list of dimensions that has both.
func placesIn(group geo.Group) (all []window.Places) {
	latitudes := degreesIn(group, geo.Latitude)
	for _, lon := range degreesIn(group, geo.Longitude) {
		isPartner := func(v *ingestor.Variable) bool {
			return slices.Equal(v.Dims, lon.Dims) && slices.Equal(v.Shape, lon.Shape)
		}
		partner := slices.IndexFunc(latitudes, isPartner)
		isKnown := slices.ContainsFunc(all, func(p window.Places) bool { return isPartner(p.X) })
		// A longitude with one dimension more than another is that of the corners of its cells.
		isOfCorners := slices.ContainsFunc(degreesIn(group, geo.Longitude), func(v *ingestor.Variable) bool {
			return len(v.Dims) > 0 && len(lon.Dims) == len(v.Dims)+1 && slices.Equal(v.Dims, lon.Dims[:len(v.Dims)]) &&
				lon.Shape[len(v.Dims)] <= mostCorners
		})
		if len(lon.Dims) > 0 && partner >= 0 && !isKnown && !isOfCorners {
			all = append(all, window.Places{X: lon, Y: latitudes[partner]})
		}
	}
	return all
}

// mostCorners are those of a cell in an unstructured grid.
const mostCorners = 8

// columnsOfKind names a table's longitudes or its latitudes.
func columnsOfKind(schema *arrow.Schema, kind geo.Kind) (names []string) {
	for _, field := range schema.Fields() {
		v := asVariable(field)
		if v.Name = path.Base(v.Name); geo.KindOf(v) == kind && geo.InDegrees(v) {
			names = append(names, field.Name)
		}
	}
	return names
}

// placeColumns returns a table's first longitude and first latitude.
func placeColumns(schema *arrow.Schema) (lon, lat string, err error) {
	lons, lats := columnsOfKind(schema, geo.Longitude), columnsOfKind(schema, geo.Latitude)
	if len(lons) == 0 || len(lats) == 0 {
		return "", "", errors.New("it has no columns of longitude and latitude; " +
			"name them lon and lat with --transform rename, or give the ranges of others in --where")
	}
	return lons[0], lats[0], nil
}

func numbersNamed(rows pieces.Rows, name string) ([]float64, error) {
	column, err := columnOf(rows, name)
	if err != nil {
		return nil, err
	}
	numbers, err := numbersIn(column)
	if err != nil {
		return nil, columnError(name, err)
	}
	return numbers, nil
}
