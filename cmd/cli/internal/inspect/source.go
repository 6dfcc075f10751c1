package inspect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/cmd/cli/internal/coverage"
	"github.com/firecube/firecube/cmd/cli/internal/optionflag"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/templates/table"
	"github.com/firecube/firecube/templates/table/flatten"
)

const (
	timeFrom = "time_from"
	// triedItems are checked against each other.
	triedItems = 3
)

// Source is a file, folder or glob that could be ingested.
type Source struct {
	Location string
	// Product reads it, and Options are the user's.
	Product string
	Options map[string]any
	// Spell returns the arguments that give `ingest` an option.
	Spell func(key, text string) []string
	// Build makes the request of a run into an empty target. The format "" stands for the product's own.
	Build func(format string, options map[string]any) (engine.Request, error)

	// table is set while array files are described as rows.
	table *tableAdvice
}

// describeFirst reads the source's first item, and works out the command that ingests them all.
// It adds to s.Options those that it finds necessary, such as time_from.
func (s Source) describeFirst(ctx context.Context) (*Report, error) {
	r, items, err := s.read(ctx)
	var refusals []error
	for err != nil && len(items) > 0 && s.mend(err, items[0]) {
		refusals = append(refusals, err)
		r, items, err = s.read(ctx)
	}
	if err != nil {
		return nil, err
	}
	hasData := r.Columns != nil || slices.ContainsFunc(r.Variables, func(v *Variable) bool { return v.rank() > 0 })
	if len(refusals) > 0 && !hasData {
		return nil, refusals[0]
	}
	for _, refusal := range refusals {
		r.note("The command has an option for this: %v", refusal)
	}
	if r.Columns == nil {
		if err := s.tryOut(ctx); err != nil {
			r.note("%s %v", refusedNote, err)
		}
	}
	if shown(s.Location) != s.Location {
		r.note("The command leaves out the URL's query and password, which may be secret; put them back.")
	}
	r.Command = s.command(r)
	return r, ctx.Err()
}

// refusedNote begins the note on a source that the command will not ingest.
const refusedNote = "As it stands, ingest refuses it:"

// mend sets the option that a product's refusal asks for, and reports false if there is none that is still unset.
func (s Source) mend(refusal error, item ingestor.Item) bool {
	for _, option := range []string{"drop_variables", "packing"} {
		// Of several values, a refusal ends with the one that assumes least.
		parts := strings.Split(refusal.Error(), "--"+optionflag.Name(option)+" ")
		if len(parts) > 1 && s.Options[option] == nil {
			s.Options[option] = parts[len(parts)-1]
			return true
		}
	}
	if open, isOpen := errors.AsType[*flatten.DimsError](refusal); isOpen && s.Options[rowDimsOption] == nil {
		s.Options[rowDimsOption] = open.Choices[0]
		return true
	}
	asksForTime := strings.Contains(optionflag.Name(refusal.Error()), optionflag.Name(timeFrom))
	if named := cf.TimesInName(item.Name); asksForTime && s.Options[timeFrom] == nil && len(named) > 0 {
		s.Options[timeFrom] = "filename:" + named[0].Pattern
		return true
	}
	return false
}

// trial is a run of the source that writes nothing.
type trial struct {
	engine.Request
	job   *contract.Job
	items []ingestor.Item
}

// try finds the source's items, and hands them to some work.
func (s Source) try(ctx context.Context, work func(trial) error) error {
	format := ""
	if s.table != nil {
		format = table.Format
	}
	request, err := s.Build(format, s.Options)
	if err != nil {
		return err
	}
	return engine.Maintain(ctx, request, func(m *engine.Maintenance) error {
		items, err := m.Discover()
		if err != nil {
			return err
		}
		return work(trial{request, m.Job, items})
	})
}

