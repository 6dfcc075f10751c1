package table

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor/frame"
)

const (
	geometryColumn = "geometry"
	// coveringColumn holds each point's bounding box, by whose statistics readers skip row groups.
	coveringColumn = "geometry_bbox"
)

var boxType = arrow.StructOf(
	arrow.Field{Name: "xmin", Type: arrow.PrimitiveTypes.Float64},
	arrow.Field{Name: "ymin", Type: arrow.PrimitiveTypes.Float64},
	arrow.Field{Name: "xmax", Type: arrow.PrimitiveTypes.Float64},
	arrow.Field{Name: "ymax", Type: arrow.PrimitiveTypes.Float64},
)

// geoMetadata follows GeoParquet 1.1. With no crs, it means longitude and latitude on WGS 84.
func (l Layout) geoMetadata() string {
	type object = map[string]any
	column := object{"encoding": "WKB", "geometry_types": []string{"Point"}}
	if l.Covering {
		box := object{}
		for _, side := range boxType.Fields() {
			box[side.Name] = []string{coveringColumn, side.Name}
		}
		column["covering"] = object{"bbox": box}
	}
	document := object{"version": "1.1.0", "primary_column": geometryColumn, "columns": object{geometryColumn: column}}
	text, _ := json.Marshal(document) // text and lists only
	return string(text)
}

// addGeometry adds the points, and their covering if the table has one.
func (l Layout) addGeometry(f frame.Frame, own *frame.Schema) (frame.Frame, error) {
	for name, added := range map[string]bool{geometryColumn: true, coveringColumn: l.Covering} {
		if added && own.Index(name) >= 0 {
			return f, fmt.Errorf("geometry: it already has a column '%s'; "+
				"rename that column with --transform rename", name)
		}
	}
	longitudes, latitudes, err := l.positions(f, own)
	if err != nil {
		return f, err
	}
	f = f.With(geometryColumn, pointsOf(longitudes, latitudes))
	if l.Covering {
		f = f.With(coveringColumn, boxesOf(longitudes, latitudes))
	}
	return f, nil
}

// positions returns longitudes from -180 to 180, and latitudes. Both are null where either is missing.
func (l Layout) positions(f frame.Frame, own *frame.Schema) (longitudes, latitudes *array.Float64, _ error) {
	var given [2]*array.Float64
	for i, name := range l.Geometry {
		if f.Len == 0 { // a file with no rows may lack the columns
			break
		}
		column, err := own.Find("geometry", name)
		if err != nil {
			return nil, nil, err
		}
		asFloats := compute.SafeCastOptions(arrow.PrimitiveTypes.Float64)
		degrees, err := compute.CastArray(context.Background(), f.Columns[column].Array, asFloats)
		if err != nil {
			return nil, nil, fmt.Errorf("geometry: column '%s' must hold numbers: %w", name, err)
		}
		given[i] = degrees.(*array.Float64)
	}
	x, y := array.NewFloat64Builder(memory.DefaultAllocator), array.NewFloat64Builder(memory.DefaultAllocator)
	x.Reserve(f.Len)
	y.Reserve(f.Len)
	for row := range f.Len {
		if given[0].IsNull(row) || given[1].IsNull(row) || math.IsNaN(given[0].Value(row)+given[1].Value(row)) {
			x.AppendNull()
			y.AppendNull()
			continue
		}
		longitude, latitude := given[0].Value(row), given[1].Value(row)
		if math.Abs(latitude) > 90 || longitude < -180 || longitude > 360 {
			return nil, nil, fmt.Errorf("geometry: longitude %v, latitude %v is not on Earth; "+
				"name the longitude column first, and fill values in --null-values", longitude, latitude)
		}
		if longitude > 180 {
			longitude -= 360
		}
		x.UnsafeAppend(longitude)
		y.UnsafeAppend(latitude)
	}
	return x.NewFloat64Array(), y.NewFloat64Array(), nil
}

// pointsOf encodes each position as well-known binary.
func pointsOf(longitudes, latitudes *array.Float64) arrow.Array {
	points := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	point := [21]byte{1, 1} // little-endian, Point
	points.Reserve(longitudes.Len())
	points.ReserveData(longitudes.Len() * len(point))
	for row := range longitudes.Len() {
		if longitudes.IsNull(row) {
			points.AppendNull()
			continue
		}
		binary.LittleEndian.PutUint64(point[5:], math.Float64bits(longitudes.Value(row)))
		binary.LittleEndian.PutUint64(point[13:], math.Float64bits(latitudes.Value(row)))
		points.Append(point[:])
	}
	return points.NewArray()
}

func boxesOf(longitudes, latitudes *array.Float64) arrow.Array {
	x, y := longitudes.Data(), latitudes.Data()
	sides := []arrow.ArrayData{x, y, x, y}
	return array.NewStructData(array.NewData(boxType, x.Len(), x.Buffers()[:1], sides, x.NullN(), 0))
}
