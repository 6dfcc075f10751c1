package table

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/frame"
)

const (
	geometryColumn = "geometry"
	// geoMetadata follows GeoParquet 1.1. With no crs, it means longitude and latitude on WGS 84.
	geoMetadata = `{"version":"1.1.0","primary_column":"geometry","columns":{"geometry":{"encoding":"WKB","geometry_types":["Point"]}}}`
)

// addColumns adds the columns that the options ask for.
func (l Layout) addColumns(f frame.Frame, item ingestor.Item) (frame.Frame, error) {
	if len(l.Geometry) == 0 && l.SourceColumn == "" {
		return f, nil
	}
	own := frame.NewSchema(f.Fields)
	if len(l.Geometry) > 0 {
		if own.Index(geometryColumn) >= 0 {
			return f, fmt.Errorf("geometry: it already has a column '%s'", geometryColumn)
		}
		points, err := l.points(f, own)
		if err != nil {
			return f, err
		}
		f = f.With(geometryColumn, points)
	}
	if l.SourceColumn != "" {
		if own.Index(l.SourceColumn) >= 0 {
			return f, fmt.Errorf("source_column: it already has a column '%s'; choose another name", l.SourceColumn)
		}
		name := strings.ToValidUTF8(item.Name, "?")
		names := array.NewStringBuilder(memory.DefaultAllocator)
		names.Reserve(f.Len)
		names.ReserveData(f.Len * len(name))
		for range f.Len {
			names.Append(name)
		}
		f = f.With(l.SourceColumn, names.NewArray())
	}
	return f, nil
}

// points encodes each position as well-known binary.
func (l Layout) points(f frame.Frame, schema *frame.Schema) (arrow.Array, error) {
	points := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	if f.Len == 0 {
		return points.NewArray(), nil
	}
	var axes [2]*array.Float64
	for i, name := range l.Geometry {
		column, err := schema.Find("geometry", name)
		if err != nil {
			return nil, err
		}
		degrees, err := compute.CastArray(context.Background(), f.Columns[column].Array, compute.SafeCastOptions(arrow.PrimitiveTypes.Float64))
		if err != nil {
			return nil, fmt.Errorf("geometry: column '%s' must hold numbers: %w", name, err)
		}
		axes[i] = degrees.(*array.Float64)
	}
	point := [21]byte{1, 1} // little-endian, Point
	points.Reserve(f.Len)
	points.ReserveData(f.Len * len(point))
	for row := range f.Len {
		if axes[0].IsNull(row) || axes[1].IsNull(row) || math.IsNaN(axes[0].Value(row)+axes[1].Value(row)) {
			points.AppendNull()
			continue
		}
		longitude, latitude := axes[0].Value(row), axes[1].Value(row)
		if math.Abs(latitude) > 90 || longitude < -180 || longitude > 360 {
			return nil, fmt.Errorf("geometry: longitude %v, latitude %v is not on Earth; name the longitude column first, and fill values in null_values", longitude, latitude)
		}
		if longitude > 180 {
			longitude -= 360
		}
		binary.LittleEndian.PutUint64(point[5:], math.Float64bits(longitude))
		binary.LittleEndian.PutUint64(point[13:], math.Float64bits(latitude))
		points.Append(point[:])
	}
	return points.NewArray(), nil
}
