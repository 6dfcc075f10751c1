package cube

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/audit"
)

// namedItems is how many items an error spells out.
const namedItems = 5

// Validation is the options for checking a cube at the end of a run.
type Validation struct {
	ValidateZarr bool `option:"validate_zarr" help:"Check the cube after the last batch, as zarr validate does."`
	audit.Scope
}

// Finish validates the cube, if that was asked for.
func (t *Template) Finish(job *contract.Job) error {
	if !t.ValidateZarr {
		return nil
	}
	report, err := Audit(job, t.Scope)
	if err != nil {
		return err
	}
	return Verdict(job.Context, report, t.Scope)
}

// Audit compares a stored cube with its log. A slot worker's job covers its own slots.
func Audit(job *contract.Job, scope audit.Scope) (*audit.Report, error) {
	d, err := Describe(job.State())
	if err != nil {
		return nil, err
	}
	subject := audit.Subject{Expectation: d, Hierarchy: d.Hierarchy, Values: map[string]ingestor.Reader{}}
	for _, axis := range d.Axes {
		subject.Values[axis.Array] = d.stored.derived(d.stored.find(axis.Array))
	}
	if job.Slots != nil {
		subject.Skips = func(path string, position []int) bool {
			a := d.stored.Arrays[d.ids[path]]
			if !a.timed() {
				return false
			}
			step, group := int64(position[a.Along]*a.row()), d.Axes[a.Axis].Group
			return step < job.Slots.Start || step >= job.Slots.End || job.Slots.Group != "" && job.Slots.Group != group
		}
	}
	check := audit.New(job, subject, scope)
	if len(d.stored.Arrays) > 0 { // before that, the log does not know the version
		if err := check.CheckMetadata(anyItem(job)); err != nil {
			return nil, err
		}
	}
	if err := check.CheckChunks(); err != nil {
		return nil, err
	}
	return check.Report(), nil
}

// anyItem returns one to ingest again, since every commit writes all metadata that differs.
func anyItem(job *contract.Job) []string {
	items := job.State().Items
	for _, uri := range slices.Backward(slices.Sorted(maps.Keys(items))) {
		if uri != adoptedURI && !items[uri].Planned {
			return []string{uri}
		}
	}
	return nil
}

// Verdict is the error, if any, that a report ends a command with.
func Verdict(ctx ingestor.Context, report *audit.Report, scope audit.Scope) error {
	if report.Valid {
		return scope.Budget(ctx, report)
	}
	message := fmt.Sprintf("%s is damaged (%s)", report.Product, report.Summary())
	items, flags := slices.Clone(report.Items), "--force-reingest"
	adopted := slices.Index(items, adoptedURI)
	if adopted >= 0 {
		items[adopted] = "the files that hold the adopted steps at those times"
	} else if len(items) > 1 { // a batch that ends within a damaged chunk would have to read the rest of it
		flags += fmt.Sprintf(" --option pipeline_batch_size=%d", len(items))
	}
	if len(items) > namedItems {
		items = append(items[:namedItems], fmt.Sprintf("and %d more that `firecube zarr validate` lists", len(items)-namedItems))
	}
	if len(items) > 0 {
		message += "; ingest these again, in one run with " + flags + ": " + strings.Join(items, ", ")
	}
	return errors.New(message)
}
