// Package inspect describes a product or a source file from its metadata and a bounded sample of its data.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/cmd/cli/internal/coverage"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/cube/sink"
	"github.com/firecube/firecube/templates/table"
)

// recentRuns is how many runs a report lists.
const recentRuns = 20

// Report describes a cube, a table or a source.
type Report struct {
	URI  string `json:"uri"`
	Name string `json:"name"`
	// Kind is cube, table or source.
	Kind string `json:"kind"`
	// Format is zarr, parquet or the product that reads a source.
	Format     string `json:"format"`
	ZarrFormat int    `json:"zarr_format,omitempty"`
	// PyramidLevels counts the coarser levels of a cube, which the rest of the report leaves out.
	PyramidLevels int `json:"pyramid_levels,omitempty"`
	// Items are those ingested, or those found in a source, and InputBytes is their size.
	Items      int   `json:"items"`
	InputBytes int64 `json:"input_bytes"`
	Size
	Rows  int64 `json:"rows,omitempty"`
	Parts int   `json:"parts,omitempty"`
	// SampledRows is how many rows the columns' summaries are of.
	SampledRows int64                `json:"sampled_rows,omitempty"`
	Times       []*coverage.Coverage `json:"times"`
	Dimensions  []Dimension          `json:"dimensions,omitempty"`
	Variables   []*Variable          `json:"variables,omitempty"`
	Columns     []*Column            `json:"columns,omitempty"`
	Attrs       map[string]string    `json:"attributes,omitempty"`
	*History
	// Described is the item of a source that the report is of, and Command ingests the source.
	Described string   `json:"described,omitempty"`
	Command   string   `json:"command,omitempty"`
	Notes     []string `json:"notes,omitempty"`

	// Dataset reads a cube. Places are a sample of a table's longitudes and latitudes.
	Dataset *ingestor.Dataset `json:"-"`
	Places  [][2]float64      `json:"-"`
	// axes are by the path of their dimension.
	axes      map[string]timeAxis
	store     storage.Store
	cube      *sink.Stored
	hierarchy *zarr.Hierarchy
	table     *table.Description
	rows      *rows
	advice    tableAdvice
}

// Size is how much data there is, decoded and as stored.
type Size struct {
	Bytes       int64   `json:"decoded_bytes,omitempty"`
	StoredBytes int64   `json:"stored_bytes,omitempty"`
	Ratio       float64 `json:"ratio,omitempty"`
	// Estimated is set where a sample stands for the whole.
	Estimated bool `json:"estimated,omitempty"`
}

func (s *Size) add(other Size) {
	s.Bytes += other.Bytes
	s.StoredBytes += other.StoredBytes
	s.Estimated = s.Estimated || other.Estimated
	if s.StoredBytes > 0 {
		s.Ratio = float64(s.Bytes) / float64(s.StoredBytes)
	}
}

// History is what a product's log says of its runs.
type History struct {
	RunCount int `json:"run_count"`
	// Runs are the latest, the newest first.
	Runs   []Run                  `json:"runs"`
	Failed []chunkmanager.Failure `json:"failed_items"`
}

// Run is one run and what it committed.
type Run struct {
	ID     string `json:"run_id"`
	Plugin string `json:"plugin"`
	// Status is complete, failed, abandoned, running or dead.
	Status  string    `json:"status"`
	Started time.Time `json:"started_at"`
	Seconds float64   `json:"seconds"`
	Items   int       `json:"items"`
	Reason  string    `json:"reason,omitempty"`
	chunkmanager.Extent
}

// Open describes a cube or a table from its log. Measure adds what takes a look at the data.
func Open(ctx context.Context, manager *chunkmanager.Manager) (*Report, error) {
	state, store := manager.State(), manager.Store()
	r := &Report{
		URI: store.URI(), Name: path.Base(store.URI()), Format: state.Format,
		Times: []*coverage.Coverage{}, store: store,
	}
	for _, item := range state.Items {
		if !item.Aged.Wholly {
			r.Items++
			r.InputBytes += item.Size
		}
	}
	describe := r.describeTable
	if contract.PlainFormat(state.Format) == cube.Format {
		describe = r.describeCube
	}
	if err := describe(ctx, state); err != nil {
		return nil, fmt.Errorf("%s: %w", r.URI, err)
	}
	return r, r.addHistory(ctx, manager)
}

// Measure adds the sizes and, for a table, the summaries and times.
func (r *Report) Measure(ctx context.Context) error {
	if r.table != nil {
		return r.measureTable(ctx)
	}
	return r.measureCube(ctx)
}

func (r *Report) addHistory(ctx context.Context, manager *chunkmanager.Manager) error {
	state := manager.State()
	r.History = &History{RunCount: len(state.Runs), Runs: []Run{}}
	r.Failed = slices.AppendSeq([]chunkmanager.Failure{}, maps.Values(state.Failed))
	slices.SortFunc(r.Failed, func(a, b chunkmanager.Failure) int { return strings.Compare(a.URI, b.URI) })
	numbers := map[string]int{}
	for _, record := range slices.Backward(state.Runs[max(len(state.Runs)-recentRuns, 0):]) {
		run := Run{
			ID: record.ID, Plugin: record.Plugin, Status: string(record.Status), Reason: record.Reason,
			Started: record.StartedAt, Seconds: record.UpdatedAt.Sub(record.StartedAt).Seconds(),
		}
		if record.Status == chunkmanager.Started {
			dead, err := manager.Stale(ctx, record)
			if err != nil {
				return err
			}
			run.Status = "running"
			if dead {
				run.Status, run.Reason = "dead", "it did not end; `ingest --resume` finishes its work"
			}
		}
		numbers[run.ID] = len(r.Runs)
		r.Runs = append(r.Runs, run)
	}
	for _, span := range state.Spans {
		if i, listed := numbers[span.Run]; listed {
			r.Runs[i].Items += span.Items
			r.Runs[i].Add(span.Extent)
			r.Runs[i].Reason = cmp.Or(r.Runs[i].Reason, span.Cleanup)
		}
	}
	return nil
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
