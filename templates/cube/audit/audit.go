// Package audit compares a stored cube with what it should hold. It changes
// nothing, and knows nothing of the log.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/zarr"
)

// Scope says what to check, and at what cost at most.
type Scope struct {
	Group     string  `option:"validate_zarr_group" help:"Validate only the chunks of this group or array."`
	Timeout   float64 `option:"validate_zarr_timeout_s" help:"Stop validating chunks after this many seconds."`
	MaxChunks int64   `option:"validate_zarr_max_chunks" help:"Read at most this many chunks or shards. The presence of the others is still checked."`
	OnTimeout string  `option:"validate_zarr_on_timeout" default:"warn" choices:"warn|fail" help:"Whether a validation that runs out of its budget is a warning or a failure."`
}

// CheckBudget refuses a budget that makes no sense.
func (s Scope) CheckBudget() error {
	if !(s.Timeout >= 0) || s.MaxChunks < 0 {
		return errors.New("the time and the chunks that validation may take cannot be negative")
	}
	return nil
}

// Expectation is what a cube should hold. Its methods may be called concurrently.
type Expectation interface {
	// Expects reports whether the chunk or shard at a position of an array should be stored.
	Expects(array string, position []int) bool
	// Items returns the URIs of the items that restore it, and Times the steps that it spans.
	Items(array string, position []int) []string
	Times(array string, position []int) string
}

// Subject is a cube to check.
type Subject struct {
	Expectation
	Hierarchy *zarr.Hierarchy
	// Values are those of the arrays whose content is known in full, by path.
	Values map[string]ingestor.Reader
	// Skips, unless nil, names the objects that are someone else's to check.
	Skips func(array string, position []int) bool
}

// Report is the outcome of a check.
type Report struct {
	Product string  `json:"product"`
	Group   string  `json:"group"`
	Valid   bool    `json:"valid"`
	Arrays  []Array `json:"arrays"`
	// Processed counts the chunks or shards that were read, of the Expected.
	Expected       int64     `json:"chunks_expected"`
	Processed      int64     `json:"chunks_processed"`
	BudgetExceeded bool      `json:"budget_exceeded"`
	Problems       []Problem `json:"problems"`
	// Extra are the keys of chunks that should not exist. Each is a Problem too.
	Extra []string `json:"extra_chunks"`
	// Items are those of all problems.
	Items []string `json:"items"`
}

// Array is one that was checked.
type Array struct {
	Name   string `json:"name"`
	Shape  []int  `json:"shape"`
	Chunks []int  `json:"chunk_shape"`
}

// Problem is one damaged object.
type Problem struct {
	Key     string `json:"key"`
	Problem string `json:"problem"`
	Times   string `json:"times,omitempty"`
	// Items are the URIs to ingest again.
	Items []string `json:"items,omitempty"`
}

// Audit is a check under way.
type Audit struct {
	Subject
	job   *contract.Job
	scope Scope

	mu        sync.Mutex
	report    Report
	processed atomic.Int64
}

// New prepares a check of the job's store.
func New(job *contract.Job, subject Subject, scope Scope) *Audit {
	scope.Group = strings.Trim(scope.Group, "/")
	return &Audit{Subject: subject, job: job, scope: scope, report: Report{Product: job.Store.URI(), Group: scope.Group}}
}

var errBudget = errors.New("the budget ran out")

// CheckChunks checks every object's presence and checksum. An error is not damage, but a failure to look.
func (a *Audit) CheckChunks() error {
	names, err := a.arrays()
	if err != nil {
		return err
	}
	var ctx context.Context = a.job.Context
	if a.scope.Timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, time.Duration(min(a.scope.Timeout, 1e9)*float64(time.Second)), errBudget)
		defer stop()
	}
	for _, name := range names {
		array := a.Hierarchy.Arrays[name]
		a.report.Arrays = append(a.report.Arrays, Array{name, append([]int{}, array.Shape...), append([]int{}, array.Chunks...)})
	}
	for some := range slices.Chunk(names, requests) {
		if err := a.checkArrays(ctx, some); err != nil && context.Cause(ctx) == errBudget {
			a.report.BudgetExceeded = true
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (a *Audit) arrays() ([]string, error) {
	all := slices.Sorted(maps.Keys(a.Hierarchy.Arrays))
	if a.scope.Group == "" {
		return all, nil
	}
	within := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !strings.HasPrefix(name+"/", a.scope.Group+"/") })
	if len(within) == 0 {
		known := slices.Concat(all, slices.DeleteFunc(slices.Sorted(maps.Keys(a.Hierarchy.Groups)), func(g string) bool { return g == "" }))
		return nil, fmt.Errorf("the cube has no group or array '%s'%s", a.scope.Group, ingestor.DidYouMean(a.scope.Group, known))
	}
	return within, nil
}

func (a *Audit) add(problem Problem) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.report.Problems = append(a.report.Problems, problem)
}

// Report returns what the checks so far have found.
func (a *Audit) Report() *Report {
	r := a.report
	r.Valid, r.Processed = len(r.Problems) == 0, a.processed.Load()
	r.Arrays, r.Problems, r.Extra = append([]Array{}, r.Arrays...), append([]Problem{}, r.Problems...), append([]string{}, r.Extra...)
	slices.SortStableFunc(r.Problems, func(x, y Problem) int { return cmp.Compare(x.Key, y.Key) })
	r.Items = []string{}
	for _, problem := range r.Problems {
		r.Items = append(r.Items, problem.Items...)
	}
	slices.Sort(r.Items)
	r.Items = slices.Compact(r.Items)
	return &r
}

// Summary names the first problem and counts the others.
func (r *Report) Summary() string {
	text := r.Problems[0].Key + ": " + r.Problems[0].Problem
	if len(r.Problems) > 1 {
		text += fmt.Sprintf(", and %d more", len(r.Problems)-1)
	}
	return text
}

// Budget applies OnTimeout to a report whose budget ran out.
func (s Scope) Budget(ctx ingestor.Context, r *Report) error {
	switch {
	case r.BudgetExceeded && s.OnTimeout == "fail":
		return fmt.Errorf("the budget for validation ran out after %d chunks; raise it, or validate one group at a time", r.Processed)
	case r.BudgetExceeded:
		ctx.Logger().Warn("the budget for validation ran out, so some chunks were not read", "chunks_processed", r.Processed)
	}
	return nil
}
