package cube_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/memory"
)

type values = map[string][]float64

// arrivals are the ways in which the same files can reach a cube.
var arrivals = map[string]func(store *memory.Store, given options, files []file) error{
	"one run": func(store *memory.Store, given options, files []file) error { return ingest(store, given, files...) },
	"one batch each": func(store *memory.Store, given options, files []file) error {
		return ingest(store, merged(given, options{"pipeline_batch_size": 1}), files...)
	},
	"one run each": runEach,
	"latest first": func(store *memory.Store, given options, files []file) error {
		files = slices.Clone(files)
		slices.Reverse(files)
		return runEach(store, given, files)
	},
}

func runEach(store *memory.Store, given options, files []file) error {
	for _, f := range files {
		if err := ingest(store, given, f); err != nil {
			return err
		}
	}
	return nil
}

func dated[T ingestor.Number](units, calendar string, times ...T) *ingestor.Variable {
	v := ingestor.NewVariable("time", []string{"time"}, []int{len(times)}, times, attrs{"units": units, "calendar": calendar})
	return v
}

func step(name string, hour float64, variables ...*ingestor.Variable) file {
	return newFile(name, append(variables, hours(hour))...)
}

func TestEveryValueDecodesAsInItsOwnFile(t *testing.T) {
	bounded := func(units string) *ingestor.Variable {
		return variable("time", "time=1", attrs{"units": units, "bounds": "bounds"}, 1.0)
	}
	scene := func(name string, hour float64, values ...int16) file {
		return newFile(name, variable("t", "", attrs{"units": "hours since 1970-01-01", "axis": "T"}, hour), variable("x", "x=2", nil, 1.0, 2),
			variable("crs", "", attrs{"grid_mapping_name": "geostationary"}, hour), variable("v", "x=2", attrs{"grid_mapping": "crs"}, values...))
	}
	group := func(name string, variables ...*ingestor.Variable) *ingestor.Dataset {
		return &ingestor.Dataset{Name: name, Variables: variables}
	}
	clock := attrs{"units": "hours since 1970-01-01"}
	forecast := func(name string, start float64, dim, valid string) file {
		return newFile(name, variable("reftime", "", attrs{"units": clock["units"], "axis": "T"}, start), variable(valid, dim+"=2", clock, start, start+6),
			variable("v", dim+"=2", attrs{"coordinates": "reftime " + valid}, start+1, start+2))
	}
	labelled := func(name string, label *ingestor.Variable, times ...float64) file {
		return newFile(name, hours(times...), label, variable("v", fmt.Sprint("time=", len(times)), attrs{"coordinates": label.Name}, times...))
	}
	marked := func(missing string, values ...string) *ingestor.Variable {
		v := text("s", "time=1 x=2", values...)
		v.Attrs = attrs{"_FillValue": missing}
		return v
	}
	unusual := func(name string, hour float64) file {
		return step(name, hour, variable("run", "time=1", attrs{"units": "minutes since simulation start"}, hour),
			variable("start", "", attrs{"units": "days since 1970-01-01", "calendar": "gregorian_proleptic"}, 0.0))
	}
	lead := attrs{"standard_name": "forecast_period"}
	for name, c := range map[string]struct {
		files []file
		given options
		want  values
		types map[string]ingestor.DataType
		check func(*testing.T, opened)
	}{
		"a later time is finer than the first file's unit": {
			files: []file{newFile("a", dated("days since 1970-01-01", "", int32(0))), newFile("b", dated("milliseconds since 1970-01-01", "", int32(23710250)))},
			want:  values{"time": {0, 23710.25 / 3600}},
		},
		"nanoseconds": {
			files: []file{step("a", 0), newFile("b", dated("nanoseconds since 1970-01-01", "", int64(1)))},
			want:  values{"time": {0, 1e-9 / 3600}},
		},
		"each file has its own epoch": {
			files: []file{
				newFile("a", bounded("hours since 1970-01-01"), variable("bounds", "time=1 n=2", nil, 0.0, 2), variable("seen", "time=1", attrs{"units": "hours since 1970-01-01"}, int16(3))),
				newFile("b", bounded("days since 1970-01-02"), variable("bounds", "time=1 n=2", nil, 0.5, 1.5), variable("seen", "time=1", attrs{"units": "days since 1970-01-02"}, int16(3))),
			},
			want: values{"time": {1, 48}, "bounds": {0, 2, 36, 60}, "seen": {3, 96}},
		},
		"a calendar of 360 days, far from 1970": {
			files: []file{newFile("a", dated("days since 0001-01-01", "360_day", 0.0)), newFile("b", dated("days since 1970-02-30", "360_day", 1.0))},
			want:  values{"time": {-1969 * 360 * 24, 60 * 24}},
		},
		"float days that miss the hour are one step": {
			files: []file{newFile("a", dated("days since 1950-01-01", "", 7305.041666666664)), step("b", 1)},
			want:  values{"time": {1}},
		},
		"a scalar time": {
			files: []file{scene("a", 0, 1, 2), scene("b", 1, 1, 2)},
			want:  values{"t": {0, 1}, "v": {1, 2, 1, 2}, "x": {1, 2}},
			check: func(t *testing.T, c opened) {
				if len(c.arrays["crs"].Shape) != 0 {
					t.Error("the grid mapping gained time")
				}
			},
		},
		"the valid times of a forecast": {
			files: []file{forecast("a", 0, "step", "valid"), forecast("b", 3, "step", "valid")},
			want:  values{"reftime": {0, 3}, "valid": {0, 6, 3, 9}, "v": {1, 2, 4, 5}},
		},
		"forecasts along their valid times": {
			files: []file{forecast("a", 0, "valid", "valid"), forecast("b", 3, "valid", "valid")},
			given: options{"time_dim": "reftime"},
			want:  values{"reftime": {0, 3}, "valid": {0, 6, 3, 9}, "v": {1, 2, 4, 5}},
		},
		"a fine grid in both precisions": {
			files: []file{step("a", 0, variable("x", "x=2", nil, 170.0001, 170.0002)), step("b", 1, variable("x", "x=2", nil, float32(170.0001), 170.0002))},
			want:  values{"time": {0, 1}},
		},
		"a lead time for each file": {
			files: []file{labelled("a", variable("lead", "", lead, 1.0), 0), labelled("b", variable("lead", "", lead, 2.0), 1)},
			want:  values{"lead": {1, 2}},
		},
		"preliminary data follows final data": {
			files: []file{labelled("a", variable("expver", "", nil, 1.0), 0), labelled("b", variable("expver", "", nil, 5.0), 1)},
			want:  values{"expver": {1, 5}},
		},
		"a coordinate lies along time in some files": {
			files: []file{labelled("a", variable("z", "", nil, 1.0), 0), labelled("b", variable("z", "time=2", nil, 2.0, 3), 1, 2), labelled("c", variable("z", "", nil, 4.0), 3)},
			want:  values{"z": {1, 2, 3, 4}},
		},
		"the dimension of bounds has another name": {
			files: []file{
				newFile("a", bounded("hours since 1970-01-01"), variable("bounds", "time=1 bnds=2", nil, 0.0, 2)),
				newFile("b", bounded("hours since 1970-01-02"), variable("bounds", "time=1 nb2=2", nil, 0.0, 2)),
			},
			want: values{"bounds": {0, 2, 24, 26}},
		},
		"bounds of dates that are not counts": {
			files: []file{newFile("a", variable("time", "time=1", attrs{"units": "day as %Y%m%d.%f", "bounds": "b"}, 19700101.5), variable("b", "time=1 n=2", nil, 19700101.0, 19700102))},
			given: options{"time_from": "variable:time"},
			want:  values{"time": {12}, "b": {19700101, 19700102}},
			check: func(t *testing.T, c opened) {
				if c.arrays["time"].Attrs["bounds"] != nil {
					t.Error("the bounds would be read in the units of the cube's times")
				}
			},
		},
		"long integers in another order": {
			files: []file{
				step("a", 0, variable("id", "id=2", nil, int64(1e17+1), 1e17+2), variable("v", "time=1 id=2", nil, 1.0, 1)),
				step("b", 1, variable("id", "id=2", nil, int64(1e17+2), 1e17+1), variable("v", "time=1 id=2", nil, 2.0, 2)),
			},
			want: values{"v": {1, 1, 2, 2}},
		},
		"units and calendars that xarray would not open": {
			files: []file{unusual("a", 0), unusual("b", 1)},
			check: func(t *testing.T, c opened) {
				if units, calendar := c.arrays["run"].Attrs["units"], c.arrays["start"].Attrs["calendar"]; units != "minutes after simulation start" || calendar != "proleptic_gregorian" {
					t.Errorf("the units are %v, and the calendar is %v", units, calendar)
				}
			},
		},
		"units in another spelling": {
			files: []file{step("a", 0, variable("v", "time=1", attrs{"units": "m s**-1"}, 1.0)), step("b", 1, variable("v", "time=1", attrs{"units": "m/s", "GRIB_stepType": "instant"}, 2.0))},
			want:  values{"v": {1, 2}},
		},
		"ranges that differ are dropped, and a later flag is added": {
			files: []file{
				step("a", 0, variable("v", "time=1", attrs{"valid_max": 1, "actual_range": []int{0, 1}, "flag_values": []int8{0, 1}, "flag_meanings": "sea land"}, int8(1))),
				step("b", 1, variable("v", "time=1", attrs{"valid_max": 2, "actual_range": []int{0, 1}, "flag_values": []int8{0, 1, 2}, "flag_meanings": "sea land ice"}, int8(2))),
			},
			check: func(t *testing.T, c opened) {
				if got := fmt.Sprint(c.arrays["v"].Attrs); got != "map[actual_range:[0 1] flag_meanings:sea land ice flag_values:[0 1 2]]" {
					t.Errorf("the attributes are %s", got)
				}
			},
		},
		"a parameter of the projection that only one file states": {
			files: []file{step("a", 0, variable("crs", "", attrs{"grid_mapping_name": "mercator"}, 0.0)), step("b", 1, variable("crs", "", attrs{"grid_mapping_name": "mercator", "earth_radius": 6e6}, 0.0))},
			check: func(t *testing.T, c opened) {
				if got := fmt.Sprint(c.arrays["crs"].Attrs); got != "map[earth_radius:6e+06 grid_mapping_name:mercator]" {
					t.Errorf("the attributes are %s", got)
				}
			},
		},
		"each file has its own text for a missing one": {
			files: []file{step("a", 0, marked("n/a", "n/a", "-")), step("b", 1, marked("-", "n/a", "-"))},
			check: func(t *testing.T, c opened) {
				if s := c.arrays["s"]; !slices.Equal(s.texts, []string{"", "-", "n/a", ""}) || len(s.Attrs) > 0 {
					t.Errorf("the strings are %q, with %v", s.texts, s.Attrs)
				}
			},
		},
		"the time is in the name": {
			files: []file{newFile("19700102", variable("v", "x=1", nil, 1.0), variable("time", "", nil, 7.0)), newFile("19700103", variable("v", "x=1", nil, 2.0))},
			given: options{"time_from": "filename:%Y%m%d"},
			want:  values{"time": {24, 48}, "v": {1, 2}, "time_in_source": {7, nan}},
		},
		"packing that agrees stays": {
			files: []file{step("a", 0, variable("v", "time=1", attrs{"scale_factor": 0.5}, int16(1))), step("b", 1, variable("v", "time=1", attrs{"scale_factor": 0.5}, int16(0)))},
			want:  values{"v": {0.5, 0}}, types: map[string]ingestor.DataType{"v": ingestor.Int16},
		},
		"packing or fill differs": {
			files: []file{
				step("a", 0, variable("v", "time=1 x=2", attrs{"scale_factor": 0.5, "_FillValue": int16(-1), "valid_max": int16(9), "flag_values": []int16{4}}, int16(-1), 4)),
				step("b", 1, variable("v", "time=1 x=2", attrs{"add_offset": 100.0, "missing_value": int16(4)}, int16(-1), 4)),
				step("c", 2, variable("v", "time=1 x=2", attrs{"_Unsigned": "true"}, int8(-1), 0)),
			},
			want: values{"v": {nan, 2, 99, nan, 255, 0}}, types: map[string]ingestor.DataType{"v": ingestor.Float64},
			check: func(t *testing.T, c opened) {
				if a := c.arrays["v"].Attrs; a["valid_max"] != nil || !slices.Equal(a["flag_values"].([]float64), []float64{2}) {
					t.Errorf("attributes in packed units remain: %v", a)
				}
			},
		},
		"dimensions in another order, and time not first": {
			files: []file{
				newFile("a", hours(0, 1), variable("v", "x=1 time=2", nil, 1.0, 2)),
				newFile("b", hours(2, 3), variable("v", "time=2 x=1", nil, 3.0, 4)),
			},
			want: values{"v": {1, 2, 3, 4}},
		},
		"a variable is absent or new": {
			files: []file{
				step("a", 0, variable("count", "time=1", nil, uint8(0)), variable("masked", "time=1", attrs{"_FillValue": int8(-1)}, int8(0))),
				step("b", 1, variable("late", "time=1", nil, int32(0)), variable("mask", "x=1", nil, int8(1))),
			},
			want:  values{"count": {0, nan}, "masked": {0, nan}, "late": {nan, 0}, "mask": {1}},
			types: map[string]ingestor.DataType{"count": ingestor.Float64, "masked": ingestor.Int8, "mask": ingestor.Int8},
		},
		"a static variable changes": {
			files: []file{newFile("a", hours(0, 1), variable("gain", "", nil, int8(1))), step("b", 2), step("c", 3, variable("gain", "", nil, int8(2)))},
			want:  values{"gain": {1, 1, nan, 2}},
		},
		"longer strings": {
			files: []file{step("a", 0, text("s", "time=1", "ab"), text("note", "", "x")), step("b", 1, text("s", "time=1", "åbcdef"), text("note", "", "yy")), step("c", 2)},
			check: func(t *testing.T, c opened) {
				if s, note := c.arrays["s"].texts, c.arrays["note"].texts; !slices.Equal(s, []string{"ab", "åbcdef", ""}) || !slices.Equal(note, []string{"x", "yy", ""}) {
					t.Errorf("the strings are %q and %q", s, note)
				}
			},
		},
		"equal values at one time are one step": {
			files: []file{series("a", []float64{0, 1}, 1, 2), series("b", []float64{1, 2}, 2, 3)},
			want:  values{"time": {0, 1, 2}, "v": {1, 2, 3}},
		},
		"a file for each variable": {
			files: []file{newFile("p", hours(0, 1), variable("p", "time=2", nil, 1.0, 2)), newFile("q", hours(0, 1), variable("q", "time=2", nil, int8(3), 4))},
			want:  values{"time": {0, 1}, "p": {1, 2}, "q": {3, 4}},
		},
		"times that are unsorted, repeated or interleaved": {
			files: []file{series("a", []float64{4, 2, 0, 2}, 5, 3, 1, 3), series("b", []float64{3, 1}, 4, 2), series("empty", nil)},
			want:  values{"time": {0, 1, 2, 3, 4}, "v": {1, 2, 3, 4, 5}},
		},
		"files that the time chunk does not divide": {
			files: []file{series("a", []float64{0, 1, 2}, 1, 2, 3), series("b", []float64{3, 4, 5, 6}, 4, 5, 6, 7)},
			given: options{"zarr_chunk_shape": `{"time":2}`, "zarr_shard_shape": `{"time":4}`},
			want:  values{"v": {1, 2, 3, 4, 5, 6, 7}},
		},
		"groups with their own axis, their parent's or none": {
			files: []file{
				step("a", 0).with(nil, group("fast", hours(0, 0.5), variable("v", "time=2", nil, 1.0, 2)), group("slow", variable("v", "time=1", nil, 5.0)), group("fixed", variable("v", "", nil, 7.0))),
				step("b", 1).with(nil, group("fast", hours(1), variable("v", "time=1", nil, 3.0)), group("slow", variable("v", "time=1", nil, 6.0))),
			},
			want: values{"time": {0, 1}, "fast/time": {0, 0.5, 1}, "fast/v": {1, 2, 3}, "slow/v": {5, 6}, "fixed/v": {7}},
		},
		"the times of scan lines are in a group of their own": {
			files: []file{
				newFile("19700101").with(nil, group("scan", variable("time", "y=2", clock, 0.0, 1)), group("data", variable("v", "y=2", nil, 1.0, 2))),
				newFile("19700102").with(nil, group("scan", variable("time", "y=2", clock, 24.0, 25)), group("data", variable("v", "y=2", nil, 3.0, 4))),
			},
			given: options{"time_from": "filename:%Y%m%d"},
			want:  values{"time": {0, 24}, "scan/time": {0, 1, 24, 25}, "data/v": {1, 2, 3, 4}},
			check: func(t *testing.T, c opened) {
				if scan, data := c.arrays["scan/time"].Dims, c.arrays["data/v"].Dims; !slices.Equal(scan, data) {
					t.Errorf("the times lie along %v, and the values along %v", scan, data)
				}
			},
		},
		"attributes are the earliest step's": {
			files: []file{
				step("z", 0, variable("v", "time=1", attrs{"comment": "first"}, 1.0)).with(attrs{"id": "first", "time_coverage_start": "s0", "time_coverage_end": "e0"}),
				step("a", 1, variable("v", "time=1", attrs{"comment": "later"}, 1.0)).with(attrs{"id": "later", "more": "x", "time_coverage_start": "s1", "time_coverage_end": "e1"}),
			},
			check: func(t *testing.T, c opened) {
				want := map[string]any{"id": "first", "time_coverage_start": "s0", "time_coverage_end": "e1"}
				if !maps.Equal(c.Groups[""], want) || c.arrays["v"].Attrs["comment"] != nil {
					t.Errorf("the attributes are %v and %v", c.Groups[""], c.arrays["v"].Attrs)
				}
			},
		},
	} {
		for arrival, arrive := range arrivals {
			t.Run(name+"/"+arrival, func(t *testing.T) {
				store := memory.New()
				must(t, arrive(store, merged(insert, c.given), c.files))
				agreesWithLog(t, store)
				got := open(t, store)
				got.expect(t, c.want)
				for path, kind := range c.types {
					if got.arrays[path].Type != kind {
						t.Errorf("%s is %s, want %s", path, got.arrays[path].Type, kind)
					}
				}
				if c.check != nil {
					c.check(t, got)
				}
			})
		}
	}
}

