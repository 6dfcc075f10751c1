package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firecube/firecube/ingestor/engine/series"
	"github.com/firecube/firecube/ingestor/engine/source"
	"github.com/firecube/firecube/storage"
)

// prepareSeries reads the log before the inputs if one is a pattern, since the log has
// its stored files and perhaps its steps.
func (r *run) prepareSeries() error {
	hasTime := func(input string) bool {
		pattern, err := series.Parse(input)
		return err != nil || pattern.HasTime()
	}
	usesTimes := r.product.Discover == nil && slices.ContainsFunc(r.Inputs, hasTime)
	if r.Options.Options != (series.Options{}) && !usesTimes {
		return errors.New("--series-start, --series-end and --series-step are for files whose input has a field " +
			"such as {time:%Y%m%d}; add one, or leave them out")
	}
	if !slices.ContainsFunc(r.Inputs, series.Is) {
		return nil
	}
	if err := r.readLog(r.ctx); err != nil {
		return err
	}
	return r.recallSettings()
}

// withSeries adds to a query what its patterns need.
func (r *run) withSeries(query source.Query) source.Query {
	text := func(key string) string {
		if r.Values[key] == nil {
			return ""
		}
		return fmt.Sprint(r.Values[key])
	}
	query.Series = series.Values{
		Options: r.Options.Options, Steps: text(series.StepsKey), Members: text(series.MembersKey), Now: time.Now(),
	}
	if query.Sample = r.Sample; !r.Options.Force && !r.asksForMore() {
		r.uploads = &uploads{}
		query.Stored = r.storedVersion
	}
	var mutex sync.Mutex
	r.result.Absent = 0
	query.Absent = func(absence source.Absence) {
		mutex.Lock()
		defer mutex.Unlock()
		r.noteAbsence(absence)
	}
	return query
}

// storedVersion describes a file of which the product holds all that this run would write.
func (r *run) storedVersion(uri string) (version storage.Info, isStored bool) {
	record := r.manager.State().Items[uri]
	isOutdated := record != nil && record.ModTime < 0
	if record == nil || isOutdated || record.Planned || len(record.Missing) > 0 || record.Sidecars != "" {
		return version, false
	}
	if r.uploads.doubts(r.manager.State(), record) {
		return version, false
	}
	version = storage.Info{Size: record.Size, ETag: record.ETag}
	if record.ModTime != 0 {
		version.ModTime = time.Unix(0, record.ModTime).UTC()
	}
	return version, true
}

func (r *run) noteAbsence(absence source.Absence) {
	r.result.Absent += absence.Count
	// A watch meets the same files at every look.
	if r.absences[absence] {
		return
	}
	if r.absences == nil {
		r.absences = map[source.Absence]bool{}
	}
	r.absences[absence] = true
	logger := r.ctx.logger.With("count", absence.Count, "first", absence.First)
	logger.Info("files of the series are not there yet, and will be asked for again")
	if absence.Forbidden > 0 {
		logger.Warn("files of the series are forbidden, which may only mean that they are not there yet; "+
			"if they are, check the login", "forbidden", absence.Forbidden)
	}
	isNewCube := r.Template.Labelled() && len(r.manager.State().Items) == 0
	var lacking []string
	if absence.Overtaken && r.Values["time_step"] == nil {
		lacking = append(lacking, "--time-step")
	}
	if absence.LacksStart && r.Values["time_start"] == nil {
		lacking = append(lacking, "--time-start")
	}
	if isNewCube && len(lacking) > 0 {
		logger.Warn("a time of the series has no file, and a later one has; if it may still come, begin the cube " +
			"with " + strings.Join(lacking, " and ") + " to keep room for it")
	}
}
