package stac

import (
	"errors"
	"slices"
	"testing"

	"github.com/firecube/firecube/storage/drivers"
)

func TestALinkLeadsFromItsDocument(t *testing.T) {
	for _, test := range []struct{ base, href, want string }{
		{"https://h/a/b.json?token=1", "../c d.tif", "https://h/c%20d.tif"},
		{"https://h/a/b.json", "/etc/c.tif", "https://h/etc/c.tif"},
		{"https://h/a/b.json", "s3://bucket/c.tif", "s3://bucket/c.tif"},
		{"s3://bucket/a/b.json", "../../../c.tif", "s3://bucket/c.tif"},
		{"file:///data/a/b.json", "./c.tif", "file:///data/a/c.tif"},
		{"file:///data/a/b.json", "/c.tif", "file:///c.tif"},
		{"https://h/b.json", "file:///c.tif", ""},
		{"s3://bucket/b.json", `C:\c.tif`, ""},
		{"https://h/b.json", "https:c.tif", ""},
	} {
		got, err := resolve(test.base, test.href)
		if got != test.want || (test.want == "") != errors.Is(err, errLocalLink) {
			t.Errorf("%s from %s gives %q, %v", test.href, test.base, got, err)
		}
	}
}

func FuzzARemoteLinkIsNeverLocal(f *testing.F) {
	for _, href := range []string{"a.tif", "/a", "//h/a", "FILE:///a", "~/a", " file:///a", "a/b://c"} {
		f.Add(href)
	}
	f.Fuzz(func(t *testing.T, href string) {
		for _, base := range []string{"https://h/a/b.json", "s3://bucket/b.json"} {
			if location, err := resolve(base, href); err == nil && drivers.Type(location) == drivers.Local {
				t.Errorf("%q leads to %q", href, location)
			}
		}
	})
}

const sample = `{"id": "a", "bbox": [0, 0, 10, 10],
	"geometry": {"type": "Polygon", "coordinates": [[[0, 0], [10, 0], [0, 10], [0, 0]]]},
	"properties": {"datetime": "2024-06-01T10:00:00Z", "cloud": 20, "platform": "landsat-8", "proj:code": "EPSG:4326"},
	"assets": {"B4": {"href": "b.tif", "proj:shape": [2, 2], "proj:bbox": [0, 0, 10, 10],
		"bands": [{"data_type": "float32", "nodata": "nan", "eo:common_name": "red"}]}}}`

func TestCriteriaAreThoseOfTheAPI(t *testing.T) {
	feature, _ := parseObject([]byte(sample))
	for text, want := range map[string]bool{
		`{"cloud": {"lt": 20}}`:                                false,
		`{"cloud": {"gte": 20, "neq": 3}}`:                     true,
		`{"cloud": {"eq": "20"}}`:                              false,
		`{"snow": {"neq": 1}}`:                                 false,
		`{"platform": {"in": ["landsat-8", "landsat-9"]}}`:     true,
		`{"platform": {"startsWith": "sentinel"}}`:             false,
		`{"platform": {"eq": "Landsat-8", "contains": "SAT"}}`: true,
		`{"platform": {"in": ["LANDSAT-8"]}}`:                  true,
		`{"datetime": {"gt": "2024-06-01T11:00:00+02:00"}}`:    true,
		`{"properties.platform": {"endsWith": "8"}, "x": {}}`:  true,
	} {
		var c criteria
		if err := c.query.UnmarshalText([]byte(text)); err != nil || c.admit(feature) != want {
			t.Errorf("%s: %v, %v", text, !want, err)
		}
	}
	for sides, want := range map[string]bool{
		"1,1,2,2": true, "7,7,9,9": false, "-5,-5,20,20": true,
		"170,0,1,1": true, "170,0,-1,1": false, "361,1,362,2": true,
	} {
		if (criteria{box: boxOf(sides)}).admit(feature) != want {
			t.Errorf("%s: %v", sides, !want)
		}
	}
}

