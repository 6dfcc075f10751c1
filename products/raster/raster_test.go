package raster

import (
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

func TestDatesComeFromTagsOrTheName(t *testing.T) {
	const written = "TIFFTAG_DATETIME=2025:05:06 07:08:09"
	for _, c := range []struct{ name, tag, want string }{
		{"dem.tif", "", ""},
		{"dem.tif", written, ""},
		{"chirps.1981.01.02.tif", written, "1981-01-02T00:00:00"},
		{"rain_25-04-2024.tif", written, "2024-04-25T00:00:00"},
		{"rain_20240403T06.tif", "DATE=2024-04-03", "2024-04-03T06:00:00"},
		{"LC08_20180131_20180207.tif", "ACQUISITIONDATETIME=2018-01-31 15:30:00", "2018-01-31T15:30:00"},
		{"LC08_20180131_20180207.tif", "", ""},
		{"rain_03-04-2024.tif", "", "ambiguous"},
		{"cover_2015.tif", written, "2015-01-01T00:00:00"},
		{"rain_20240403.tif", "datetime=2024-04-05T00:00:00Z", "ambiguous"},
	} {
		key, value, _ := strings.Cut(c.tag, "=")
		dataset := &ingestor.Dataset{Attrs: ingestor.Attrs{key: value}, Variables: []*ingestor.Variable{{Attrs: ingestor.Attrs{}}}}
		got := ""
		if err := addTime(dataset, c.name); err != nil {
			got = "ambiguous"
		} else if axis, _ := (cf.TimeOptions{}).FindAxis(dataset, c.name); axis != nil {
			got = axis.Calendar.Format(axis.Times[0])
		}
		if got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.name, c.tag, got, c.want)
		}
	}
}

func TestNoDataIsAValueOfTheType(t *testing.T) {
	for _, c := range []struct {
		text string
		kind ingestor.DataType
		want any
	}{
		{"-9999.0", ingestor.Int16, int64(-9999)}, {"-9999", ingestor.Uint8, nil}, {"nan", ingestor.Int32, nil},
		{"18446744073709551615", ingestor.Uint64, uint64(1<<64 - 1)}, {"-3.40282e+38", ingestor.Float32, float32(-3.4028234663852886e+38)},
		{"2147483647", ingestor.Float32, float32(1 << 31)},
	} {
		if got, err := noData(c.text, c.kind); err != nil || got != c.want {
			t.Errorf("%s as %s: got %v, %v", c.text, c.kind, got, err)
		}
	}
}