func TestDataIsAlignedToTheCubesCoordinates(t *testing.T) {
	y := func(values ...float64) *ingestor.Variable {
		return variable("y", "y=2", attrs{"bounds": "edges"}, values...)
	}
	files := []file{
		step("a", 0, y(0.1, 0.2), variable("edges", "y=2 n=2", nil, 0.0, 1, 1, 2), text("x", "x=3", "p", "q", "r"), variable("v", "time=1 y=2 x=3", nil, 1.0, 2, 3, 4, 5, 6)),
		step("b", 1, y(float64(float32(0.2)), float64(float32(0.1))), variable("edges", "y=2 n=2", nil, 2.0, 1, 1, 0), text("x", "x=3", "r", "p", "q"),
			variable("v", "x=3 y=2 time=1", nil, 16.0, 13, 14, 11, 15, 12)),
	}
	for _, arrival := range []string{"one run", "one run each"} {
		store := memory.New()
		must(t, arrivals[arrival](store, nil, files))
		open(t, store).expect(t, values{"y": {0.1, 0.2}, "edges": {0, 1, 1, 2}, "v": {1, 2, 3, 4, 5, 6, 11, 12, 13, 14, 15, 16}})
	}
}

func TestStationsAreAlignedByACoordinateThatTellsThemApart(t *testing.T) {
	stations := func(name string, hour float64, lat, lon []float64) file {
		return step(name, hour, variable("lat", "n=3", nil, lat...), variable("lon", "n=3", nil, lon...), variable("v", "time=1 n=3", attrs{"coordinates": "lat lon"}, lon...))
	}
	store := filled(t, nil, stations("a", 0, []float64{1, 1, 2}, []float64{5, 6, 7}),
		stations("b", 1, []float64{1, 2, 1}, []float64{6, 7, 5}), stations("c", 2, []float64{1, 1, 2}, []float64{6, 5, 7}))
	open(t, store).expect(t, values{"v": {5, 6, 7, 5, 6, 7, 5, 6, 7}})
}

