package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
)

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

func (a *Audit) add(problem Problem) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.report.Problems = append(a.report.Problems, problem)
}

// Report returns what the checks so far have found.
func (a *Audit) Report() *Report {
	r := a.report
	r.Valid, r.Processed = len(r.Problems) == 0, a.processed.Load()
	// JSON shows an empty list where there is nothing, and not null.
	r.Arrays, r.Extra = append([]Array{}, r.Arrays...), append([]string{}, r.Extra...)
	r.Problems, r.Items = append([]Problem{}, r.Problems...), []string{}
	slices.SortStableFunc(r.Problems, func(x, y Problem) int { return cmp.Compare(x.Key, y.Key) })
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

// IsMendedBy reports whether forcing some items restores all that has items to restore it.
// The log does not know which files hold adopted steps, so any may.
func (r *Report) IsMendedBy(forced []ingestor.Item) bool {
	uris := map[string]bool{model.AdoptedURI: true}
	for _, item := range forced {
		uris[item.URI] = true
	}
	return len(forced) > 0 && !slices.ContainsFunc(r.Items, func(uri string) bool { return !uris[uri] })
}

// Verdict is the error, if any, that a report ends a command with.
func (r *Report) Verdict(ctx ingestor.Context, scope Scope) error {
	if r.Valid {
		return scope.Budget(ctx, r)
	}
	message := fmt.Sprintf("%s is damaged (%s)", r.Product, r.Summary())
	// Mending would undo another tool's work, so the way to keep that comes first.
	if slices.ContainsFunc(r.Problems, Problem.mayBeAnEdit) {
		message += "; if another tool wrote those values on purpose, keep them with `firecube zarr adopt -p`; if not, "
	} else if len(r.Items) > 0 {
		message += "; "
	}
	var steps []string
	if len(r.Extra) > 0 {
		steps = append(steps, "remove each chunk where the cube should have none")
	}
	if len(r.Items) > 0 {
		steps = append(steps, AdviseRestoring(r.Items))
	}
	return errors.New(message + strings.Join(steps, ", and "))
}

func (p Problem) mayBeAnEdit() bool {
	return p.Problem == sink.ErrStray.Error() || p.Problem == sink.ErrForeign.Error()
}
