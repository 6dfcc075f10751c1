package page

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

func variable(name string, dims []string, shape []int, values ...float64) *ingestor.Variable {
	v := ingestor.NewVariable(name, dims, shape, values, nil)
	v.Chunks = slices.Repeat([]int{2}, len(shape))
	return v
}

func coordinate(name string, values ...float64) *ingestor.Variable {
	return variable(name, []string{name}, []int{len(values)}, values...)
}

func planeWith(t *testing.T, field *ingestor.Variable, others ...*ingestor.Variable) *plane {
	group := geo.Group{Dataset: &ingestor.Dataset{Variables: append(others, field)}}
	p, gridded := planeOf(&inspect.Variable{Type: field.Type, Dims: field.Dims, Shape: field.Shape, Chunks: field.Chunks, Group: group, Source: field}, -1)
	if !gridded {
		t.Fatal("it is not on a grid")
	}
	return p
}

func TestNorthIsUpAndEastIsRight(t *testing.T) {
	type variables = []*ingestor.Variable
	ji, twoByThree := []string{"j", "i"}, []int{2, 3}
	for _, c := range []struct {
		name, want  string
		dims        []string
		coordinates variables
	}{
		{"latitudes rise", "[4 5 6 1 2 3]", []string{"lat", "lon"}, variables{coordinate("lat", 0, 1), coordinate("lon", 0, 1, 2)}},
		{"y falls", "[1 2 3 4 5 6]", []string{"y", "x"}, variables{coordinate("y", 1, 0), coordinate("x", 0, 1, 2)}},
		{"x comes first and falls", "[6 3 5 2 4 1]", []string{"x", "y"}, variables{coordinate("x", 1, 0), coordinate("y", 0, 1, 2)}},
		{"0 to 360", "[3 1 2 6 4 5]", []string{"lat", "lon"}, variables{coordinate("lat", 45, -45), coordinate("lon", 0, 120, 240)}},
		{"across the antimeridian", "[1 2 3 4 5 6]", []string{"lat", "lon"}, variables{coordinate("lat", 1, 0), coordinate("lon", 178.5, 179.5, -179.5)}},
		{"across Greenwich", "[1 2 3 4 5 6]", []string{"lat", "lon"}, variables{coordinate("lat", 1, 0), coordinate("lon", 359, 0, 1)}},
		{"no coordinates", "[1 2 3 4 5 6]", []string{"y", "x"}, nil},
		{"curved, mirrored", "[6 5 4 3 2 1]", ji, variables{variable("lat", ji, twoByThree, 0, 0, 0, 1, 1, 1), variable("lon", ji, twoByThree, 2, 1, 0, 2, 1, 0)}},
		{"curved, on its side", "[1 4 2 5 3 6]", ji, variables{variable("lat", ji, twoByThree, 2, 1, 0, 2, 1, 0), variable("lon", ji, twoByThree, 0, 0, 0, 1, 1, 1)}},
	} {
		field := variable("field", c.dims, twoByThree, 1, 2, 3, 4, 5, 6)
		r, err := planeWith(t, field, c.coordinates...).rasterize(maxSide)
		if err != nil {
			t.Fatal(c.name, err)
		}
		if values, err := r.read(field, 0); err != nil || fmt.Sprint(values) != c.want {
			t.Errorf("%s: drawn as %v (%v), want %s", c.name, values, err, c.want)
		}
	}
}

func TestAHugeGridIsReadInPart(t *testing.T) {
	var read atomic.Int64
	field := &ingestor.Variable{Dims: []string{"y", "x"}, Shape: []int{400_000, 900_000}, Chunks: []int{512, 512}, Type: ingestor.Uint8}
	field.Data = ingestor.ReaderFunc(func(_ ingestor.Region, dst []byte) error { read.Add(int64(len(dst))); return nil })
	f := &figure{}
	if err := f.draw(&inspect.Report{}, planeWith(t, field), maxMaps); err != nil || len(f.Steps) != 1 || read.Load() == 0 || read.Load() > 32<<20 {
		t.Errorf("read %d bytes for %d steps: %v", read.Load(), len(f.Steps), err)
	}
}

func TestLightRainStandsOutFromDryGroundAndMissingValues(t *testing.T) {
	values := make([]float64, 10_000)
	for i := range 100 {
		values[i] = 0.1 * math.Pow(1.07, float64(i))
	}
	colours, _ := newScale([][]float64{values})
	missing, dry, drizzle, rain := colours.shade(math.NaN()), colours.shade(0), colours.shade(0.1), colours.shade(1)
	if missing != missingShade || dry != floorShade || drizzle < firstShade || rain < drizzle+shades/4 {
		t.Errorf("shades %d, %d, %d and %d", missing, dry, drizzle, rain)
	}
}