func TestAnItemOfVersion11StatesItsImage(t *testing.T) {
	feature, _ := parseObject([]byte(sample))
	s := newScene(feature, "https://h/a.json", []string{"red"}, map[string]bool{})
	if len(s.assets) != 1 || !s.assets[0].stated.isKnown() || s.assets[0].stated.transform[5] != -5 {
		t.Errorf("%+v", s.assets)
	}
}

func TestAnAssetInheritsTheBandsThatAreItsOwn(t *testing.T) {
	const two = `{"name": "B1", "raster:scale": 0.5}, {"name": "B2", "raster:scale": 4}`
	for _, test := range []struct {
		key, fields, bands string
		scales             []float64
	}{
		{"a", `{}`, `{"raster:scale": 0.5}`, []float64{0.5}},
		{"a", `{"data_type": "uint8"}`, `{"raster:scale": 0.5}`, []float64{0.5}},
		{"a", `{"raster:scale": 2}`, `{"raster:scale": 0.5}`, []float64{2}},
		{"a", `{}`, `{"name": "B1"}, {"name": "B2"}`, []float64{1}},
		{"a", `{}`, two, []float64{0.5, 4}},
		{"b2", `{}`, two, []float64{4}},
		{"a", `{"data_type": "uint8"}`, two, []float64{1}},
	} {
		fields, _ := parseObject([]byte(test.fields))
		properties, _ := parseObject([]byte(`{"bands": [` + test.bands + `]}`))
		var scales []float64
		for _, b := range statedImage(test.key, fields, properties).bands {
			scales = append(scales, b.scale)
		}
		if !slices.Equal(scales, test.scales) {
			t.Errorf("%v: got %v", test, scales)
		}
	}
}

func TestAnItemChangesWithWhatItSaysOfItsAssets(t *testing.T) {
	for key, changes := range map[string]bool{
		"proj:transform": true, "proj:epsg": true, "raster:scale": true, "bands": true, appliedOffset: true,
		"eo:cloud_cover": false, "expires": false,
	} {
		if (versionOf(object{key: 1}, nil) != versionOf(object{key: 2}, nil)) != changes {
			t.Errorf("%s: %v", key, !changes)
		}
	}
}

func FuzzItem(f *testing.F) {
	f.Add([]byte(sample), []byte(`{"cloud": {"in": [[1]]}}`))
	f.Fuzz(func(t *testing.T, content, query []byte) {
		feature, err := parseObject(content)
		c := criteria{box: boxOf("1,1,2,2")}
		if err != nil || c.query.UnmarshalText(query) != nil {
			return
		}
		c.admit(feature)
		for _, own := range newScene(feature, "https://h/a.json", nil, map[string]bool{}).assets {
			if own.stated.isKnown() && (own.stated.height < 1 || own.stated.width > maxSide) {
				t.Errorf("%+v", own.stated)
			}
			for _, b := range own.stated.bands {
				b.attrs()
			}
		}
	})
}

func FuzzQuery(f *testing.F) {
	f.Add(`{"eo:cloud_cover":{"lt":20},"platform":{"in":["a",1],"startsWith":"a"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var q Query
		if q.UnmarshalText([]byte(text)) != nil {
			return
		}
		if q.admits(object{}) && !q.admits(object{"eo:cloud_cover": 5.0, "platform": "a"}) {
			t.Errorf("%q admits only an item with no properties", text)
		}
	})
}

func TestAnItemMayCountLongitudesTo360(t *testing.T) {
	for sides, want := range map[string]bool{
		"[0, -90, 360, 90]": true, "[340, 0, 355, 9]": true, "[190, 0, 200, 9]": false,
	} {
		feature, _ := parseObject([]byte(`{"bbox": ` + sides + `}`))
		if boxOf("-10,1,-8,2").touches(feature) != want {
			t.Errorf("%s: %v", sides, !want)
		}
	}
}
