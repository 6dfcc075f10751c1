package geo

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

type attrs = ingestor.Attrs

func coordinate[T ingestor.Number](name string, own attrs, values ...T) *ingestor.Variable {
	return ingestor.NewVariable(name, []string{name}, []int{len(values)}, values, own)
}

// onGrid returns a dataset whose first variable lies over y and x, and names the grid mapping if there is one.
func onGrid(y, x *ingestor.Variable, mapping attrs) *ingestor.Dataset {
	data := &ingestor.Variable{
		Name: "data", Dims: []string{y.Name, x.Name}, Shape: []int{y.Shape[0], x.Shape[0]},
		Type: ingestor.Float32, Attrs: attrs{},
	}
	dataset := &ingestor.Dataset{Variables: []*ingestor.Variable{data, y, x}}
	if mapping != nil {
		data.Attrs["grid_mapping"] = "crs"
		dataset.Variables = append(dataset.Variables, ingestor.NewVariable("crs", nil, nil, []int32{0}, mapping))
	}
	return dataset
}

func projected(units string, mapping attrs) *ingestor.Dataset {
	return onGrid(
		coordinate("y", attrs{"units": units}, 25.0, 15),
		coordinate("x", attrs{"units": units}, 5.0, 15),
		mapping,
	)
}

func georeferenced(t *testing.T, dataset *ingestor.Dataset) *ingestor.Dataset {
	t.Helper()
	result, err := Georeference(dataset)
	if err != nil {
		t.Fatal(err)
	}
	again, _ := Georeference(result)
	for i, v := range result.Variables {
		if !reflect.DeepEqual(v.Attrs["spatial:transform"], again.Variables[i].Attrs["spatial:transform"]) {
			t.Errorf("a second pass changes %s to %v", v.Name, again.Variables[i].Attrs)
		}
	}
	return result
}

func wantTransform(t *testing.T, v *ingestor.Variable, tolerance float64, want ...float64) {
	t.Helper()
	got, _ := v.Attrs["spatial:transform"].([]float64)
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
		t.Errorf("the transform of %s is %v, want %v", v.Name, got, want)
	}
}

func TestPlainLongitudesAndLatitudesAreOnWGS84(t *testing.T) {
	dataset := onGrid(
		coordinate[float32]("lat", nil, 50.3, 50.2, 50.1),
		coordinate[float32]("lon", nil, 0.1, 0.2, 0.3),
		nil,
	)
	dataset.Variables = append(dataset.Variables, MappingFor(dataset))
	if MappingFor(dataset) != nil {
		t.Error("a second grid mapping is offered")
	}
	result := georeferenced(t, dataset)
	data := result.Variable("data")
	if data.Attrs["proj:code"] != "EPSG:4326" || data.Attrs["grid_mapping"] != "spatial_ref" ||
		data.Attrs["_CRS"] == nil {
		t.Errorf("got %v", data.Attrs)
	}
	wantTransform(t, data, 0, 0.1, 0, 0.05, 0, -0.1, 50.35)
	if len(dataset.Variable("data").Attrs) != 0 || dataset.Variable("spatial_ref").Attrs["GeoTransform"] != nil {
		t.Error("the input was changed")
	}
}

func TestStaleAttributesAreWorkedOutAfresh(t *testing.T) {
	mapping := FromEPSG(32618).Variable("crs").Attrs
	mapping["GeoTransform"], mapping["epsg_code"] = "0 1 0 0 0 -1", "EPSG:4326"
	dataset := projected("m", mapping)
	dataset.Attrs = attrs{"proj:code": "EPSG:4326", "title": "kept"}
	dataset.Variables[0].Attrs["_CRS"] = map[string]any{"wkt": "EPSG:4326"}
	result := georeferenced(t, dataset)
	data := result.Variable("data").Attrs
	if data["proj:code"] != "EPSG:32618" ||
		!reflect.DeepEqual(data["_CRS"], map[string]any{"wkt": mapping["crs_wkt"]}) {
		t.Errorf("got %v", data)
	}
	if got := result.Variable("crs").Attrs["GeoTransform"]; got != "0 10 0 30 0 -10" || len(result.Attrs) != 1 {
		t.Errorf("got %v and %v", got, result.Attrs)
	}
}

