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
