package cf

import (
	"strings"
	"testing"
	"time"
)

var goodSteps = map[string]Step{
	"15min":    {Length: Duration(15 * time.Minute)},
	"1m":       {Length: Duration(time.Minute)},
	"1h30m":    {Length: Duration(90 * time.Minute)},
	"0.5d":     {Length: Duration(12 * time.Hour)},
	"1mo":      {Months: 1},
	"3 months": {Months: 3},
	"1y":       {Months: 12},
	"10 Years": {Months: 120},
	"1000y":    {Months: 12_000},
}

var badSteps = map[string]string{
	"1M":        "min or mo",
	"0mo":       "whole number",
	"1.5mo":     "whole number",
	"mo":        "whole number",
	"1001y":     "up to 1000y",
	"-1mo":      "1mo or 1y",
	"-1h":       "positive",
	"1ns":       "microseconds",
	"1y6mo":     "1mo or 1y",
	"99999999d": "length of time",
	"":          "length of time",
}

func TestStepsAreReadOrRefusedWithAdvice(t *testing.T) {
	for text, want := range goodSteps {
		var got Step
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("%q is %v (%v), want %v", text, got, err, want)
		}
	}
	for text, advice := range badSteps {
		if err := new(Step).UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%q gives %v, want an error with %q", text, err, advice)
		}
	}
}

// A step that is accepted goes into the log as text, and must come out the same.
func FuzzStep(f *testing.F) {
	for text := range goodSteps {
		f.Add(text)
	}
	for text := range badSteps {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var step, again Step
		if step.UnmarshalText([]byte(text)) != nil {
			return
		}
		if !step.IsZero() && step.Shortest() <= 0 {
			t.Fatalf("%q gives slots that are %d microseconds apart", text, step.Shortest())
		}
		logged, _ := step.MarshalText() // never fails
		if err := again.UnmarshalText(logged); err != nil || again != step {
			t.Fatalf("%q is logged as %q, which reads as %v (%v)", text, logged, again, err)
		}
	})
}

func TestABinHoldsItsTimeInEveryCalendar(t *testing.T) {
	for _, c := range []struct{ calendar, step, time, start, end string }{
		{"standard", "6h", "1969-12-31T17:59:59.5", "1969-12-31T12:00", "1969-12-31T18:00"},
		{"standard", "1d", "2024-02-29", "2024-02-29", "2024-03-01"},
		{"standard", "1mo", "1582-10-20", "1582-10-01", "1582-11-01"},
		{"noleap", "1d", "2024-02-28T23:00", "2024-02-28", "2024-03-01"},
		{"360_day", "3mo", "1850-02-30", "1850-01-01", "1850-04-01"},
		{"julian", "10y", "1899-12-31", "1890-01-01", "1900-01-01"},
	} {
		var step Step
		calendar, err := ParseCalendar(c.calendar)
		if err != nil || step.UnmarshalText([]byte(c.step)) != nil {
			t.Fatal(c, err)
		}
		at, _ := calendar.Parse(c.time)
		wantStart, _ := calendar.Parse(c.start)
		wantEnd, _ := calendar.Parse(c.end)
		if start, end := step.Bin(calendar, at); start != wantStart || end != wantEnd {
			t.Errorf("%v: the bin is from %s to %s", c, calendar.Format(start), calendar.Format(end))
		}
	}
}