func TestASystemThatOnlyZarrAttributesStateIsKept(t *testing.T) {
	dataset := projected("m", nil)
	dataset.Attrs = attrs{"proj:code": "EPSG:3035"}
	if got := MappingFor(dataset).Attrs["grid_mapping_name"]; got != "lambert_azimuthal_equal_area" {
		t.Errorf("got %v", got)
	}
}

func TestASystemTakesTheUnitOfItsCoordinates(t *testing.T) {
	source := FromEPSG(32633).WKT()
	result := georeferenced(t, projected("km", attrs{"crs_wkt": source}))
	data, mapping := result.Variable("data").Attrs, result.Variable("crs").Attrs
	if system := FromWKT(
		data.Text("proj:wkt2"),
	); system.Unit != 1000 || system.FalseEasting != 500 ||
		system.EPSG != 0 {
		t.Errorf("got %+v", system)
	}
	if len(mapping) != 1 || mapping["crs_wkt"] != source {
		t.Errorf("the source's mapping became %v", mapping)
	}
}

func TestUnknownGridsGetNothing(t *testing.T) {
	degrees := attrs{"units": "degrees_east"}
	stations := &ingestor.Dataset{Variables: []*ingestor.Variable{
		ingestor.NewVariable("data", []string{"station"}, []int{1}, []float32{0}, nil),
		ingestor.NewVariable("lon", []string{"station"}, []int{1}, []float32{0}, nil),
		ingestor.NewVariable("lat", []string{"station"}, []int{1}, []float32{0}, nil),
	}}
	for name, dataset := range map[string]*ingestor.Dataset{
		"no mapping":         projected("m", nil),
		"unsupported":        projected("m", attrs{"grid_mapping_name": "healpix"}),
		"incomplete":         projected("m", attrs{"grid_mapping_name": "lambert_conformal_conic"}),
		"metres as degrees":  projected("m", attrs{"grid_mapping_name": "latitude_longitude"}),
		"degrees as metres":  onGrid(coordinate("y", nil, 1.0, 2), coordinate("x", degrees, 1.0, 2), attrs{"epsg": 3857}),
		"radians":            onGrid(coordinate("lat", attrs{"units": "rad"}, 0.0, 1), coordinate("lon", nil, 0.0, 1), nil),
		"numbers of the row": onGrid(coordinate("lat", nil, 100.0, 101), coordinate("lon", nil, 0.0, 1), nil),
		"stations":           stations,
	} {
		dataset.Variables[0].Attrs = attrs{
			"grid_mapping": dataset.Variables[0].Attrs["grid_mapping"],
			"proj:code":    "none",
		}
		for _, v := range georeferenced(t, dataset).Variables {
			for attribute := range v.Attrs {
				if IsDerived(attribute) || attribute == "crs_wkt" {
					t.Errorf("%s: %s has %s", name, v.Name, attribute)
				}
			}
		}
		if MappingFor(dataset) != nil {
			t.Errorf("%s: a grid mapping is offered", name)
		}
	}
}

func TestUnevenCoordinatesHaveASystemAndNoTransform(t *testing.T) {
	dataset := onGrid(coordinate("lat", nil, 0.0, 1, 5), coordinate("lon", nil, 0.0, 1), nil)
	data := georeferenced(t, dataset).Variable("data")
	if wantTransform(t, data, 0); data.Attrs["proj:code"] != "EPSG:4326" {
		t.Errorf("got %v", data.Attrs)
	}
}

func TestASingleRowTakesItsHeightFromTheSource(t *testing.T) {
	dataset := onGrid(
		coordinate("y", nil, 45.0),
		coordinate("x", nil, 5.0, 15),
		attrs{"GeoTransform": "0 10 0 900 0 -30"},
	)
	wantTransform(t, georeferenced(t, dataset).Variable("data"), 0, 10, 0, 0, 0, -30, 60)
}

func TestAGroupIsPlacedByItsParentsCoordinates(t *testing.T) {
	root := projected("m", attrs{"epsg_code": "EPSG:27700"})
	root.Groups = []*ingestor.Dataset{{Name: "child", Variables: root.Variables[:1]}}
	root.Variables = root.Variables[1:]
	if got := georeferenced(t, root).Groups[0].Variable("data").Attrs; got["proj:code"] != "EPSG:27700" {
		t.Errorf("got %v", got)
	}
}

