// Package audit compares a stored cube with what its log says it should hold. It changes nothing.
package audit

import (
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
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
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

// Budget applies OnTimeout to a report whose budget ran out.
func (s Scope) Budget(ctx ingestor.Context, r *Report) error {
	switch {
	case r.BudgetExceeded && s.OnTimeout == "fail":
		return fmt.Errorf("the budget for validation ran out after %d chunks; "+
			"raise it, or validate one group at a time", r.Processed)
	case r.BudgetExceeded:
		ctx.Logger().Warn("the budget for validation ran out, so some chunks were not read",
			"chunks_processed", r.Processed)
	}
	return nil
}

// Audit is a check under way.
type Audit struct {
	// Skips, unless nil, names the objects that need no check.
	Skips func(a *model.Array, position []int) bool
	// Found, unless nil, says that another tool wrote the cube. It is given the digest of each sound object.
	Found *sink.DigestList

	stored *sink.Stored
	scope  Scope
	ctx    context.Context
	// workers and memory bound the objects that are checked at once.
	workers int
	memory  int64
	// fetched is the room for stored bytes, and decoded that for their values.
	fetched, decoded storage.Room

	mu        sync.Mutex
	report    Report
	processed atomic.Int64
}

// New prepares a check of a stored cube.
func New(job *contract.Job, stored *sink.Stored, scope Scope) *Audit {
	scope.Group = strings.Trim(scope.Group, "/")
	return &Audit{
		stored: stored, scope: scope, ctx: job.Context, workers: job.Workers, memory: job.MemoryLimit,
		report: Report{Product: job.Store.URI(), Group: scope.Group},
	}
}

// unpublishedMemory is the least that memory_limit can be, since a recovery does not know that option.
const unpublishedMemory = 16 << 20

// Unverified checks the objects that a survey says must be verified before a run publishes.
func Unverified(ctx context.Context, stored *sink.Stored, survey *sink.Survey) (*Report, error) {
	check := &Audit{stored: stored, ctx: ctx, memory: unpublishedMemory, report: Report{Product: stored.Store.URI()}}
	check.Skips = func(a *model.Array, position []int) bool { return !survey.IsUnverified(a, position) }
	if err := check.CheckChunks(); err != nil {
		return nil, err
	}
	return check.Report(), nil
}

// CheckMetadata reports the faults that a survey found. What other tools may edit is no fault.
func (a *Audit) CheckMetadata(survey *sink.Survey) {
	for _, stale := range survey.Stale {
		a.add(Problem{Key: stale.Key, Problem: stale.Problem, Items: anyItem(a.stored.State)})
	}
	for _, conflict := range survey.Conflicts {
		a.add(Problem{Key: conflict.Key, Problem: conflict.Problem + "; " + conflict.Advice})
	}
}

var errBudget = errors.New("the budget ran out")

// CheckChunks checks every object's presence and digest. An error is not damage, but a failure to look.
func (a *Audit) CheckChunks() error {
	arrays, err := a.arrays()
	if err != nil {
		return err
	}
	// The last third is for garbage, since an object from a bucket is fetched into new memory.
	a.fetched, a.decoded = storage.NewRoom(a.memory/3), storage.NewRoom(a.memory/3)
	ctx := a.ctx
	if a.scope.Timeout > 0 {
		var stop context.CancelFunc
		const longest = 1e9 // seconds, which a Duration can still hold
		timeout := time.Duration(min(a.scope.Timeout, longest) * float64(time.Second))
		ctx, stop = context.WithTimeoutCause(ctx, timeout, errBudget)
		defer stop()
	}
	for _, array := range arrays {
		shaped := a.stored.Shaped(array)
		checked := Array{array.Path, append([]int{}, shaped.Shape...), append([]int{}, shaped.Chunks...)}
		a.report.Arrays = append(a.report.Arrays, checked)
	}
	for some := range slices.Chunk(arrays, storage.Requests) {
		if err := a.checkArrays(ctx, some); err != nil && context.Cause(ctx) == errBudget {
			a.report.BudgetExceeded = true
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// arrays returns those within the scope, by path. Nothing is known of another tool's.
func (a *Audit) arrays() ([]*model.Array, error) {
	var within []*model.Array
	known := slices.Sorted(maps.Keys(a.stored.Groups))
	for _, array := range a.stored.Arrays {
		if array.Foreign {
			continue
		}
		known = append(known, array.Path)
		if a.scope.Group == "" || strings.HasPrefix(array.Path+"/", a.scope.Group+"/") {
			within = append(within, array)
		}
	}
	if len(within) == 0 && a.scope.Group != "" {
		known = slices.DeleteFunc(known, func(path string) bool { return path == "" })
		return nil, fmt.Errorf("the cube has no group or array '%s'%s",
			a.scope.Group, ingestor.DidYouMean(a.scope.Group, known))
	}
	slices.SortFunc(within, func(x, y *model.Array) int { return strings.Compare(x.Path, y.Path) })
	return within, nil
}
