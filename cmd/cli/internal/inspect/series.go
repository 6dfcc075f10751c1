package inspect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/firecube/firecube/ingestor/engine/series"
	"github.com/firecube/firecube/ingestor/engine/source"
)

const seriesStart = "series_start"

// SampledFiles is how many files of a series are looked at, as each may be a large download.
const SampledFiles = triedItems

// recentAges are how far back a series is searched that has no series_start, and mostGuesses bounds each search.
var recentAges = []time.Duration{time.Hour, 48 * time.Hour, 14 * 24 * time.Hour, 400 * 24 * time.Hour}

const mostGuesses = 500

// CompleteSeries returns the query that finds a location's files. If it is a pattern, the options gain
// what that needs and they lack, and the notes say so.
func CompleteSeries(
	ctx context.Context, files *source.Source, location string, options map[string]any,
) (query source.Query, notes []string, _ error) {
	query = source.Query{Inputs: []string{location}}
	if !series.Is(location) {
		return query, nil, nil
	}
	pattern, err := series.Parse(location)
	if err != nil {
		return query, nil, err
	}
	notes = append(notes, fmt.Sprintf("This is a series, of which at most %d files were looked at.", SampledFiles))
	for _, key := range series.Keys(query.Inputs) {
		if options[key] == nil {
			options[key] = map[string]string{series.StepsKey: "0", series.MembersKey: "1"}[key]
			note := fmt.Sprintf("The command takes only one of its %s; list them all, as in --%[1]s 0-48/3.", key)
			notes = append(notes, note)
		}
	}
	query.Sample = SampledFiles
	if query.Series, err = seriesValues(options); err != nil || !pattern.HasTime() || options[seriesStart] != nil {
		return query, notes, err
	}
	for _, age := range recentAges {
		query.Series.SeriesStart = fmt.Sprintf("-%.0fh", age.Hours())
		addresses, err := pattern.Expand(query.Series)
		if err != nil || len(addresses) > mostGuesses {
			break
		}
		if _, err := files.Discover(ctx, query); err == nil {
			options[seriesStart] = addresses[0].Time.Format("2006-01-02T15:04")
			notes = append(notes, "The command begins with recent files; give --series-start for earlier ones.")
			return query, notes, nil
		} else if !errors.Is(err, source.ErrEmptySeries) {
			return query, nil, err
		}
	}
	return query, nil, errors.New("no recent file of the series was found; give its first time, " +
		"as in --series-start 2024-01-01")
}

func seriesValues(options map[string]any) (values series.Values, err error) {
	text := func(key string) string {
		given, _ := options[key].(string)
		return given
	}
	values = series.Values{Steps: text(series.StepsKey), Members: text(series.MembersKey), Now: time.Now()}
	values.SeriesStart, values.SeriesEnd = text(seriesStart), text("series_end")
	if step := text("series_step"); step != "" {
		if err = values.SeriesStep.UnmarshalText([]byte(step)); err != nil {
			err = fmt.Errorf("series_step: %w", err)
		}
	}
	return values, err
}
