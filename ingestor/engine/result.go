package engine

import (
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/counting"
)

// Result is what a run planned and did.
type Result struct {
	RunID string
	telemetry.Labels
	Target  string
	Workers int
	// BatchSize is the most items that a batch held.
	BatchSize int

	// Plan is nil if the run ended before it had one.
	Plan         *contract.Plan
	PlannedItems int
	// PlannedBytes is the template's estimate of the work, and PlannedInput the items' size.
	PlannedBytes, PlannedInput int64

	// Items were ingested, and Skipped were in the product already.
	Items, Skipped         int
	Failed                 []chunkmanager.Failure
	Batches, BatchesFailed int
	HookFailures           int
	InputBytes             int64
	// TooOld counts the items that keep_last has left out, and Deleted the steps or rows that it has deleted.
	TooOld  int
	Deleted int64
	// Outside counts the items that have nothing in the bbox.
	Outside int
	// Absent counts the files of a series that are not there yet.
	Absent int
	chunkmanager.Extent
	// Masked counts the values that became missing because they were outside a valid range.
	Masked int64
	// Objects counts those written, metadata included.
	Objects int64
	Storage counting.Counts

	Total, CPU, Resume, Planning, Writing Seconds
}

// Seconds is time spent.
type Seconds float64

// time counts until the function that it returns is called.
func (s *Seconds) time() func() {
	start := time.Now()
	return func() { *s += Seconds(time.Since(start).Seconds()) }
}

func (r *Result) describePlan(plan *contract.Plan) {
	r.Plan = plan
	for _, batch := range plan.Batches {
		r.PlannedItems += len(batch.Items)
		r.PlannedBytes += batch.Bytes
		for _, item := range batch.Items {
			r.PlannedInput += item.Size
		}
	}
}

func (r *Result) addBatch(batch contract.Batch, extent chunkmanager.Extent, tooOld int) {
	r.Batches++
	r.BatchSize = max(r.BatchSize, len(batch.Items))
	r.Items, r.TooOld = r.Items+len(batch.Items)-tooOld, r.TooOld+tooOld
	for _, item := range batch.Items {
		r.InputBytes += item.Size
	}
	r.Add(extent)
}

// Measure is one figure of a run, by its names in Python Firecube.
type Measure struct {
	// Key names it in the run's JSON. Metric is its name after firecube_, and ends in _total for a counter.
	Key, Metric string
	Value       float64
}

// Measures lists the run's figures.
func (r *Result) Measures() []Measure {
	return []Measure{
		{"workers", "pipeline_workers", float64(r.Workers)},
		{"batch_size", "pipeline_batch_size", float64(r.BatchSize)},
		{"batches_total", "pipeline_batches_total", float64(r.Batches + r.BatchesFailed)},
		{"batches_failed", "pipeline_batches_failed_total", float64(r.BatchesFailed)},
		{"hook_failures", "pipeline_hook_failures_total", float64(r.HookFailures)},
		{"files_processed", "files_processed_total", float64(r.Items)},
		{"files_skipped", "files_skipped_total", float64(r.Skipped)},
		{"files_too_old", "files_too_old_total", float64(r.TooOld)},
		{"files_outside", "files_outside_total", float64(r.Outside)},
		{"rows_deleted", "rows_deleted_total", float64(r.Deleted)},
		{"files_absent", "files_absent", float64(r.Absent)},
		{"files_failed", "files_failed_total", float64(len(r.Failed))},
		{"bytes_ingested", "bytes_ingested_total", float64(r.InputBytes)},
		{"rows_processed", "rows_processed_total", float64(r.Rows)},
		{"values_outside_valid_range", "values_outside_valid_range_total", float64(r.Masked)},
		{"duration_total_s", "run_duration_seconds", float64(r.Total)},
		{"duration_pipeline_s", "pipeline_duration_seconds", float64(r.Planning + r.Writing)},
		{"duration_batch_creation_s", "pipeline_batch_creation_duration_seconds", float64(r.Planning)},
		{"duration_processing_s", "pipeline_batch_duration_seconds", float64(r.Writing)},
		{"duration_cpu_s", "pipeline_cpu_duration_seconds", float64(r.CPU)},
		{"cpu_utilization_estimate", "pipeline_cpu_utilization_estimate", float64(r.CPU / max(r.Total, 1e-9))},
		{"non_cpu_wait_s", "pipeline_non_cpu_wait_seconds", float64(max(r.Total-r.CPU, 0))},
		{"resume_guard_enforce_duration_s", "resume_guard_enforce_duration_seconds", float64(r.Resume)},
		{"storage_client_requests", "storage_client_requests_total", float64(r.Storage.Requests)},
		{"storage_client_errors", "storage_client_errors_total", float64(r.Storage.Errors)},
		{"storage_client_bytes_read", "storage_client_bytes_read_total", float64(r.Storage.BytesRead)},
		{"storage_client_bytes_written", "storage_client_bytes_written_total", float64(r.Storage.BytesWritten)},
		{"storage_client_latency_s_total", "storage_client_latency_seconds", r.Storage.Latency.Seconds()},
	}
}
