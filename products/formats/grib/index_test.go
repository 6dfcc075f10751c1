package grib

import (
	"bytes"
	"slices"
	"testing"
)

func TestALineLeadsToEveryNameThatItsFieldMayHave(t *testing.T) {
	for _, test := range []struct{ line, has, lacks string }{
		{"1:0:d=2024010100:TMP:2 m above ground:anl:", "t2m", "u10"},
		{"1:0:d=2024010100:TMP:850 mb:6 hour fcst:", "t", "t2m"},
		{"1:0:d=2024010100:TMP:some new level:anl:", "t2m", "u"},
		{"1:0:d=2024010100:APCP:surface:0-6 hour acc fcst:", "tp", "t"},
		{"1.1:0:d=2024010100:UGRD:100 m above ground:anl:", "u100", "u10"},
		{"1:0:d=2024010100:MSLET:mean sea level:anl:", "mslet", "t"},
		{`{"levtype": "pl", "levelist": "500", "param": "t", "_offset": 0, "_length": 9}`, "t", "t2m"},
		{`{"levtype": "sfc", "param": "10u", "_offset": 0, "_length": 9}`, "u10", "v10"},
	} {
		lines, err := ParseIndex([]byte(test.line))
		if err != nil {
			t.Fatal(err)
		}
		mayBe := func(name string) bool {
			return slices.ContainsFunc(lines[0].Parameters, func(p *Parameter) bool { return p.Name == name })
		}
		if !mayBe(test.has) || mayBe(test.lacks) {
			t.Errorf("%s: may be %s: %v, may be %s: %v", test.line, test.has, mayBe(test.has), test.lacks, mayBe(test.lacks))
		}
	}
}

func FuzzIndex(f *testing.F) {
	file := sample(f, "packings.grib2")
	whole, _ := Scan(bytes.NewReader(file), int64(len(file)))
	f.Add([]byte("1:0:d=2024010100:TMP:850 mb:6 hour fcst:ENS=+1\n2:500:d=24010100:TMP:kpds5=11:"))
	f.Add([]byte(`{"levtype": "pl", "levelist": "500", "param": "t", "_offset": 0, "_length": 9}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		lines, err := ParseIndex(text)
		if err != nil {
			return
		}
		fields, err := ScanIndexed(bytes.NewReader(file), int64(len(file)), lines, func(Line) bool { return true })
		if err == nil && len(fields) != len(whole) {
			t.Errorf("an accepted index leads to %d of %d fields", len(fields), len(whole))
		}
	})
}
