package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/counting"
)

// meter keeps a run's result and metrics current. A watch's runs share a store
// and a recorder, so both are dealt with as differences.
type meter struct {
	start    time.Time
	cpu      time.Duration
	storage  counting.Counts
	objects  int64
	reported map[string]float64
}

func (r *run) startMeter() {
	r.meter = meter{time.Now(), telemetry.CPUTime(), r.store.Counts(), r.objects.Load(), map[string]float64{}}
	r.result = Result{RunID: r.id, Labels: r.Labels(), Target: r.Store.URI(), Workers: r.Options.Workers}
	r.Recorder.SetRun(r.id)
}

// measure runs after every commit, so that a long run can be followed.
func (r *run) measure() {
	m, now := &r.meter, r.store.Counts()
	r.result.OutputFormat = r.Template.Format() // the log may have named a variant since the start
	r.result.Total = Seconds(time.Since(m.start).Seconds())
	r.result.CPU = Seconds((telemetry.CPUTime() - m.cpu).Seconds())
	r.result.HookFailures += int(r.hookFailures.Swap(0))
	r.result.Masked += r.masked.Swap(0)
	r.result.Objects = r.objects.Load() - m.objects
	r.result.Storage = counting.Counts{
		Requests: now.Requests - m.storage.Requests, Errors: now.Errors - m.storage.Errors,
		Latency:   now.Latency - m.storage.Latency,
		BytesRead: now.BytesRead - m.storage.BytesRead, BytesWritten: now.BytesWritten - m.storage.BytesWritten,
	}
	for _, measure := range r.result.Measures() {
		if strings.HasSuffix(measure.Metric, "_total") {
			r.Recorder.Count(measure.Metric, measure.Value-m.reported[measure.Metric])
			m.reported[measure.Metric] = measure.Value
		} else {
			r.Recorder.Gauge(measure.Metric, measure.Value)
		}
	}
	if newest, known := r.newestData(); known {
		r.Recorder.Gauge(telemetry.NewestData, float64(newest.Unix()))
	}
}

func (r *run) stopMeter(err error) {
	r.measure()
	succeeded := 0.0
	if err == nil && len(r.result.Failed) == 0 {
		succeeded = 1
	}
	r.Recorder.Gauge("run_success", succeeded)
	r.Recorder.Gauge("run_end_timestamp_seconds", float64(time.Now().Unix()))
}

// newestData is the latest data time that any run has ingested, not only this one.
func (r *run) newestData() (time.Time, bool) {
	if r.manager == nil {
		return time.Time{}, false
	}
	newest := ""
	for _, span := range r.manager.State().Spans {
		if span.Cleanup == "" {
			newest = max(newest, span.TimeMax)
		}
	}
	// time.Parse would refuse 30 February, which a model's calendar has.
	var year, month, day, hour, minute, second int
	fields, _ := fmt.Sscanf(newest, "%d-%d-%dT%d:%d:%d", &year, &month, &day, &hour, &minute, &second)
	return time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC), fields >= 3
}