func TestAFileWithNoRecordsChangesNothing(t *testing.T) {
	store := filled(t, nil, step("a", 0, variable("x", "x=1", nil, 1.0), variable("v", "time=1 x=1", attrs{"scale_factor": 2.0}, int8(1))))
	before := objects(t, store)
	must(t, ingest(store, nil, newFile("b", hours(), variable("x", "x=1", nil, 9e36), variable[int8]("v", "time=0 x=1", nil))))
	if !maps.Equal(before, objects(t, store)) {
		t.Error("the cube changed")
	}
}

func TestAnItemThatDoesNotFitIsRefusedBeforeAnyWrite(t *testing.T) {
	broken := variable("v", "time=1", nil, float32(0))
	broken.Unsupported = errors.New("it is a compound")
	height := func(metres float64) []*ingestor.Variable {
		return []*ingestor.Variable{variable("height", "", nil, metres), variable("v", "time=1", attrs{"coordinates": "height"}, 1.0)}
	}
	second := func(hour float64) []*ingestor.Variable {
		return []*ingestor.Variable{variable("time1", "time1=1", attrs{"units": "hours since 1970-01-01"}, hour), variable("v", "time1=1", nil, hour)}
	}
	zone := func(dims string, meridian float64) *ingestor.Variable {
		return variable("crs", dims, attrs{"grid_mapping_name": "transverse_mercator", "longitude_of_central_meridian": meridian}, 0.0)
	}
	saying := func(name string, hour float64, a attrs) file {
		return step(name, hour, variable("v", "time=1", a, int8(1)))
	}
	noLeap := attrs{"units": "days since 1970-01-01", "calendar": "noleap"}
	for name, c := range map[string]struct {
		first, second file
		words         []string
	}{
		"mixed calendars":                   {step("a", 0), newFile("b", dated("days since 1970-01-01", "noleap", 1.0)), []string{"noleap", "standard"}},
		"no time":                           {step("a", 0), newFile("b").with(attrs{"start_time": "2024-01-01T00:00:00Z"}), []string{"--time-from attribute:start_time"}},
		"a shifted grid":                    {step("a", 0, variable("x", "x=2", nil, 5e6, 5e6+1)), step("b", 1, variable("x", "x=2", nil, 5e6+1, 5e6+2)), []string{"x differs"}},
		"a longer dimension":                {step("a", 0, variable("v", "time=1 z=1", nil, 1.0)), step("b", 1, variable("v", "time=1 z=2", nil, 1.0, 2)), []string{"dimension z", "2 values, cube has 1"}},
		"a new variable's grid":             {step("a", 0, variable("v", "z=1", nil, 1.0)), step("b", 1, variable("w", "z=2", nil, 1.0, 2)), []string{"dimension z of w"}},
		"other dimensions":                  {step("a", 0, variable("v", "z=1", nil, 1.0)), step("b", 1, variable("v", "y=1", nil, 1.0)), []string{"[y]", "[z]"}},
		"a scalar coordinate":               {step("a", 0, height(2)...), step("b", 1, height(10)...), []string{"height differs", "--drop-variables height"}},
		"a second time axis":                {step("a", 0, second(0)...), step("b", 1, second(1)...), []string{"time1 differs", "--time-dim"}},
		"an ambiguous order":                {step("a", 0, variable("x", "x=3", nil, 1.0, 1, 2)), step("b", 1, variable("x", "x=3", nil, 2.0, 1, 1)), []string{"x differs"}},
		"a projection along time":           {step("a", 0, zone("time=1", 9)), step("b", 1, zone("time=1", 15)), []string{"longitude_of_central_meridian"}},
		"another projection":                {step("a", 0, zone("", 9)), step("b", 1, zone("", 15)), []string{"longitude_of_central_meridian"}},
		"other units":                       {step("a", 0, variable("v", "", attrs{"units": "K"}, 1.0)), step("b", 1, variable("v", "", attrs{"units": "degC"}, 1.0)), []string{`"K"`, `"degC"`, `--attributes.variables 'v=units="K"'`}},
		"a false easting":                   {step("a", 0, zone("", 9)), step("b", 1, variable("crs", "", attrs{"grid_mapping_name": "transverse_mercator", "false_easting": 5e5}, 0.0)), []string{"false_easting"}},
		"other flags":                       {saying("a", 0, attrs{"flag_values": []int8{0, 1}, "flag_meanings": "sea land"}), saying("b", 1, attrs{"flag_values": []int8{0, 1}, "flag_meanings": "land sea"}), []string{`"land = 0"`, `"sea = 0"`}},
		"other masks":                       {saying("a", 0, attrs{"flag_masks": 1, "flag_meanings": "cloud"}), saying("b", 1, attrs{"flag_masks": 2, "flag_meanings": "cloud"}), []string{"mask 2", "mask 1"}},
		"other flags, as text":              {saying("a", 0, attrs{"flag_values": "0b, 1b"}), saying("b", 1, attrs{"flag_values": "1b, 2b"}), []string{"2b"}},
		"another slope":                     {saying("a", 0, attrs{"Slope": 0.1}), saying("b", 1, attrs{"Slope": 0.01}), []string{"Slope=0.1", "Slope=0.01"}},
		"a maximum for a mean":              {saying("a", 0, attrs{"cell_methods": "area: time: mean"}), saying("b", 1, attrs{"cell_methods": "area: mean time: maximum"}), []string{"time: maximum"}},
		"a gap with no missing date":        {newFile("a", variable("time", "time=1", noLeap, 0.0), variable("mid", "time=1", noLeap, 0.5)), newFile("b", variable("time", "time=1", noLeap, 1.0)), []string{"no missing date", "--drop-variables mid"}},
		"a gap in long integers":            {step("a", 0, variable("id", "time=1", nil, int64(1<<53+1))), step("b", 1), []string{"too many digits", "--drop-variables id"}},
		"calendars that differ before 1582": {newFile("a", dated("days since 0900-01-01", "", 0.0)), newFile("b", dated("days since 1000-01-01", "proleptic_gregorian", 0.0)), []string{"proleptic_gregorian", "standard"}},
		"two lead times of one forecast":    {step("a", 0, variable("valid", "time=1", noLeap, 0.0)), step("b", 0, variable("valid", "time=1", noLeap, 1.0)), []string{"--time-dim valid"}},
		"the year 0":                        {step("a", 0), newFile("b", dated("days since 0000-01-01", "", 730000.0)), []string{"no year 0", "proleptic_gregorian"}},
		"text for numbers":                  {series("a", []float64{0}, 1), step("b", 1, text("v", "time=1", "1")), []string{"string", "float32"}},
		"other values at a time":            {series("a", []float64{0}, 1), series("b", []float64{0}, 2), []string{"it and a", "1970-01-01T00:00:00", "--on-overlap"}},
		"a time twice":                      {step("a", 0), series("b", []float64{1, 1}, 1, 2), []string{"twice", "--on-overlap"}},
		"an unreadable variable":            {step("a", 0), step("b", 1, broken), []string{"compound", "--drop-variables v"}},
	} {
		t.Run(name, func(t *testing.T) {
			store := memory.New()
			refused(t, ingest(store, nil, c.first, c.second), append(c.words, "b: ")...)
			if stored := objects(t, store); len(stored) > 0 {
				t.Errorf("a refused run stored %d objects", len(stored))
			}
			must(t, ingest(store, nil, c.first))
			before := objects(t, store)
			refused(t, ingest(store, nil, c.second), append(c.words, "b: ")...)
			if !maps.Equal(before, objects(t, store)) {
				t.Error("a refused run changed the cube")
			}
			skipping := filled(t, options{"on_error": "skip"}, c.first, c.second)
			if !maps.Equal(before, objects(t, skipping)) {
				t.Error("a skipped item left a trace")
			}
		})
	}
}

func TestIntegersAreNeverRoundedByWidening(t *testing.T) {
	store := filled(t, nil, step("a", 0, variable("id", "time=1", nil, int64(1<<53+1))))
	refused(t, ingest(store, nil, step("b", 1, variable("id", "time=1", nil, 0.5))), "too many digits")
	agreesWithLog(t, store)
}

func TestAnItemThatCannotBeReadIsNamedAndLeavesNothing(t *testing.T) {
	bad := series("bad", []float64{1}, 2)
	bad.Variables[1].Data = ingestor.ReaderFunc(func(ingestor.Region, []byte) error { return errors.New("the checksum fails") })
	files := []file{series("a", []float64{0}, 1), bad, series("c", []float64{2}, 3)}

	store := memory.New()
	refused(t, ingest(store, options{"pipeline_batch_size": 1}, files...), "bad: v: the checksum fails")
	open(t, store).expect(t, values{"v": {1}})

	store = filled(t, options{"on_error": "skip"}, files...)
	open(t, store).expect(t, values{"time": {0, 1, 2}, "v": {1, nan, 3}})
	must(t, ingest(store, resume, series("bad", []float64{1}, 2)))
	open(t, store).expect(t, values{"v": {1, 2, 3}})
	agreesWithLog(t, store)
}
