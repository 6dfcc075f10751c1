package raster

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
	"acquisitiondatetime", "acquisition_datetime", "acquisition_time", "sensing_time", "datetime",
	"time_coverage_start", "nc_global#time_coverage_start", "time", "acquisition_date", "date_acquired", "date",
}

// clockTags hold the time of day for a tag that has only a date.
var clockTags = map[string]string{
	"date": "time", "acquisition_date": "acquisition_time", "date_acquired": "scene_center_time",
}

// dating is a time that a file offers, with the time_from value that takes it.
type dating struct {
	time   cf.Time
	source string
	// doubtful says that a user has to confirm it.
	doubtful bool
}

// addTime gives the dataset its times, if its bands, its tags and its name leave no doubt of them.
// With no date, several, or only a doubtful year or month, it has no time, and can be converted alone.
func addTime(dataset *ingestor.Dataset, name string) error {
	bands := timesOfBands(dataset)
	if bands != nil && len(bands.Dims) > 0 {
		makeBandsTimes(dataset, bands)
		return nil
	}
	candidates := datings(dataset, name)
	switch {
	case len(candidates) > 1 || len(candidates) == 1 && candidates[0].doubtful:
		return doubt(candidates)
	case len(candidates) == 1:
		units := cf.Units{Step: time.Second, Epoch: candidates[0].time, Calendar: cf.Standard}
		attrs := ingestor.Attrs{"standard_name": "time", "units": units.String()}
		addCoordinate(dataset, dataset.Variables[0], ingestor.NewVariable("time", nil, nil, []int64{0}, attrs))
	case bands != nil:
		addCoordinate(dataset, dataset.Variables[0], bands)
	default:
		return nil
	}
	dataset.Time = "time"
	return nil
}

func doubt(candidates []dating) error {
	var choices []string
	for _, c := range candidates {
		choices = append(choices, fmt.Sprintf("--time-from '%s' for %s", c.source, cf.Standard.Format(c.time)))
	}
	return fmt.Errorf("its time is in doubt; add %s (if an earlier release gave such files other times, "+
		"ingest them all into a new target)", strings.Join(choices, " or "))
}

func datings(dataset *ingestor.Dataset, name string) []dating {
	named := cf.TimesInName(name)
	if tagged, found := taggedTime(dataset); found {
		return reconcile(tagged, slices.DeleteFunc(named, cf.NamedTime.IsYear))
	}
	found := readings(named...)
	written, err := cf.Standard.Parse(dataset.Attrs.Text("TIFFTAG_DATETIME"))
	if err == nil && len(named) == 1 && written.Go().Year() == found[0].time.Go().Year() {
		// The first release took this tag if it had the year of a name that it could not read.
		wasRead := strings.Contains(named[0].Pattern, "%m") || strings.Contains(named[0].Pattern, "%j")
		found[0].doubtful = found[0].doubtful || !wasRead
	}
	isSure := len(found) == 1 && !found[0].doubtful
	if len(named) != 1 || !isSure && !named[0].HasDay() {
		return nil
	}
	return found
}

func readings(named ...cf.NamedTime) []dating {
	var found []dating
	for _, n := range named {
		found = append(found, dating{n.Time, "filename:" + n.Pattern, n.Doubtful})
		found = append(found, readings(n.Others...)...)
	}
	return found
}

// reconcile returns the one time on which a tag and a name agree, or else all that they offer.
func reconcile(tagged dating, named []cf.NamedTime) []dating {
	period := func(t cf.Time, n cf.NamedTime) string {
		if n.HasDay() {
			return t.Go().Format(time.DateOnly)
		}
		return t.Go().Format("2006-01")
	}
	for _, date := range named {
		agrees := func(n cf.NamedTime) bool { return period(n.Time, n) == period(tagged.time, n) }
		if !agrees(date) && !slices.ContainsFunc(date.Others, agrees) {
			continue
		}
		if isMidnight := tagged.time.Go().Truncate(cf.Day).Equal(tagged.time.Go()); isMidnight && date.HasDay() {
			differs := func(d dating) bool { return !agrees(cf.NamedTime{Time: d.time, Pattern: date.Pattern}) }
			return slices.DeleteFunc(readings(date), differs) // the name may add the hour
		}
		return []dating{tagged}
	}
	return append(readings(named...), tagged)
}

// taggedTime reads the most telling tag that holds a date.
func taggedTime(dataset *ingestor.Dataset) (dating, bool) {
	keys := slices.Sorted(maps.Keys(dataset.Attrs))
	spelled := func(tag string) string {
		i := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, tag) })
		if i < 0 || tag == "" {
			return ""
		}
		return keys[i]
	}
	for _, tag := range acquisitionTags {
		key := spelled(tag)
		text := dataset.Attrs.Text(key)
		date, err := cf.Standard.Parse(text)
		isPlausible := date.Go().Year() >= 1850 && date.Go().Year() < 2200
		if key == "" || err != nil || len(text) < len("20240131") || !isPlausible {
			continue
		}
		if clock := spelled(clockTags[tag]); clock != "" {
			if whole, found := joinTags(dataset, key+"+"+clock); found && whole.time != date {
				return whole, true
			}
		}
		return dating{time: date, source: "attribute:" + key}, true
	}
	return dating{}, false
}

// joinTags reads a date and a time of day from two tags. The first release read only the date,
// so the time needs confirming. ecCodes writes 06:00 as 600.
func joinTags(dataset *ingestor.Dataset, keys string) (dating, bool) {
	for _, source := range []string{"attribute:" + keys, "attribute:" + keys + "=%H%M"} {
		if axis, err := (cf.TimeOptions{TimeFrom: source}).FindAxis(dataset, ""); err == nil {
			return dating{axis.Times[0], source, true}, true
		}
	}
	return dating{}, false
}
