package inspect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/cmd/cli/internal/coverage"
	"github.com/firecube/firecube/cmd/cli/internal/optionflag"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/source"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/templates/table"
	"github.com/firecube/firecube/templates/table/flatten"
)

const (
	timeFrom = "time_from"
	// sniffedFiles bounds the files of a folder that are opened to find their format.
	sniffedFiles = 16
	// triedItems are checked against each other.
	triedItems = 3
)

// Source is a file, folder or glob that could be ingested.
type Source struct {
	Location string
	// Product reads it, and Options are the user's.
	Product string
	Options map[string]any
	// Spell returns the function that gives the arguments for an option of a product.
	Spell func(product string) func(key, text string) []string
	// Build makes the request of a run into an empty target.
	Build func(product string, options map[string]any) (engine.Request, error)
	// BuildRows is Build for a table of array files.
	BuildRows func(product string, options map[string]any) (engine.Request, error)

	// table is set while array files are described as rows.
	table *tableAdvice
}

// ErrUnknownFormat says that no built-in product reads a source.
var ErrUnknownFormat = errors.New("holds no file of a format that is built in")

// ChooseProduct names the product that reads a query's one input: by its layout, its content, and last its name.
func ChooseProduct(ctx context.Context, files *source.Source, query source.Query) (string, error) {
	discover := func(p ingestor.Plugin) ([]ingestor.Item, error) {
		query.Extensions, query.Folders = p.Extensions, p.Folders
		return files.Discover(ctx, query)
	}
	for _, plugin := range ingestor.Plugins() {
		if len(plugin.Folders) > 0 {
			items, err := discover(plugin)
			if err != nil {
				return "", err
			}
			if i := slices.IndexFunc(items, func(item ingestor.Item) bool { return item.Members != nil }); i >= 0 {
				return productOfFolder(plugin, items[i]), nil
			}
		}
	}
	items, err := discover(ingestor.Plugin{})
	if err != nil {
		return "", err
	}
	if _, isBuiltIn := ingestor.Lookup(stacProduct); isBuiltIn && slices.ContainsFunc(items, isCatalogue) {
		return stacProduct, nil
	}
	var byName, asText string
	for _, item := range Spread(items, sniffedFiles) {
		file, err := files.Open(ctx, item)
		if err != nil {
			return "", fmt.Errorf("%s: %w", item.Name, err)
		}
		known, head := engine.Recognize(file), make([]byte, 512)
		n, _ := file.ReadAt(head, 0) // a short file has a short head
		if _ = file.Close(); len(known) > 0 {
			return cmp.Or(productByName(known, item.Name), known[0].Name), nil
		}
		if byName = cmp.Or(byName, productByName(ingestor.Plugins(), item.Name)); len(items) == 1 && n > 0 && !bytes.Contains(head[:n], []byte{0}) {
			asText = "csv"
		}
	}
	if product := cmp.Or(byName, asText); product != "" {
		return product, nil
	}
	return "", fmt.Errorf("%s is no firecube product, and %w; for a plugin's files, name it with --as",
		shown(query.Inputs[0]), ErrUnknownFormat)
}

func productByName(plugins []ingestor.Plugin, name string) string {
	for _, plugin := range plugins {
		if slices.ContainsFunc(plugin.Extensions, func(ending string) bool { return strings.HasSuffix(strings.ToLower(name), ending) }) {
			return plugin.Name
		}
	}
	return ""
}

// Describe reads the source's first item, and works out the command that ingests them all.
func (s Source) Describe(ctx context.Context) (*Report, error) {
	s.Options = maps.Clone(s.Options)
	r, items, err := s.read(ctx)
	var refusals []error
	for err != nil && len(items) > 0 && s.mend(err, items[0]) {
		refusals = append(refusals, err)
		r, items, err = s.read(ctx)
	}
	if err != nil {
		return nil, err
	}
	if len(refusals) > 0 && r.Columns == nil && !slices.ContainsFunc(r.Variables, func(v *Variable) bool { return v.rank() > 0 }) {
		return nil, refusals[0] // nothing worth ingesting is left
	}
	for _, refusal := range refusals {
		r.note("The command has an option for this: %v", refusal)
	}
	if r.Columns == nil {
		if err := s.tryOut(ctx, Spread(items, triedItems)); err != nil {
			r.note("As it stands, ingest refuses it: %v", err)
		}
	}
	if shown(s.Location) != s.Location {
		r.note("The command leaves out the URL's query and password, which may be secret; put them back.")
	}
	r.Command = s.command(r)
	return r, ctx.Err()
}

// mend sets the option that a product's refusal asks for, and reports false if there is none that is still unset.
func (s Source) mend(refusal error, item ingestor.Item) bool {
	for _, option := range []string{"drop_variables", "packing"} {
		if _, value, advised := strings.Cut(refusal.Error(), "--"+optionflag.Name(option)+" "); advised && s.Options[option] == nil {
			s.Options[option] = value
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

func (s Source) read(ctx context.Context) (r *Report, items []ingestor.Item, err error) {
	request, err := s.Build(s.Product, s.Options)
	if err != nil {
		return nil, nil, err
	}
	request.Inputs = []string{s.Location}
	err = engine.Maintain(ctx, request, func(m *engine.Maintenance) error {
		if items, err = m.Discover(); err != nil {
			return err
		}
		first := items[0]
		r = &Report{URI: shown(s.Location), Name: first.Name, Kind: "source", Format: s.Product, Items: len(items), Described: first.Name, Times: []*coverage.Coverage{}}
		for _, item := range items {
			r.InputBytes += item.Size
		}
		if err := s.describeItem(m.Job.Context, r, request, first); err != nil {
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
			r.note("These lie along other dimensions than the rows, and need a table with other row_dims: %s.",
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
		r.note("No time was found. One such file makes a cube; a series needs --time-from variable:NAME, attribute:NAME or filename:PATTERN.")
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
		if r.Times = append(r.Times, coverage.Of(group.PathOf(name), axis.Calendar, coverage.Distinct(axis.Times), nil)); axis.Given {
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
		if whole = r.SampledRows*int64(len(fields)) < sampledCells; whole {
			s.add(records.RecordBatch().Columns())
		}
	}
	if whole {
		r.Rows = r.SampledRows
	}
	if covered := s.summarize(); covered != nil {
		covered.Partial, r.Times = !whole, append(r.Times, covered)
	}
	return records.Err()
}

// tryOut plans the ingest of some items, and writes nothing.
func (s Source) tryOut(ctx context.Context, items []ingestor.Item) error {
	request, err := s.Build(s.Product, s.Options)
	if err != nil {
		return err
	}
	request.Inputs = []string{s.Location}
	return engine.Maintain(ctx, request, func(m *engine.Maintenance) error {
		if _, err := m.Discover(); err != nil {
			return err
		}
		_, err := request.Template.Plan(m.Job, items)
		return err
	})
}
