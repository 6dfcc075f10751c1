// Package grib is the product that reads GRIB files. A GRIB file is a heap of
// two-dimensional fields; the product lays them out as variables over time,
// ensemble member, step and level.
package grib

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	gribfile "github.com/firecube/firecube/products/formats/grib"
	"github.com/firecube/firecube/products/formats/rawdata"
)

func init() {
	ingestor.Register(ingestor.Plugin{
		Name:    "grib",
		Kind:    ingestor.KindProduct,
		Summary: "GRIB 1 and 2 files, into a Zarr cube",
		// GRIB files have any extension or none, so Group tells them by their content.
		Recognize: gribfile.Recognize,
		New:       func() any { return new(Product) },
	})
}

// Product reads GRIB files. A product of your own can embed it and change its datasets.
type Product struct {
	cf.Selection
	Filter   Filter   `option:"filter" shapes:"conditions" help:"Keep only the fields whose keys match, such as typeOfLevel=isobaricInhPa,level=500/850,shortName!=w."`
	Steps    Steps    `option:"steps" shapes:"hint" help:"Forecast steps to make room for before their files arrive, in hours unless a unit follows, such as 0-48/3,54,30m."`
	Members  Members  `option:"members" shapes:"hint" help:"Ensemble members to make room for before their files arrive, such as 0-50."`
	Levels   Levels   `option:"levels" shapes:"hint" help:"Levels to make room for before their files arrive: pressures in hPa, then any other kind by name, such as 500,850,hybrid:1-137."`
	Groups   Groups   `option:"groups" shapes:"hint" help:"Give each kind of level (level), each grid (grid) or both (level,grid) a group of its own. By default all fields are at the root."`
	Suffixes Suffixes `option:"suffixes" shapes:"hint" help:"What to add to names, for fields that would otherwise share one: ensemble, level, statistic or parameter."`
	Periods  Steps    `option:"periods" shapes:"hint" help:"Periods of statistics that get a variable of their own, such as 6h for tp_6h beside the total tp."`
	TimeAxis string   `option:"time_axis" shapes:"values" default:"reference" choices:"reference|valid" help:"What the time dimension holds: each forecast's reference time, beside a step, or the time at which a field is valid."`
	Float64  bool     `option:"float64" shapes:"values" help:"Store float64. By default values are float32 unless they are packed in more than 24 bits."`

	recalled memory
	// former is the layout of a cube that the first release began, and nil for any other.
	former *layout
	// usualIndex is the position, among the names that an index may have, of the last one found.
	usualIndex atomic.Int32
	downloads  downloads

	mutex sync.Mutex
	// arranged is the run's arrangement, which Group derives from the memory and the new files.
	arranged arrangement
	// scanned keeps headers by URI, so that a file that waits or is passed over is scanned once.
	scanned map[string]scan
}

// arrangement gives each field its group, its variable and its place. It is shown
// the run's new files, then it is finished, and from then on it makes datasets.
type arrangement interface {
	// add takes the fields of a file, and returns a note of it for the log.
	add(fields []*gribfile.Field) (note string)
	finish()
	items(files []ingestor.Item) []ingestor.Item
	groupsOf(ctx ingestor.Context, scratch *rawdata.Scratch, fields []field) ([]*ingestor.Dataset, error)
	remember(m *memory)
}

func (p *Product) newArrangement() arrangement {
	if p.former != nil {
		return p.former.successor()
	}
	return p.newCatalog()
}

func (p *Product) runArrangement() arrangement {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.arranged
}

func (p *Product) clock() clock { return clock{byValidTime: p.TimeAxis == "valid"} }

