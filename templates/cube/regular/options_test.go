package regular

import (
	"strings"
	"testing"
	"time"
)

var steps = map[string]Step{
	"15min":    {length: Duration(15 * time.Minute)},
	"1m":       {length: Duration(time.Minute)},
	"1h30m":    {length: Duration(90 * time.Minute)},
	"0.5d":     {length: Duration(12 * time.Hour)},
	"1mo":      {months: 1},
	"3 months": {months: 3},
	"1y":       {months: 12},
	"10 Years": {months: 120},
	"1000y":    {months: 12_000},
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
	for text, want := range steps {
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
	for text := range steps {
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
		if !step.IsZero() && step.shortest() <= 0 {
			t.Fatalf("%q gives slots that are %d microseconds apart", text, step.shortest())
		}
		logged, _ := step.MarshalText() // never fails
		if err := again.UnmarshalText(logged); err != nil || again != step {
			t.Fatalf("%q is logged as %q, which reads as %v (%v)", text, logged, again, err)
		}
	})
}
