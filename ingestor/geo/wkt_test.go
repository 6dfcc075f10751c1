package geo

import (
	"math"
	"os"
	"strings"
	"testing"
)

func TestEveryNotationProjectsAsProjDoes(t *testing.T) {
	table, err := os.ReadFile("testdata/points.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		row := strings.Split(strings.TrimSpace(line), "\t")
		lon, lat, x, y := atof(row[1]), atof(row[2]), atof(row[3]), atof(row[4])
		system, _ := Parse(row[0])
		projection, err := system.Projection()
		if err != nil {
			t.Errorf("%s: %v", row[0], err)
			continue
		}
		if gotX, gotY := projection.Forward(lon, lat); !(math.Hypot(gotX-x, gotY-y)*system.unit() < 0.01) {
			t.Errorf("%s: got %.3f, %.3f, want %.3f, %.3f", row[0], gotX, gotY, x, y)
		}
		if gotLon, gotLat := projection.Inverse(
			x,
			y,
		); !(math.Hypot(math.Remainder(gotLon-lon, 360), gotLat-lat) < 1e-5) {
			t.Errorf("%s: got %v, %v, want %v, %v", row[0], gotLon, gotLat, lon, lat)
		}
	}
}

func TestWebMercatorInGDALsFirstNotationIsItsCode(t *testing.T) {
	const text = `PROJCS["WGS 84 / Pseudo-Mercator",PROJECTION["Mercator_1SP"],EXTENSION["PROJ4",` +
		`"+proj=merc +a=6378137 +b=6378137 +lat_ts=0 +lon_0=0 +x_0=0 +y_0=0 +k=1 +units=m +nadgrids=@null"],` +
		`AUTHORITY["EPSG","3857"]]`
	if read := FromWKT(text); !read.Equal(FromEPSG(3857)) {
		t.Errorf("it is read as %+v", read)
	}
	if moved := FromWKT(strings.Replace(text, "lon_0=0", "lon_0=9", 1)); moved.Lon0 != 9 {
		t.Errorf("with another meridian it is read as %+v", moved)
	}
}

func TestEverySystemIsReadBackAsItWasWritten(t *testing.T) {
	count := 0
	for code := 2000; code < 33000; code++ {
		system := FromEPSG(code)
		if !system.isSpelledOut() {
			continue
		}
		count++
		for _, text := range []string{system.WKT(), system.WKT2()} {
			if read := FromWKT(text); !read.Equal(system) || read.EPSG != code {
				t.Fatalf("%s is read as %+v", text, read)
			}
		}
		mapping := system.Variable("crs").Attrs
		if mapping["grid_mapping_name"] == nil || system.Method == ObliqueMercatorCenter {
			continue // CF cannot state these in full
		}
		read, _ := fromParameters(mapping, number(system.unit())+" m")
		wanted, _ := system.Projection()
		got, err := read.Projection()
		if err != nil {
			t.Fatalf("EPSG:%d: %v", code, err)
		}
		wantX, wantY := wanted.Forward(system.Lon0+1, 30)
		if x, y := got.Forward(system.Lon0+1, 30); !(math.Hypot(x-wantX, y-wantY) < 0.01) {
			t.Fatalf("%v is read as %+v", mapping, read)
		}
	}
	if count < 6000 {
		t.Errorf("only %d systems are spelled out", count)
	}
}

func TestTextThatIsNotFullyUnderstoodIsOnlyKept(t *testing.T) {
	utm := FromEPSG(32633).WKT()
	for _, text := range []string{
		strings.Replace(utm, "Transverse_Mercator", "Krovak", 1),
		strings.Replace(utm, `PARAMETER["latitude_of_origin",0]`, `PARAMETER["X_Scale",-1]`, 1),
		strings.Replace(utm, `UNIT["metre",1]`, `UNIT["metre",1],AXIS["Y",WEST],AXIS["X",SOUTH]`, 1),
		strings.Replace(utm, "6378137", "large", 1),
		utm + "]",
	} {
		if system := FromWKT(text); system.Method != Unknown || system.WKT() != text || system.WKT2() != "" {
			t.Errorf("%s is read as %+v", text, system)
		}
	}
}

func TestADatumShiftSurvivesVersion2(t *testing.T) {
	system, _ := Parse("+proj=utm +zone=32 +ellps=intl +towgs84=-87,-98,-121")
	if read := FromWKT(system.WKT2()); !read.Equal(system) {
		t.Errorf("%s is read as %+v", system.WKT2(), read)
	}
}

func FuzzFromWKT(f *testing.F) {
	for _, code := range []int{4326, 3035, 3857, 2264} {
		f.Add(FromEPSG(code).WKT())
		f.Add(FromEPSG(code).WKT2())
	}
	f.Fuzz(func(t *testing.T, text string) {
		system := FromWKT(text)
		if system.WKT() != text || system.isSpelledOut() && system.WKT2() == "" {
			t.Errorf("%q is read as %+v", text, system)
		}
		if projection, err := system.Projection(); err == nil {
			projection.Inverse(projection.Forward(1, 2))
		}
	})
}
