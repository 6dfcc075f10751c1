package geo

import (
	"math"
	"testing"
)

func TestProjectionsAgreeWithProj(t *testing.T) {
	for _, c := range []struct {
		text           string
		lon, lat, x, y float64
	}{
		{"+proj=stere +lat_0=90 +lon_0=10 +lat_ts=60 +ellps=WGS84", 3, 47, -572272.892, -4660788.684},
		{"+proj=stere +lat_0=-90 +lon_0=100 +k=0.994 +x_0=2000000 +datum=WGS84", -170, -70, 4242389.769, 0.000},
		{"+proj=laea +lat_0=55 +lon_0=10 +x_0=1950000 +y_0=-2100000 +units=m +ellps=WGS84", -39.5, 67, -730.055, -2925.562},
		{"+proj=laea +lat_0=90 +R=6371228", 40, 70, 1422298.884, -1695029.805},
		{"+proj=lcc +lat_1=49.8 +lat_2=51.2 +lat_0=50.8 +lon_0=4.36 +ellps=GRS80", -0.3, 53.7, -308041.087, 332521.947},
		{"+proj=lcc +lat_1=-30 +lat_0=-30 +lon_0=140 +R=6371229 +units=km", 120, -12, -2269.441, 1835.350},
		{"+proj=merc +lat_ts=20 +lon_0=-160 +a=6378137 +b=6356752", 170, 25, -3139412.607, 2686404.485},
		{"+proj=utm +zone=35 +ellps=GRS80 +towgs84=0,0,0 +no_defs", 18.6, 69.8, 177174.976, 7765828.087},
		{"+proj=tmerc +lat_0=49 +lon_0=-2 +k=0.9996012717 +x_0=400000 +y_0=-100000 +ellps=airy", -7, 57, 96447.085, 800971.683},
	} {
		system, err := Parse(c.text)
		if err != nil {
			t.Fatal(err)
		}
		projection, err := system.Projection()
		if err != nil {
			t.Fatal(err)
		}
		x, y := projection.Forward(c.lon, c.lat)
		if !(math.Hypot(x-c.x, y-c.y) < 0.002) {
			t.Errorf("%s: got %.3f, %.3f", c.text, x, y)
		}
		if projection.Inverse != nil {
			if lon, lat := projection.Inverse(x, y); !(math.Hypot(math.Remainder(lon-c.lon, 360), lat-c.lat) < 1e-9) {
				t.Errorf("%s: came back as %v, %v", c.text, lon, lat)
			}
		}
	}
}

func TestTermsThatWouldBeIgnoredAreRefused(t *testing.T) {
	for _, text := range []string{
		"+proj=krovak", "+proj=merc +pm=paris", "+proj=merc +lon_0=10dE", "+proj=merc +ellps=plessis", "mercator",
		"+proj=utm +lon_0=15", "+proj=utm +zone=61",
	} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("+proj=stere +lat_0=90 +lat_ts=60 +a=6378.137 +b=6356.752 +towgs84=1,2,3")
	f.Fuzz(func(t *testing.T, text string) {
		if system, err := Parse(text); err == nil && len(system.Variable("crs").Attrs) == 0 {
			t.Errorf("%q describes nothing", text)
		}
	})
}
