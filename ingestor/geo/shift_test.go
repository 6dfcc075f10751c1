package geo

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
)

func conversion(t *testing.T, from, to string) (Conversion, error) {
	t.Helper()
	source, err := Parse(from)
	if err != nil {
		t.Fatal(err)
	}
	target, err := Parse(to)
	if err != nil {
		t.Fatal(err)
	}
	return source.To(target)
}

func TestConversionsAreWithinACentimetreOfProj(t *testing.T) {
	const centimetre, metresInDegree = 0.01, 111_000
	table, err := os.ReadFile("testdata/areas.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		cells := strings.Split(line, "\t")
		there, thereErr := conversion(t, cells[0], cells[1])
		back, backErr := conversion(t, cells[1], cells[0])
		if thereErr != nil || backErr != nil {
			t.Errorf("%s: %v, %v", cells[1], thereErr, backErr)
			continue
		}
		system, _ := Parse(cells[1])
		unit := system.unit()
		if system.IsAngular() {
			unit = metresInDegree
		}
		for _, point := range cells[2:] {
			var lon, lat, x, y float64
			if _, err := fmt.Sscan(point, &lon, &lat, &x, &y); err != nil {
				t.Fatal(err)
			}
			if gotX, gotY := there(lon, lat); !(math.Hypot(gotX-x, gotY-y)*unit < centimetre) {
				t.Errorf("%s: %v, %v is at %v, %v and not at %v, %v", cells[1], lon, lat, gotX, gotY, x, y)
			}
			gotLon, gotLat := back(x, y)
			east := math.Remainder(gotLon-lon, 360) * math.Cos(lat*radian)
			if !(math.Hypot(east, gotLat-lat)*metresInDegree < centimetre) {
				t.Errorf("%s: %v, %v came back as %v, %v", cells[1], lon, lat, gotLon, gotLat)
			}
		}
	}
}

func TestADatumIsShiftedOrRefusedUnlessItIsOnlyAFigure(t *testing.T) {
	const airy = `SPHEROID["Airy_1830",6377563.396,299.3249646]],PRIMEM["Greenwich",0],UNIT["Degree",0.0174532925199433]]`
	for text, want := range map[string]string{
		"+proj=longlat +R=6371229":                      "unshifted",
		"+proj=longlat +a=6378169 +b=6356583.8":         "unshifted",
		"EPSG:4258":                                     "unshifted",
		"EPSG:4277":                                     "shifted",
		"+proj=longlat +ellps=airy +towgs84=1,100,1":    "shifted",
		`GEOGCS["x",DATUM["D_OSGB36",` + airy:           "shifted",
		`GEOGCS["x",DATUM["Survey_of_Atlantis",` + airy: "refused",
	} {
		got := "refused"
		if convert, err := conversion(t, text, "EPSG:4326"); err == nil {
			got = "shifted"
			if lon, lat := convert(-1, 52); lon == -1 && lat == 52 {
				got = "unshifted"
			}
		}
		if got != want {
			t.Errorf("%s is %s", text, got)
		}
	}
}

func TestTheGapOfAConeIsNotOnTheEarth(t *testing.T) {
	convert, err := conversion(t, "+proj=lcc +lat_0=90 +lat_1=30 +R=6371229", "EPSG:4326")
	if err != nil {
		t.Fatal(err)
	}
	if lon, _ := convert(0, 1e6); !math.IsNaN(lon) {
		t.Errorf("it is at the longitude %v", lon)
	}
}
