package transforms

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/ingestortest"
)

func grid() ingestor.Data {
	return ingestor.Data{Dataset: &ingestor.Dataset{Attrs: ingestor.Attrs{"history": "long"}, Variables: []*ingestor.Variable{
		ingestor.NewVariable("time", []string{"time"}, []int{2}, []int32{12, 36}, ingestor.Attrs{"units": "hours since 2024-02-29", "calendar": "360_day"}),
		ingestor.NewVariable("lat", []string{"lat"}, []int{2}, []float32{40.2, 40.1}, ingestor.Attrs{"units": "degrees_north"}),
		ingestor.NewVariable("lon", []string{"lon"}, []int{4}, []float64{0, 90, 180, 270}, ingestor.Attrs{"units": "degrees_east"}),
		ingestor.NewTextVariable("zone", []string{"lon"}, []int{4}, []string{"a", "b", "c", "d"}, nil),
		ingestor.NewVariable("v", []string{"time", "lat", "lon"}, []int{2, 2, 4}, []int16{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
			ingestor.Attrs{"coordinates": "zone", "cell_methods": "time: mean"}),
	}}}
}

func table() ingestor.Data {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "frp", Type: arrow.PrimitiveTypes.Float32, Nullable: true},
		{Name: "Site name", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}, Nullable: true},
		{Name: "date", Type: arrow.FixedWidthTypes.Timestamp_s, Nullable: true},
	}, nil)
	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"id": 1, "frp": 0.1, "Site name": "north", "date": "2024-01-01T12:00:00Z"},
		{"id": 2, "frp": null, "Site name": "south", "date": "2024-01-02T12:00:00Z"},
		{"id": 3, "frp": 30, "Site name": null, "date": null}]`))
	if err != nil {
		panic(err)
	}
	reader, _ := array.NewRecordReader(schema, []arrow.RecordBatch{rows})
	return ingestor.Data{Table: reader}
}

func apply(name, params string, data ingestor.Data) (*ingestortest.Content, error) {
	var options map[string]any
	if err := json.Unmarshal([]byte(params), &options); err != nil {
		return nil, err
	}
	plugin, _ := ingestor.Lookup(name)
	return ingestortest.Transform(plugin.New().(ingestor.Transform), data, options)
}

// expect runs cases of a transform, its parameters, and a part of the result's summary or of the error.
func expect(t *testing.T, data func() ingestor.Data, summary func(*ingestortest.Content) string, cases [][3]string) {
	for _, test := range cases {
		content, err := apply(test[0], test[1], data())
		got := fmt.Sprint(err)
		if err == nil {
			got = summary(content)
		}
		if !strings.Contains(got, test[2]) {
			t.Errorf("%s %s:\n got %s\nwant %s", test[0], test[1], got, test[2])
		}
	}
}

func TestDatasets(t *testing.T) {
	expect(t, grid, func(c *ingestortest.Content) string { return fmt.Sprintf("%v %#v", c.Arrays, c.Attrs) }, [][3]string{
		{"subset", `{"ranges": {"lat": [40.1, 40.15]}}`, "[4 5 6 7 12 13 14 15]"},
		{"subset", `{"ranges": {"lon": [-90, 10], "lat": [40.2, null]}}`, "[3 0 11 8] []} zone:{[lon] [2] map[] [] [d a]}"},
		{"subset", `{"ranges": {"lon": [170, -170]}}`, "[2 6 10 14]"},
		{"subset", `{"ranges": {"lon": [-180, 180]}}`, "[a b c d]"},
		{"subset", `{"ranges": {"time": ["2024-02-30", "2024-02-30"]}}`, "[8 9 10 11 12 13 14 15]"},
		{"subset", `{"ranges": {"time": ["2025-01-01", null]}}`, "v:{[time lat lon] [0 2 4]"},
		{"subset", `{"ranges": {"lat": [0, 1]}}`, "lat: no value lies in [0, 1]"},
		{"subset", `{"ranges": {"lta": [0, 1]}}`, "did you mean 'lat'?"},
		{"subset", `{"ranges": {"v": [0, 1]}}`, "it has 3 dimensions"},
		{"subset", `{"ranges": {"lat": [0]}}`, "a list of two values"},
		{"rename", `{"names": {"time": "t", "zone": "area"}}`, "v:{[t lat lon] [2 2 4] map[cell_methods:t: mean coordinates:area]"},
		{"rename", `{"names": {"lat": "lon", "lon": "lat"}}`, "v:{[time lon lat]"},
		{"rename", `{"names": {"zone": "v"}}`, "would both be named 'v'"},
		{"rename", `{"names": {"zones": "z"}}`, "did you mean 'zone'?"},
		{"rename", `{"names": {"absent": "z"}, "allow_missing": true}`, "zone:"},
		{"select", `{"drop_variables": ["lat", "lon", "time", "v"]}`, "map[zone:{"},
		{"select", `{"columns": ["v"]}`, "use --select.variables"},
		{"attributes", `{"global": {"history": null, "n": 3, "range": [0, 0.5]}}`, `Attrs{"n":3, "range":[]float64{0, 0.5}}`},
		{"attributes", `{"global": {"range": [1, null]}}`, `{1, interface {}(nil)}`},
		{"attributes", `{"variables": {"zone": {"long_name": "Zone"}}}`, "map[long_name:Zone]"},
		{"filter", `{"where": "v > 1"}`, "use subset"},
	})
}

func TestTables(t *testing.T) {
	summary := func(c *ingestortest.Content) string {
		var ids []any
		for _, row := range c.Rows {
			ids = append(ids, row["id"])
		}
		return fmt.Sprint(c.Columns, " ids", ids)
	}
	expect(t, table, summary, [][3]string{
		{"select", `{"columns": ["FRP", "id"]}`, "[frp id] ids[1 2 3]"},
		{"select", `{"drop_columns": "frp,date"}`, "[id Site name] ids"},
		{"select", `{"columns": ["fpr"]}`, "did you mean 'frp'?"},
		{"rename", `{"names": {"Site name": "site"}}`, "[id frp site date]"},
		{"rename", `{"names": {"frp": "id"}}`, "would both be named"},
		{"attributes", `{"variables": {"power": {"units": "MW"}}}`, "there is no column 'power'"},
		{"subset", `{"ranges": {"frp": [0, 0.1]}}`, "ids[1]"},
		{"subset", `{"ranges": {"date": [null, "2024-01-02"], "id": [2, 9]}}`, "ids[2]"},
		{"filter", `{"where": "frp <= 0.1"}`, "ids[1]"},
		{"filter", `{"where": "frp * 2 > 10 or id == 2"}`, "ids[2 3]"},
		{"filter", `{"where": "frp != 30"}`, "ids[1 2]"},
		{"filter", `{"where": "frp == nil"}`, "ids[2]"},
		{"filter", `{"where": "(frp ?? 99) > 50"}`, "ids[2]"},
		{"filter", `{"where": "0 < frp < 1"}`, "ids[1]"},
		{"filter", `{"where": "$env['Site name'] startsWith 's'"}`, "ids[2]"},
		{"filter", `{"where": "$env['Site name'] not in ['north']"}`, "ids[2 3]"},
		{"filter", `{"where": "date.Day() == 2"}`, "ids[2]"},
		{"filter", `{"where": "id == '2'"}`, "ids[2]"},
		{"filter", `{"where": "id > '2'"}`, "with no quotes"},
		{"filter", `{"where": "id + 1 == '2'"}`, "mismatched types"},
		{"filter", `{"where": "2 <= id and not (id in [3, 4.5])"}`, "ids[2]"},
		{"filter", `{"where": "frp != nil and id in []"}`, "ids[]"},
		{"filter", `{"where": "id != 2 and 4 % (id - 2) == 0"}`, "ids[1 3]"},
		{"filter", `{"where": "(id + 1) * 2.0 - (1 - id) == 7"}`, "ids[2]"},
		{"filter", `{"where": "id * 2 != frp"}`, "ids[1 2 3]"},
		{"filter", `{"where": "date >= '2024-01-02'"}`, "ids[2]"},
		{"filter", `{"where": "date < date('2024-01-02') - duration('1h')"}`, "ids[1]"},
		{"filter", `{"where": "date > 'soon'"}`, "holds times"},
		{"filter", `{"where": "$env['Site name'] > 1"}`, `holds "north", which is not a number`},
		{"filter", `{"where": "$env['Site name'] matches '^[n]o' or frp > 1"}`, "ids[1 3]"},
		{"filter", `{"where": "idd > 1"}`, "did you mean 'id'?"},
		{"filter", `{"where": "id >"}`, "where: unexpected token"},
		{"filter", `{"where": "id + 1"}`, "expected bool"},
	})
}

func TestInputIsLeftAsItWas(t *testing.T) {
	data := grid()
	for name, params := range map[string]string{
		"rename": `{"names": {"lon": "x", "zone": "z"}}`, "subset": `{"ranges": {"lon": [0, 0]}}`, "attributes": `{"global": {"history": null}}`,
	} {
		if _, err := apply(name, params, data); err != nil {
			t.Fatal(err)
		}
	}
	got, _ := ingestortest.Load(data)
	if want, _ := ingestortest.Load(grid()); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestSubsetAcrossTheSeamReadsOnlyItsTwoEnds(t *testing.T) {
	lons, values := make([]float64, 360), make([]int16, 2*360)
	for i := range values {
		lons[i%360], values[i] = float64(i%360), int16(i)
	}
	v, cells := ingestor.NewVariable("v", []string{"y", "lon"}, []int{2, 360}, values, nil), 0
	all := v.Data
	v.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error { cells += region.Len(); return all.Read(region, dst) })
	dataset := &ingestor.Dataset{Variables: []*ingestor.Variable{v, ingestor.NewVariable("lon", []string{"lon"}, []int{360}, lons, nil)}}
	got, err := apply("subset", `{"ranges": {"lon": [-1, 1]}}`, ingestor.Data{Dataset: dataset})
	if err != nil || !strings.Contains(fmt.Sprint(got.Arrays["v"]), "[359 0 1 719 360 361]") || cells != 6 {
		t.Errorf("got %v and %v from %d cells", got, err, cells)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("filter", `{"where": "(frp ?? 0) * 2 > id or $env['Site name'] in ['north'] and date < '2024-01-02'"}`)
	f.Add("where", `{"where": "v > 3 and lat < 40.2"}`)
	f.Add("derive", `{"derive": {"w": {"expression": "id * 2", "units": "m"}, "x": "w > 2"}}`)
	f.Add("subset", `{"ranges": {"lon": [-100, 10], "time": ["2024-02-30", null]}}`)
	f.Add("attributes", `{"global": {"history": null}, "variables": {"v": {"range": [1, 2.5]}}}`)
	f.Add("rename", `{"names": {"lat": "y"}}`)
	f.Add("bbox", `{"bbox": [-100, 40, 10, 41]}`)
	f.Fuzz(func(t *testing.T, name, params string) {
		if _, exists := ingestor.Lookup(name); !exists || name == "regrid" { // its grids may be of any size
			return
		}
		for _, data := range []ingestor.Data{grid(), table()} {
			if content, err := apply(name, params, data); (content == nil) == (err == nil) {
				t.Errorf("%s with %s gives %v and %v", name, params, content, err)
			}
		}
	})
}