// Dataset lays out the fields of an item.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	fields, err := p.fieldsOf(ctx, item)
	if err != nil {
		return nil, err
	}
	arranged := p.runArrangement()
	if arranged == nil { // the item is looked at outside a run
		headers := make([]*gribfile.Field, len(fields))
		for i, f := range fields {
			headers[i] = f.Field
		}
		arranged = p.newArrangement()
		arranged.add(headers)
		arranged.finish()
	}
	scratch := rawdata.NewScratch(ctx)
	groups, err := arranged.groupsOf(ctx, scratch, fields)
	if err != nil {
		return nil, err
	}
	root := rootOf(groups)
	root.Release = scratch.Close
	dataset, err := p.Apply(root)
	if err != nil {
		return nil, p.explainShortName(err, fields)
	}
	// A selection keeps every group's times, even where it leaves no field.
	hasFields := func(v *ingestor.Variable) bool { return v.Attrs["GRIB_shortName"] != nil }
	dataset.Groups = slices.DeleteFunc(dataset.Groups, func(group *ingestor.Dataset) bool {
		return !slices.ContainsFunc(group.Variables, hasFields)
	})
	p.downloads.expect(dataset)
	return dataset, rawdata.CheckClaims(dataset, item.Size)
}

// explainShortName adds the variable's name to the fault of a selection that uses ecCodes' short name for it.
func (p *Product) explainShortName(fault error, fields []field) error {
	for _, f := range fields {
		short, name := f.Parameter.ShortName, f.Parameter.Name
		if short != name && slices.Contains(p.Variables, short) {
			return fmt.Errorf("%w; the variable with the shortName %s is named '%s'", fault, short, name)
		}
	}
	return fault
}

// field is a field with the file that holds it.
type field struct {
	*gribfile.Field
	*source
}

// source is a file of an item.
type source struct {
	file ingestor.Item
	// joined says that the item has other files too, so its name does not tell which is meant.
	joined bool
	// selected says that only some of its fields are wanted.
	selected bool
}

func (s *source) blame(err error) error {
	if err != nil && s.joined {
		return fmt.Errorf("%s: %w", s.file.Name, err)
	}
	return err
}

func (p *Product) fieldsOf(ctx ingestor.Context, item ingestor.Item) ([]field, error) {
	files := item.Members
	if len(files) == 0 {
		files = []ingestor.Item{item}
	}
	var fields []field
	for _, file := range files {
		headers, err := p.scan(ctx, file)
		from := &source{file, len(files) > 1, p.selects(ctx)}
		if err != nil {
			return nil, from.blame(err)
		}
		for _, header := range headers {
			fields = append(fields, field{header, from})
		}
	}
	if len(fields) == 0 {
		return nil, errNoMatch
	}
	return fields, nil
}

var errNoMatch = fmt.Errorf("%w: no field matches --filter or --variables; "+
	"the keys are those of `grib_ls FILE`", ingestor.ErrNothingSelected)

// scan is the outcome of reading the headers of one version of a file.
type scan struct {
	file   ingestor.Item
	fields []*gribfile.Field
	err    error
}

// scan returns the fields of a file that pass the filter.
func (p *Product) scan(ctx ingestor.Context, file ingestor.Item) ([]*gribfile.Field, error) {
	p.mutex.Lock()
	s, known := p.scanned[file.URI]
	p.mutex.Unlock()
	if !known || s.file.Size != file.Size || !s.file.ModTime.Equal(file.ModTime) || s.file.ETag != file.ETag {
		s.fields, s.err = p.read(ctx, file)
	}
	if s.err == nil && p.former != nil {
		s.err = p.former.checkStored(s.fields, p.Filter)
	}
	return s.fields, s.err
}

func (p *Product) read(ctx ingestor.Context, item ingestor.Item) ([]*gribfile.Field, error) {
	file, inParts, err := open(ctx, item, p.selects(ctx))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var fields []*gribfile.Field
	if inParts {
		fields, err = p.scanParts(ctx, item, file)
	} else {
		fields, err = gribfile.Scan(file, file.Size())
	}
	if p.former != nil {
		for _, f := range fields { // before the filter, which uses the cube's names
			p.former.readAsFormerly(f)
		}
	}
	return slices.DeleteFunc(fields, func(f *gribfile.Field) bool { return !p.Filter.keeps(f) }), err
}
