// Package grib is the product that reads GRIB files. A GRIB file is a heap of
// two-dimensional fields; the product lays them out as variables over time,
// ensemble member, step and level.
package grib

import (
	"fmt"
	"slices"
	"sync"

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
	Filter   Filter `option:"filter" shapes:"conditions" help:"Keep only the fields whose keys match, such as typeOfLevel=isobaricInhPa,level=500/850,shortName!=w."`
	Steps    Steps  `option:"steps" help:"Forecast steps to make room for before their files arrive, in hours unless a unit follows, such as 0-48/3,54,30m."`
	TimeAxis string `option:"time_axis" shapes:"values" default:"reference" choices:"reference|valid" help:"What the time dimension holds: each forecast's reference time, beside a step, or the time at which a field is valid."`
	Float64  bool   `option:"float64" shapes:"values" help:"Store float64. By default values are float32 unless they are packed in more than 24 bits."`

	// recalled is the layout of what the cube holds, and stored the same unpacked.
	recalled memory
	stored   *layout

	mutex sync.Mutex
	// layout is the run's, which Group derives from that and the new files.
	layout *layout
	// scanned keeps headers by URI, so that a file that waits or is passed over is scanned once.
	scanned map[string]scan
}

// Dataset lays out the fields of a file, or of the files that Group has joined.
func (p *Product) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	fields, err := p.fieldsOf(ctx, item)
	if err != nil {
		return nil, err
	}
	l := p.runLayout()
	if l == nil || !l.holds(fields) {
		l = p.newLayout()
		for _, f := range fields {
			l.add(f.Field)
		}
		l.finish()
	}
	if err := l.checkFrames(fields, p.Filter); err != nil {
		return nil, err
	}
	dataset, err := p.Apply(l.dataset(ctx, fields))
	if err != nil {
		return nil, err
	}
	// A selection keeps every group's times, even where it leaves no field.
	dataset.Groups = slices.DeleteFunc(dataset.Groups, func(group *ingestor.Dataset) bool {
		return !slices.ContainsFunc(group.Variables, func(v *ingestor.Variable) bool { return v.Attrs["GRIB_shortName"] != nil })
	})
	return dataset, rawdata.CheckClaims(dataset, item.Size)
}

func (p *Product) runLayout() *layout {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.layout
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
		from := &source{file, len(files) > 1}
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

var errNoMatch = fmt.Errorf("%w: no field matches the option filter; the keys are those of `grib_ls FILE`", ingestor.ErrNothingSelected)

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
	if s.err == nil && p.stored != nil {
		s.err = p.stored.checkStored(s.fields, p.Filter)
	}
	return s.fields, s.err
}

func (p *Product) read(ctx ingestor.Context, item ingestor.Item) ([]*gribfile.Field, error) {
	file, err := ctx.Open(item)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	fields, err := gribfile.Scan(file, file.Size())
	if p.stored != nil && p.stored.hasFormer {
		for _, f := range fields { // before the filter, which uses the cube's names
			p.stored.readAsFormerly(f)
		}
	}
	return slices.DeleteFunc(fields, func(f *gribfile.Field) bool { return !p.Filter.keeps(f) }), err
}
