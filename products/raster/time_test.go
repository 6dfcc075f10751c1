package raster

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

func tagged(tags ingestor.Attrs) *ingestor.Dataset {
	return &ingestor.Dataset{Attrs: tags, Variables: []*ingestor.Variable{{Name: "band_data", Attrs: ingestor.Attrs{}}}}
}

// timeOf returns the time that a file gets with a value of time_from, which may be empty.
func timeOf(name, source string, tags ingestor.Attrs) (string, error) {
	dataset := tagged(tags)
	if source == "" {
		if err := addTime(dataset, name); err != nil {
			return "", err
		}
	}
	axis, err := cf.TimeOptions{TimeFrom: source}.FindAxis(dataset, name)
	if axis == nil {
		return "", err
	}
	return strings.TrimSuffix(axis.Calendar.Format(axis.Times[0]), "T00:00:00"), nil
}

// The first release gave each of these files the time in the column named so.
func TestWhatTheFirstReleaseMisdatedIsRefusedWithAdviceThatWorks(t *testing.T) {
	for _, c := range []struct {
		name               string
		tags               ingestor.Attrs
		firstRelease, want string
	}{
		{"3IMERG.20240115-S123000-E125959.0750.V07B.tif", nil, "2024-01-15", "2024-01-15T12:30:00"},
		{"x_2024-12-5.tif", nil, "2024-12-01", "2024-12-05"},
		{"x_20240131_1000m.tif", nil, "2024-01-31T10:00:00", "2024-01-31"},
		{"x_20240131_06.tif", nil, "2024-01-31", "2024-01-31T06:00:00"},
		{"x_25-04-2024_0630.tif", nil, "2024-04-25", "2024-04-25T06:30:00"},
		{"tuv.tiff", ingestor.Attrs{"date": "20200513", "time": "1200"}, "2020-05-13", "2020-05-13T12:00:00"},
		{"tuv.tiff", ingestor.Attrs{"date": "20200513", "time": "600"}, "2020-05-13", "2020-05-13T06:00:00"},
		{"x_20200513.tif", ingestor.Attrs{"date": "20200513", "time": "1200"}, "2020-05-13", "2020-05-13T12:00:00"},
		{"cover_2025.tif", ingestor.Attrs{"TIFFTAG_DATETIME": "2025:05:06 07:08:09"}, "2025-05-06T07:08:09",
			"2025-01-01"},
	} {
		got, err := timeOf(c.name, "", c.tags)
		source := cf.SuggestTimeFrom(tagged(c.tags), c.name) // the cube's advice for a file with no time
		if advice := regexp.MustCompile(`--time-from '(.*?)'.*new target`).FindStringSubmatch(fmt.Sprint(err)); advice != nil {
			source = advice[1]
		} else if got != "" || err != nil {
			t.Errorf("%s: got %s, %v; a cube that holds %s would grow", c.name, got, err, c.firstRelease)
		}
		if got, err := timeOf(c.name, source, c.tags); got != c.want {
			t.Errorf("%s with %s: got %s, %v; want %s", c.name, source, got, err, c.want)
		}
	}
}

func TestTimesThatNeedNoOption(t *testing.T) {
	for _, c := range []struct {
		name string
		tags ingestor.Attrs
		want string
	}{
		{"lcmap_tiny_cog_2019.tif", nil, "2019-01-01"},
		{"201404_13SED190110_201404_0x1500m_CL_1.tif", nil, "2014-04-01"},
		{"loss_2001_2020.tif", nil, ""},
		{"mosaic_201404_201409.tif", nil, ""},
		{"tuv.tiff", ingestor.Attrs{"date": "20200513", "time": "0"}, "2020-05-13"},
		{"rain_202401.tif", ingestor.Attrs{"datetime": "2024-01-16T12:00:00Z"}, "2024-01-16T12:00:00"},
		{"wgs1984.tif", ingestor.Attrs{"date": "2024-01-31"}, "2024-01-31"},
	} {
		if got, err := timeOf(c.name, "", c.tags); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}
