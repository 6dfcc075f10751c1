package cf

import "testing"

func TestRangeEndsWithItsLastDayUnlessThatHasATime(t *testing.T) {
	const whole = "2024-10-31T23:59:59.999999999"
	for to, want := range map[string]string{
		"2024-10-31": whole, " 20241031 ": whole, "31-OCT-2024": whole,
		"2024-10-31T00:00": "2024-10-31T00:00:00", "202410311200": "2024-10-31T12:00:00",
	} {
		r, err := Standard.ParseRange("", to)
		if got := Standard.Format(r.Last); err != nil || got != want || !r.Contains(r.Last) || r.Contains(r.Last.Add(1)) || r.Contains(Missing) {
			t.Errorf("%s: got %s and %v, want %s", to, got, err, want)
		}
	}
}

func TestARangeIncludesAllOfItsLastDayMonthOrYear(t *testing.T) {
	for to, want := range map[string]string{
		"2024": "2024-12-31T23:59:59.999999999", "2024-02": "2024-02-29T23:59:59.999999999", "2024-032": "2024-02-01T23:59:59.999999999",
		"20240201": "2024-02-01T23:59:59.999999999", "2024-02-01Z": "2024-02-01T23:59:59.999999999", "2024-02-01T06": "2024-02-01T06:00:00",
	} {
		if r, err := Standard.ParseRange("", to); err != nil || Standard.Format(r.Last) != want {
			t.Errorf("%s ends at %s (%v), want %s", to, Standard.Format(r.Last), err, want)
		}
	}
}

func FuzzRange(f *testing.F) {
	for _, text := range []string{"2024-01:2024-03", "2024-01-31T06:00:2025", ":2024", "20240101..20240131Z"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		from, to, found := SplitRange(text)
		if !found {
			return
		}
		for _, calendar := range calendars {
			if r, err := calendar.ParseRange(from, to); err == nil && !r.Contains(r.Last) {
				t.Errorf("%q is accepted, and lacks its own end", text)
			}
		}
	})
}
