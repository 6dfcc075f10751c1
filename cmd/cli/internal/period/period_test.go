package period

import "testing"

func TestEndsAreSpelledAsTheLogSpellsTimes(t *testing.T) {
	const dayEnd = "T23:59:59.999999999"
	for text, want := range map[string][2]string{
		"2024-01-01:2024-01-31":                     {"2024-01-01T00:00:00", "2024-01-31" + dayEnd},
		"2024-1-2:20240103":                         {"2024-01-02T00:00:00", "2024-01-03" + dayEnd},
		"2024-01-01T06:30+02:00/2024-01-02T12:00Z":  {"2024-01-01T04:30:00", "2024-01-02T12:00:00"},
		":2024-03-01T00:30+01:00":                   {"", "2024-02-29T23:30:00"},
		"2024-02-30T06:30:":                         {"2024-02-30T06:30:00", ""},
		"2024-01-01 06:30:00.5 .. 2024-01-02 12:00": {"2024-01-01T06:30:00.5", "2024-01-02T12:00:00"},
		"2024-02-10:2024-02":                        {"2024-02-10T00:00:00", "2024-02-30" + dayEnd},
		"2024-01-01T06:30":                          {},
		"2024-02-01:2024-01-01":                     {},
		"2024-01-01:2024-13-01":                     {},
		"2024/01/02":                                {},
		"01/02/2024":                                {},
		":":                                         {},
	} {
		got, err := Parse(text)
		if [2]string{got.first, got.last} != want || (err != nil) != (want == [2]string{}) {
			t.Errorf("%s: got %+v and %v, want %q", text, got, err, want)
		}
	}
}

func FuzzWhatIsAcceptedMakesSense(f *testing.F) {
	for _, seed := range []string{"2024-01-01:2024-02", ":2024-03-01T00:30+01:00", "30d", "1h30m"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Parse(text); err == nil && p.first != "" && !p.Contains(p.first) {
			t.Errorf("%+v lacks its own start", p)
		}
		var age Age
		if age.Set(text) == nil && age < 0 {
			t.Errorf("%q is the age %d", text, age)
		}
	})
}