func (s Source) read(ctx context.Context) (r *Report, items []ingestor.Item, err error) {
	err = s.try(ctx, func(t trial) error {
		items = t.items
		first := items[0]
		r = &Report{
			URI: shown(s.Location), Name: first.Name, Kind: "source", Format: s.Product,
			Items: len(items), Described: first.Name, Times: []*coverage.Coverage{},
		}
		for _, item := range items {
			r.InputBytes += item.Size
		}
		if err := s.describeItem(t.job.Context, r, t.Request, first); err != nil {
			return &ingestor.ItemError{Item: first, Err: err}
		}
		return nil
	})
	return r, items, err
}

func (s Source) describeItem(ctx ingestor.Context, r *Report, request engine.Request, item ingestor.Item) error {
	data, err := host.Read(ctx, request.Product, item)
	if err != nil {
		return err
	}
	if rows, isTable := request.Template.(*table.Template); isTable && data.Dataset != nil {
		records, err := rows.RowsOf(ctx, data.Dataset)
		if err != nil {
			return err
		}
		defer records.Release()
		if names := rows.LeftOut(); len(names) > 0 {
			r.note("These lie along other dimensions than the rows, and need a table with other --row-dims: %s.",
				strings.Join(names, ", "))
		}
		return r.addRecords(records)
	}
	defer data.Close()
	if data.Table != nil {
		return r.addRecords(data.Table)
	}
	if data.Dataset == nil {
		return errors.New("the reader gave nothing for it")
	}
	r.addDataset(data.Dataset)
	r.advice = s.adviseOn(data.Dataset)
	s.addTimes(r, data.Dataset)
	if len(r.Times) > 0 || s.Options[timeFrom] != nil {
		return nil
	}
	if suggestion := cf.SuggestTimeFrom(data.Dataset, item.Name); suggestion != "" {
		s.Options[timeFrom] = suggestion
		s.addTimes(r, data.Dataset)
		r.note("It has no time axis, so the command takes its time from %s.", suggestion)
	} else {
		r.note("No time was found. One such file makes a cube; " +
			"a series needs --time-from variable:NAME, attribute:NAME or filename:PATTERN.")
	}
	return nil
}

// addTimes leaves a fault to the dry run, which words it as ingest would.
func (s Source) addTimes(r *Report, dataset *ingestor.Dataset) {
	var options cf.TimeOptions
	options.TimeFrom, _ = s.Options[timeFrom].(string)
	options.TimeDim, _ = s.Options["time_dim"].(string)
	for _, group := range geo.Groups(dataset) {
		axis, err := options.FindAxis(group.Dataset, r.Described, group.Parents...)
		if err != nil || axis == nil {
			continue
		}
		name := "time"
		if axis.Variable != nil {
			name = axis.Variable.Name
		}
		r.Times = append(r.Times, coverage.Of(group.PathOf(name), axis.Calendar, coverage.Distinct(axis.Times), nil))
		if axis.Given {
			return
		}
	}
}

func (r *Report) addRecords(records array.RecordReader) error {
	fields, timeColumn := records.Schema().Fields(), ""
	if i := slices.IndexFunc(fields, func(f arrow.Field) bool { return frame.IsTime(f.Type) }); i >= 0 {
		timeColumn = fields[i].Name
	}
	s, whole := r.newRows(fields, timeColumn, nil), true
	for whole && len(fields) > 0 && records.Next() {
		whole = r.SampledRows*int64(len(fields)) < sampledCells
		if whole {
			s.add(records.RecordBatch().Columns())
		}
	}
	if whole {
		r.Rows = r.SampledRows
	}
	if covered := s.summarize(); covered != nil {
		covered.Partial = !whole
		r.Times = append(r.Times, covered)
	}
	return records.Err()
}

// tryOut plans the ingest of a few items.
func (s Source) tryOut(ctx context.Context) error {
	return s.try(ctx, func(t trial) error {
		_, err := t.Template.Plan(t.job, Spread(t.items, triedItems))
		return err
	})
}
