package cf

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firecube/firecube/ingestor"
)

var calendars = []Calendar{Standard, ProlepticGregorian, Julian, NoLeap, AllLeap, Day360}

func TestCountsDecodeAsCftimeDoes(t *testing.T) {
	for _, c := range []struct {
		units, calendar string
		value           float64
		want            string
	}{
		{"seconds since 1970-1-1 0:00:00 0:00", "", 1546300800, "2019-01-01T00:00:00"},
		{"days since 1950-01-01 00:00:00 UTC", "Gregorian", 27028.0416666667, "2024-01-01T01:00:00"},
		{"days since 1950-01-01 00:00:00Z", "", 22280.04166667, "2011-01-01T01:00:00"},
		{"hrs since 1992-10-8 15:15:42.5 -6:00", "", 1, "1992-10-08T22:15:42.5"},
		{"Minutes Since 2000-01-01T00:00+0530", "", 0, "1999-12-31T18:30:00"},
		{"hours since 1-1-1 00:00:0.0", "standard", 17067072, "1948-01-01T00:00:00"},
		{"days since 1582-10-04", "standard", 1, "1582-10-15T00:00:00"},
		{"days since 1582-10-04", "proleptic_gregorian", 1, "1582-10-05T00:00:00"},
		{"days since -4713-01-01 12:00", "standard", 2451545, "2000-01-01T12:00:00"},
		{"days since 0001-01-01", "julian", -1, "-0001-12-31T00:00:00"},
		{"days since 0001-01-01", "NOLEAP", -1, "0000-12-31T00:00:00"},
		{"days since 1900-02-28", "julian", 1, "1900-02-29T00:00:00"},
		{"days since 2001-02-28", "366_day", 1, "2001-02-29T00:00:00"},
		{"days since 1859-12-01", "360_day", 52575, "2005-12-16T00:00:00"},
		{"months since 1960-01-01", "360", 1.5, "1960-02-16T00:00:00"},
		{"months since 1960-01-15", "", 13, "1961-02-15T00:00:00"},
		{"years since 1950-01-01", "365_day", -3e6, "-2998050-01-01T00:00:00"},
		{"seconds since 2000-01-01 12:00:00", "", 604530512.150123, "2019-02-27T09:08:32.150123"},
		{"ms since 1970- 1- 1", "", -1, "1969-12-31T23:59:59.999"},
	} {
		units, err := ParseUnits(c.units, c.calendar)
		if err != nil {
			t.Fatal(err)
		}
		got, err := units.FromFloat(c.value, ingestor.Float64)
		if text := units.Calendar.Format(got); err != nil || text != c.want {
			t.Errorf("%v %s = %s, %v; want %s", c.value, c.units, text, err, c.want)
		}
		if again, err := ParseUnits(units.String(), c.calendar); err != nil || again != units {
			t.Errorf("%s is spelled %s, which reads as %v, %v", c.units, units, again, err)
		}
	}
}

func TestInexactOrUnknownUnitsAreRefused(t *testing.T) {
	for _, text := range []string{"days", "days since launch", "days since 1582-10-10", "days since 2001-02-29", "metres since 2000-01-01", "months since 2000-01-01", "days since 01/02/2000"} {
		units, err := ParseUnits(text, "")
		if err == nil {
			_, err = units.FromFloat(0.5, ingestor.Float64)
		}
		if err == nil {
			t.Errorf("0.5 %s was accepted", text)
		}
	}
}

func TestTimesSurviveFormattingAndEncoding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		moment := Time{random.Int64N(1<<random.IntN(44)+1) * int64(1-2*random.IntN(2)), random.Int32N(1000) * 1e6}
		if got, want := ProlepticGregorian.Date(moment), moment.Go(); got.Year != want.Year() || got.Month != int(want.Month()) || got.Day != want.Day() {
			t.Fatalf("%v is %v, want %v", moment, got, want)
		}
		for _, calendar := range calendars {
			if back, err := calendar.Parse(calendar.Format(moment)); err != nil || back != moment {
				t.Fatalf("%s %s reads as %v, %v", calendar, calendar.Format(moment), back, err)
			}
		}
		units := Units{Step: time.Millisecond, Epoch: Time{-5, 7e8}}
		count, exact := units.Encode(moment)
		if back, _ := units.FromInt(count); !exact || back != moment {
			t.Fatalf("%v encodes as %d, which is %v", moment, count, back)
		}
		if _, exact := units.Encode(moment.Add(1)); exact {
			t.Fatal("a nanosecond was dropped")
		}
	}
}