func TestPackedScanAnglesArePlacedAsTheyAreStored(t *testing.T) {
	y := coordinate[int16]("y", attrs{"units": "rad", "scale_factor": -0.001, "add_offset": 0.1}, 0, 1)
	x := coordinate[int16]("x", attrs{"units": "rad", "scale_factor": 0.001, "add_offset": -0.05}, 0, 1)
	result := georeferenced(t, onGrid(y, x, attrs{
		"grid_mapping_name": "geostationary", "perspective_point_height": 36e6, "sweep_angle_axis": "x",
		"longitude_of_projection_origin": -75,
	}))
	data := result.Variable("data")
	wantTransform(t, data, 0, 1, 0, -0.5, 0, 1, -0.5)
	for _, part := range []string{`"A0",50,`, `"B0",100,`, `"B2",-0.0000277777`, `"Satellite Height",36000000,`} {
		if !strings.Contains(data.Attrs.Text("proj:wkt2"), part) {
			t.Errorf("%s lacks %s", data.Attrs["proj:wkt2"], part)
		}
	}
	if unpacked := FromWKT(
		result.Variable("crs").Attrs.Text("crs_wkt"),
	); unpacked.Unit != 36e6 ||
		unpacked.Height != 36e6 {
		t.Errorf("got %+v", unpacked)
	}
}

func TestWRFIsPlacedByItsPositionsOrElseByItsCentre(t *testing.T) {
	dims, shape := []string{"south_north", "west_east"}, []int{4, 6}
	dataset := &ingestor.Dataset{Attrs: attrs{
		"MAP_PROJ":                   1,
		"TRUELAT1":                   30,
		"TRUELAT2":                   60,
		"STAND_LON":                  87,
		"MOAD_CEN_LAT":               40,
		"CEN_LAT":                    40,
		"CEN_LON":                    87,
		"DX":                         3000,
		"DY":                         3000,
		"WEST-EAST_GRID_DIMENSION":   7,
		"SOUTH-NORTH_GRID_DIMENSION": 5,
	}}
	dataset.Variables = []*ingestor.Variable{{Name: "T2", Dims: dims, Shape: shape, Type: ingestor.Float32}}
	wantTransform(t, georeferenced(t, dataset).Variable("T2"), 1e-6, 3000, 0, -9000, 0, 3000, -6000)

	system, _ := fromWRF(dataset.Attrs)
	projection, _ := system.Projection()
	lons, lats := make([]float32, 24), make([]float32, 24)
	unwritten := *dataset
	unwritten.Variables = append(slices.Clone(dataset.Variables),
		ingestor.NewVariable("XLONG", dims, shape, lons, nil), ingestor.NewVariable("XLAT", dims, shape, lats, nil))
	wantTransform(t, georeferenced(t, &unwritten).Variable("T2"), 1e-6, 3000, 0, -9000, 0, 3000, -6000)

	for i := range 24 {
		lon, lat := projection.Inverse(float64(101_500+3000*(i%6)), float64(201_500+3000*(i/6)))
		lons[i], lats[i] = float32(lon), float32(lat)
	}
	dataset.Variables = append(dataset.Variables,
		ingestor.NewVariable("XLONG", dims, shape, lons, nil), ingestor.NewVariable("XLAT", dims, shape, lats, nil))
	wantTransform(t, georeferenced(t, dataset).Variable("T2"), 1, 3000, 0, 100_000, 0, 3000, 200_000)
}

func TestKindOf(t *testing.T) {
	for _, c := range []struct {
		name string
		own  attrs
		want Kind
	}{
		{"LON", nil, Longitude},
		{"lon", attrs{"units": "km"}, X},
		{"lon", attrs{"standard_name": "grid_longitude"}, X},
		{"y", attrs{"axis": "Y"}, Y},
		{"lat_rho", attrs{"units": "degree_N"}, Latitude},
		{"east", attrs{"units": "degreesE", "long_name": "Longitude"}, Longitude},
		{"wind_direction", attrs{"units": "degrees_north"}, Other},
		{"flat_force", attrs{"units": "N"}, Other},
	} {
		if got := KindOf(ingestor.NewVariable(c.name, []string{"n"}, []int{1}, []float64{0}, c.own)); got != c.want {
			t.Errorf("%s %v: got %d, want %d", c.name, c.own, got, c.want)
		}
	}
}
