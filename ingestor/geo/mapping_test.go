package geo

import (
	"encoding/json"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

// A system that attributes spell out is sound, and so can be written as text and read again.
func FuzzGridMapping(f *testing.F) {
	f.Add(`{"grid_mapping_name": "lambert_conformal_conic", "standard_parallel": [33, 45],
		"longitude_of_central_meridian": "-97", "earth_radius": 6371.229}`, "km")
	f.Add(`{"grid_mapping_name": "geostationary", "perspective_point_height": 35786023,
		"longitude_of_projection_origin": -75, "sweep_angle_axis": "x"}`, "rad")
	f.Add(`{"MAP_PROJ": 2, "STAND_LON": 10, "TRUELAT1": 60}`, "")
	f.Fuzz(func(t *testing.T, text, units string) {
		var attrs ingestor.Attrs
		if json.Unmarshal([]byte(text), &attrs) != nil {
			return
		}
		c, found := fromParameters(attrs, units)
		if !found {
			c, found = fromWRF(attrs)
		}
		if _, err := Parse(c.WKT()); found && err != nil {
			t.Errorf("%s: %v", text, err)
		}
	})
}