func TestStoredTimesDecodeByTheirType(t *testing.T) {
	for _, c := range []struct {
		variable *ingestor.Variable
		want     string
	}{
		{vector("t", "t", "days since 1601-01-01", []float32{153766 + 1.0/24}), "2021-12-31T01:00:00"},
		{vector("t", "t", "nanoseconds since 1970-01-01", []int64{1700000000123456789, math.MinInt64}), "2023-11-14T22:13:20.123456789 NaT"},
		{with(vector("t", "t", "s since 2000-01-01", []int16{-3, 9}), "scale_factor", 0.5, "_FillValue", 9), "1999-12-31T23:59:58.5 NaT"},
	} {
		units, _ := UnitsOf(c.variable.Attrs)
		times, err := units.ReadTimes(c.variable)
		if got := formatAll(times); err != nil || got != c.want {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}

func TestValuesDecodeAsXarrayDoes(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		variable *ingestor.Variable
		want     []float64
	}{
		"zero stays zero": {vector("v", "x", "", []int32{0, -1}), []float64{0, -1}},
		"packed":          {with(vector("v", "x", "", []int16{2, -9}), "scale_factor", float32(0.5), "add_offset", []float64{1}, "_FillValue", int16(-9)), []float64{2, nan}},
		"unsigned":        {with(vector("v", "x", "", []int8{-2, -1}), "_Unsigned", "true", "_FillValue", int8(-1)), []float64{254, nan}},
		"list":            {with(vector("v", "x", "", []float32{1, 2, 1e20}), "missing_value", []float32{1e20, 1}), []float64{nan, 2, nan}},
		"out of range":    {with(vector("v", "x", "", []uint8{255, 0}), "missing_value", []int{-1, 256}), []float64{255, 0}},
		"wide integers":   {with(vector("v", "x", "", []int64{1 << 60, 1<<60 + 1}), "_FillValue", int64(1<<60+1)), []float64{1 << 60, nan}},
	} {
		got, err := ReadFloats(c.variable)
		if err != nil || !slices.EqualFunc(got, c.want, func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
	if EncodingOf(ingestor.Float32, ingestor.Attrs{"_FillValue": nan, "scale_factor": 1}) != EncodingOf(ingestor.Float32, nil) {
		t.Error("attributes that change nothing made two encodings differ")
	}
}

func TestFindAxis(t *testing.T) {
	const days = "days since 2000-01-01"
	scalar := func(name string, value float64) *ingestor.Variable {
		return ingestor.NewVariable(name, nil, nil, []float64{value}, ingestor.Attrs{"units": days})
	}
	wrf := ingestor.NewTextVariable("Times", []string{"Time"}, []int{1}, []string{"2005-09-21_03:00:00"}, nil)
	swath := ingestor.NewVariable("time", []string{"y", "x"}, []int{1, 1}, []float64{1}, ingestor.Attrs{"units": days})
	attrs := ingestor.Attrs{"start_date": "2015-07-02", "start_time": "08:42:00", "knmi": "26-AUG-2010;00:05:00.000"}
	for name, c := range map[string]struct {
		options   TimeOptions
		variables []*ingestor.Variable
		want      string
	}{
		"coordinate":      {variables: []*ingestor.Variable{scalar("base_time", 0), vector("day", "day", days, []int32{2, 1})}, want: "day 2000-01-03T00:00:00 2000-01-02T00:00:00"},
		"other dimension": {variables: []*ingestor.Variable{vector("time", "tdim", days, []int32{1})}, want: "tdim 2000-01-02T00:00:00"},
		"best scalar":     {variables: []*ingestor.Variable{scalar("start_time", 0), with(scalar("valid_time", 1), "standard_name", "time")}, want: " 2000-01-02T00:00:00"},
		"not the bounds":  {variables: []*ingestor.Variable{vector("time_bounds", "n", days, []int32{0, 2}), with(scalar("t", 1), "bounds", "time_bounds")}, want: " 2000-01-02T00:00:00"},
		"swath":           {variables: []*ingestor.Variable{swath, scalar("creation_time", 1)}},
		"observations":    {variables: []*ingestor.Variable{vector("time", "report", days, []int32{2, 1, 1})}},
		"time_dim":        {TimeOptions{TimeDim: "b"}, []*ingestor.Variable{vector("time", "time", days, []int32{0}), vector("b", "b", days, []int32{1})}, "b 2000-01-02T00:00:00"},
		"text variable":   {TimeOptions{TimeFrom: "variable:Times"}, []*ingestor.Variable{wrf}, "Time 2005-09-21T03:00:00"},
		"absolute time":   {TimeOptions{TimeFrom: "variable:t"}, []*ingestor.Variable{vector("t", "t", "day as %Y%m%d.%f", []float64{20200101 + 1.0/3})}, "t 2020-01-01T08:00:00"},
		"two attributes":  {TimeOptions{TimeFrom: "attribute:start_date+start_time"}, nil, " 2015-07-02T08:42:00"},
		"named month":     {TimeOptions{TimeFrom: "attribute:knmi"}, nil, " 2010-08-26T00:05:00"},
		"name":            {TimeOptions{TimeFrom: "filename:G16*_s%Y%j%H%M"}, nil, " 2019-02-27T09:07:00"},
	} {
		axis, err := c.options.FindAxis(&ingestor.Dataset{Variables: c.variables, Attrs: attrs}, "G16_x_s20190580907135.nc")
		got := ""
		if axis != nil {
			got = axis.Dim + " " + formatAll(axis.Times)
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
	for _, gap := range []*ingestor.Variable{vector("time", "time", days, []float64{math.NaN()}), vector("time", "time", days, []int32{0, -2147483647})} {
		if _, err := (TimeOptions{}).FindAxis(&ingestor.Dataset{Variables: []*ingestor.Variable{gap}}, ""); !errors.Is(err, ErrMissingTime) {
			t.Errorf("a missing %s time gave %v", gap.Type, err)
		}
	}
	nwcsaf := ingestor.Attrs{"date_created": "2018-06-01T07:14:00Z", "time_coverage_start": "2018-06-01T07:08:58Z", "nominal_product_time": "2018-06-01T07:00:00Z"}
	for want, dataset := range map[string]*ingestor.Dataset{
		"variable:Times": {Variables: []*ingestor.Variable{wrf}}, "attribute:nominal_product_time": {Attrs: nwcsaf},
		"attribute:start_date+start_time": {Attrs: attrs}, "filename:%Y%m%dT%H%M%S": {},
	} {
		if got := SuggestTimeFrom(dataset, "CRR_MSG4_20180601T070000Z.nc"); got != want {
			t.Errorf("suggested %q, want %q", got, want)
		}
	}
}

func TestTimesInName(t *testing.T) {
	for name, want := range map[string]string{
		"0_MSWEP_1979.01.02.tif":                       "1979-01-02T00:00:00",
		"LC08_L1TP_013032_20180131_20180207_01_T1.TIF": "2018-01-31T00:00:00 2018-02-07T00:00:00",
		"G16_s20211451811238.tif":                      "2021-05-25T18:11:23.8",
		"RAD_NL25_5min_201008260005.h5":                "2010-08-26T00:05:00",
		"MOD13Q1.A2020049.h18v04.tif":                  "2020-02-18T00:00:00",
		"rain_20240521_12Z.tif":                        "2024-05-21T12:00:00",
		"chirps-v2.0.1981.03.tif":                      "1981-03-01T00:00:00",
		"n45_e007_1arc_v3.tif":                         "",
	} {
		var times []Time
		for _, named := range TimesInName(name) {
			times = append(times, named.Time)
			if again, _ := FindTime(name, named.Pattern); again != named.Time {
				t.Errorf("%s: the pattern %s finds another time", name, named.Pattern)
			}
		}
		if got := formatAll(times); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func FuzzTimeText(f *testing.F) {
	f.Add("days since 1950-01-01 00:00:00 UTC", "%Y*%j", 1.5)
	f.Add("months since 19500101T06Z", "%y%b?%s", -3.0)
	f.Fuzz(func(t *testing.T, text, pattern string, value float64) {
		FindTime(text, pattern)
		SameUnits(text, pattern)
		TimesInName(text[:min(len(text), 255)])
		for _, calendar := range calendars {
			units, err := ParseUnits(text, string(calendar))
			if err != nil {
				continue
			}
			if moment, err := units.FromFloat(value, ingestor.Float64); err == nil && moment != Missing {
				if back, exists := calendar.Time(calendar.Date(moment)); !exists || back != moment {
					t.Errorf("%v comes back as %v", moment, back)
				}
			}
		}
	})
}

func vector[T ingestor.Number](name, dim, units string, values []T) *ingestor.Variable {
	return ingestor.NewVariable(name, []string{dim}, []int{len(values)}, values, ingestor.Attrs{"units": units})
}

func with(v *ingestor.Variable, pairs ...any) *ingestor.Variable {
	for pair := range slices.Chunk(pairs, 2) {
		v.Attrs[pair[0].(string)] = pair[1]
	}
	return v
}

func formatAll(times []Time) string {
	var texts []string
	for _, moment := range times {
		texts = append(texts, Standard.Format(moment))
	}
	return strings.Join(texts, " ")
}
