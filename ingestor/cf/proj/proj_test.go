package proj

import (
	"math"
	"strings"
	"testing"
)

func TestForwardAgreesWithPROJ(t *testing.T) {
	// x and y are what PROJ 9.8.1 gives.
	for _, c := range []struct {
		definition     string
		lon, lat, x, y float64
	}{
		{"+proj=laea +lat_0=55.0 +lon_0=10.0 +x_0=1950000.0 +y_0=-2100000.0 +units=m +ellps=WGS84", -10.4, 31.7, 2075.377, -4405807.059},
		{"+proj=laea +lat_0=-90 +R=6371228", 40, -70, 1422298.884, 1695029.805},
		{"+proj=stere +lat_0=90 +lat_ts=60 +lon_0=10 +a=6378137 +b=6356752.3142 +units=km", 3, 47, -572.273, -4660.789},
		{"+proj=stere +lat_0=-90 +k=0.994 +datum=WGS84", 100, -70, 2208322.830, -389386.897},
		{"+proj=stere +lat_0=56 +lon_0=10.5666 +lat_ts=56 +ellps=WGS84", 3, 60, -422114.801, 469381.013},
		{"+proj=aeqd +lat_0=52.35 +lon_0=19.09W +ellps=WGS84", -27, 57, -480215.256, 544461.768},
		{"+proj=aeqd +lat_0=52.35 +lon_0=19.09 +ellps=sphere", 11, 47, -613205.230, -561384.392},
		{"+proj=merc +lat_ts=45 +lon_0=12 +a=6371000", 20, 40, 629013.493, 3436890.667},
		{"+proj=eqc +lat_ts=30 +lat_0=10", 20, 40, 1929725.605, 3323674.197},
		{"+proj=somerc +lat_0=46.9524055555556 +lon_0=7.43958333333333 +x_0=2600000 +y_0=1200000 +ellps=bessel", 12.4, 49.3, 2960803.716, 1472503.314},
		{"+proj=tmerc +lat_0=49 +lon_0=-2 +k=0.9996012717 +x_0=400000 +y_0=-100000 +ellps=airy", -17, 62, -380498.063, 1437552.323},
		{"+proj=utm +zone=35 +south +ellps=GRS80", 31, -30, 885948.583, 6674471.653},
		{"+proj=lcc +lat_1=49.8333 +lat_2=51.1667 +lat_0=50.7978 +lon_0=4.3592 +ellps=intl", -1, 54, -351793.083, 369260.766},
		{"+proj=lcc +lat_1=-35 +lon_0=140 +ellps=clrk66", 150, -40, 882405.324, -4341787.644},
		{"+proj=longlat +ellps=WGS84", 3, 4, 3, 4},
	} {
		p, err := Parse(c.definition)
		if err != nil {
			t.Fatal(err)
		}
		if x, y := p.Forward(c.lon, c.lat); !(math.Hypot(x-c.x, y-c.y) < 0.005) {
			t.Errorf("%s: got %.3f %.3f, want %.3f %.3f", c.definition, x, y, c.x, c.y)
		}
	}
}

func TestWhatIsNotSupportedIsNamed(t *testing.T) {
	for definition, want := range map[string]string{
		"+proj=robin":               "+proj=robin is not supported",
		"+proj=laea +ellps=walbeck": "walbeck is not known",
		"+proj=laea +lat_0=north":   "+lat_0=north is not a number",
		"+proj=laea +units=ft":      "units",
		"+proj=utm":                 "+zone",
	} {
		if _, err := Parse(definition); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", definition, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("+proj=stere +lat_0=90 +lat_ts=60N +a=6378137 +rf=298 +units=km")
	f.Fuzz(func(t *testing.T, definition string) {
		if p, err := Parse(definition); err == nil {
			p.Forward(10, 50)
		}
	})
}
