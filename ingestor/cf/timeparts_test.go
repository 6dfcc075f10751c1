package cf

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func along(name string, values ...float64) *ingestor.Variable { return vector(name, "n", "", values) }

func table(name, units string, shape []int, values ...int32) *ingestor.Variable {
	return ingestor.NewVariable(name, []string{"n", "a", "b"}[:len(shape)], shape, values,
		ingestor.Attrs{"units": units})
}

func holding(variables ...*ingestor.Variable) *ingestor.Dataset {
	return &ingestor.Dataset{Variables: variables}
}

func timesFrom(source string, dataset *ingestor.Dataset) string {
	axis, err := TimeOptions{TimeFrom: source}.FindAxis(dataset, "")
	if err != nil {
		return err.Error()
	}
	var texts []string
	for _, t := range axis.Times {
		texts = append(texts, axis.Calendar.Format(t))
	}
	return strings.Join(texts, " ")
}

func TestTheSuggestionJoinsThePartsOfATime(t *testing.T) {
	const winter = "2024-01-31T00:00:00 2024-02-01T06:30:00"
	tflag := table("TFLAG", "<YYYYDDD,HHMMSS>", []int{2, 2, 2}, 2024031, 0, 2024031, 0, 2024032, 63000, 2024032, 63000)
	year := ingestor.NewVariable("Year", nil, nil, []int16{2024}, nil)
	for _, c := range []struct {
		dataset      *ingestor.Dataset
		source, want string
	}{
		{holding(tflag), "variable:TFLAG", winter},
		{
			holding(along("day", 31, 1), along("hour", 0, 6.5), along("month", 1, 2), along("year", 2024, 2024)),
			"variable:year+month+day+hour", winter,
		},
		{holding(year, along("doy", 31, 32), along("hr", 0, 6), along("minute", 0, 30)),
			"variable:Year+doy+hr+minute", winter},
		{holding(along("date", 20240131, 20240201), along("datesec", 0, 23400)), "variable:date+datesec", winter},
		{holding(along("date", 2024031, 2024032), along("time", 0, 63000)), "variable:date+time", winter},
		{holding(along("date", 20240131, 20240201), with(along("time", 0, 630), "units", "hhmm")),
			"variable:date+time", winter},
		{holding(table("datetime", "", []int{2, 5}, 2024, 1, 31, 0, 0, 2024, 2, 1, 6, 30)),
			"variable:datetime", winter},
		{holding(with(along("t", 202401, 202402), "units", "yyyymm")), "variable:t",
			"2024-01-01T00:00:00 2024-02-01T00:00:00"},
		{holding(along("date", 2024031)), "variable:date", "2024-01-31T00:00:00"},
		{
			holding(with(along("year", 2001), "calendar", "360_day"), along("month", 2), along("day", 30)),
			"variable:year+month+day", "2001-02-30T00:00:00",
		},
		{&ingestor.Dataset{Attrs: ingestor.Attrs{"SDATE": 2024032, "STIME": 63000}}, "attribute:SDATE+STIME",
			"2024-02-01T06:30:00"},
		{&ingestor.Dataset{Attrs: ingestor.Attrs{"year": 2024, "month": 2, "day": 1}},
			"attribute:year+month+day", "2024-02-01T00:00:00"},
	} {
		if got := SuggestTimeFrom(c.dataset, "file.nc"); got != c.source {
			t.Errorf("suggested %q, want %q", got, c.source)
		}
		if got := timesFrom(c.source, c.dataset); got != c.want {
			t.Errorf("%s: got %s, want %s", c.source, got, c.want)
		}
	}
}

func TestPartsInOtherForms(t *testing.T) {
	text := func(name, value string) *ingestor.Variable {
		return ingestor.NewTextVariable(name, []string{"n"}, []int{1}, []string{value}, nil)
	}
	base := ingestor.NewVariable("base", nil, nil, []int32{1}, ingestor.Attrs{"units": "days since 2024-01-30"})
	dataset := holding(text("d", "2024-01-31"), text("c", "6:30"), base, with(along("offset", 390), "units", "minutes"),
		along("short", 240131), along("year", 2024), text("month", "Feb"), along("day", 30),
		vector("hour", "m", "", []int8{1}))
	for source, want := range map[string]string{
		"d+c":            "2024-01-31T06:30:00",
		"base+offset":    "2024-01-31T06:30:00",
		"short=%y%m%d":   "2024-01-31T00:00:00",
		"year+month":     "2024-02-01T00:00:00",
		"year+day":       "2024-01-30T00:00:00",
		"year+month+day": `day holds "30", which as %d gives no time`,
		"short":          "say so as in short=",
		"month+day":      "is not a time",
		"day+year":       "has no year",
		"d+hour":         "hour lies along m",
		"d+base":         "has to come first",
		"year+mnth":      "did you mean 'month'",
	} {
		if got := timesFrom("variable:"+source, dataset); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestTheAdviceOnAnUnclearClockWorks(t *testing.T) {
	dataset := holding(along("date", 20240131), along("time", 15))
	var got []string
	for _, choice := range regexp.MustCompile(`time=[%HMS]+`).FindAllString(timesFrom("variable:date+time",
		dataset), -1) {
		got = append(got, timesFrom("variable:date+"+choice, dataset))
	}
	if want := "[2024-01-31T15:00:00 2024-01-31T00:15:00 2024-01-31T00:00:15]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
	if suggestion := SuggestTimeFrom(dataset, "file.nc"); suggestion != "" {
		t.Errorf("suggested %s, which leaves out the time of day", suggestion)
	}
}

func TestTheTimeAtWhichAFileWasMadeIsNeverSuggested(t *testing.T) {
	attrs := ingestor.Attrs{"TIFFTAG_DATETIME": "2025:05:06 07:08:09", "date_created": "2025-05-06", "time": "2000"}
	if got := SuggestTimeFrom(&ingestor.Dataset{Attrs: attrs}, "dem_created_20250506.tif"); got != "" {
		t.Errorf("suggested %s", got)
	}
}

func FuzzTimeParts(f *testing.F) {
	f.Add("variable:a+b=%H%M", "<YYYYDDD,HHMMSS>", "2024-01-31", 2024031.0)
	f.Add("attribute:a=%y%j+year", "hhmm", "x_31Jan2024_t06z", 630.0)
	f.Fuzz(func(_ *testing.T, source, units, text string, value float64) {
		dataset := holding(ingestor.NewTextVariable("a", nil, nil, []string{text}, nil),
			with(along("b", value), "units", units),
			table("c", units, []int{1, 2}, int32(value), 0), table("d", units, []int{0, 3}),
			vector("e", "n", units, []int8{}))
		dataset.Attrs = ingestor.Attrs{"a": text, "year": value}
		timesFrom(source, dataset)
		SuggestTimeFrom(dataset, text[:min(len(text), 255)])
	})
}
