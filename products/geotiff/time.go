package geotiff

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// acquisitionTags date the data, the most telling first. TIFFTAG_DATETIME is not
// among them, as most writers put there when they made the file.
var acquisitionTags = []string{
	"acquisitiondatetime", "acquisition_datetime", "acquisition_time", "sensing_time", "datetime", "time_coverage_start",
	"nc_global#time_coverage_start", "time", "acquisition_date", "date_acquired", "date",
}

// dating is a time that a file offers, with the time_from value that takes it.
type dating struct {
	time   cf.Time
	source string
}

// addTime gives the dataset a scalar time, if its tags and its name leave no doubt of one.
func addTime(dataset *ingestor.Dataset, name string) error {
	candidates := datings(dataset.Attrs, name)
	if len(candidates) > 1 {
		var choices []string
		for _, c := range candidates {
			choices = append(choices, fmt.Sprintf("time_from='%s' for %s", c.source, cf.Standard.Format(c.time)))
		}
		return fmt.Errorf("its date is ambiguous; set %s", strings.Join(choices, " or "))
	}
	for _, only := range candidates {
		units := cf.Units{Step: time.Second, Epoch: only.time, Calendar: cf.Standard}
		addCoordinate(dataset, dataset.Variables[0], ingestor.NewVariable("time", nil, nil, []int64{0}, ingestor.Attrs{"standard_name": "time", "units": units.String()}))
		dataset.Time = "time"
	}
	return nil
}

func datings(attrs ingestor.Attrs, name string) []dating {
	var named []dating
	for _, found := range cf.TimesInName(name) {
		named = append(named, dating{found.Time, "filename:" + found.Pattern})
	}
	if tagged := tagDatings(attrs, acquisitionTags...); tagged != nil {
		sameDay := func(d dating) bool { return d.time.Go().Truncate(cf.Day).Equal(tagged[0].time.Go().Truncate(cf.Day)) }
		i := slices.IndexFunc(named, sameDay)
		if i >= 0 && tagged[0].time.Seconds%86400 == 0 { // the name may add the hour
			return named[i : i+1]
		}
		if i >= 0 || named == nil {
			return tagged[:1]
		}
		return append(named, tagged[0])
	}
	if named != nil {
		return named
	}
	return looseDatings(attrs, name)
}

// looseDatings reads a name with its year last, and only then trusts TIFFTAG_DATETIME.
func looseDatings(attrs ingestor.Attrs, name string) []dating {
	var found []dating
	try := func(pattern string) {
		t, ok := cf.FindTime(name, pattern)
		if year := t.Go().Year(); ok && year >= 1950 && year < 2100 && !slices.ContainsFunc(found, func(d dating) bool { return d.time == t }) {
			found = append(found, dating{t, "filename:" + pattern})
		}
	}
	for _, pattern := range []string{"%d-%m-%Y", "%m-%d-%Y", "%d_%m_%Y", "%m_%d_%Y", "%d.%m.%Y", "%m.%d.%Y"} {
		try(pattern)
	}
	written := tagDatings(attrs, "tifftag_datetime")
	if found != nil || written == nil {
		return found
	}
	if try("%Y"); found != nil && found[0].time.Go().Year() == written[0].time.Go().Year() {
		found = nil
	}
	return append(found, written...)
}

func tagDatings(attrs ingestor.Attrs, tags ...string) []dating {
	var found []dating
	keys := slices.Sorted(maps.Keys(attrs))
	for _, tag := range tags {
		for _, key := range keys {
			if text := attrs.Text(key); strings.EqualFold(key, tag) && len(text) >= len("20240131") {
				if t, err := cf.Standard.Parse(text); err == nil && t.Go().Year() >= 1850 && t.Go().Year() < 2200 {
					found = append(found, dating{t, "attribute:" + key})
				}
			}
		}
	}
	return found
}
