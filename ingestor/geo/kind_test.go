package geo_test

import (
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

func TestADirectionInDegreesNorthIsNoLatitude(t *testing.T) {
	for _, c := range []struct {
		name, longName string
		want           geo.Kind
	}{
		{"nav_lat", "", geo.Latitude},
		{"TLAT", "", geo.Latitude},
		{"lat2d", "", geo.Latitude},
		{"gphit", "Latitude of T points", geo.Latitude},
		{"platform_heading", "", geo.Other},
		{"wind_dir", "direction relative to north, along the track", geo.Other},
	} {
		attrs := ingestor.Attrs{"units": "degrees_north", "long_name": c.longName}
		if got := geo.StatedKind(&ingestor.Variable{Name: c.name, Dims: []string{"y", "x"}, Attrs: attrs}); got != c.want {
			t.Errorf("%s is of kind %d, want %d", c.name, got, c.want)
		}
	}
}
