package transforms

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/ingestor/precision"
)

type rounder struct {
	precision.Options
	decoding
	sightings
	// samples is set in a dry run.
	samples *precision.Samples
}

func (r *rounder) Start(ctx ingestor.Context) error {
	if ctx.Run().DryRun {
		r.samples = &precision.Samples{}
	}
	return r.decoding.Start(ctx)
}

func (r *rounder) CheckNames() error { return r.check("--dtype or --keepbits", r.Names()) }

func (r *rounder) Preview(items int) []string { return r.samples.Sentences(items) }

func (r *rounder) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return changeEach(r, in)
}

func (r *rounder) dataset(root *ingestor.Dataset) (*ingestor.Dataset, error) {
	groups := geo.Groups(root)
	r.seeAll(groups)
	for _, group := range groups {
		if err := r.roundGroup(group); err != nil {
			return nil, err
		}
	}
	return root, nil
}

func (r *rounder) roundGroup(group geo.Group) error {
	data, losesBits := physical.DataOf(group), false
	for i, v := range group.Variables {
		if v.Attrs[computed.AttrInput] != nil { // only the result is rounded
			continue
		}
		at := group.PathOf(v.Name)
		rounding, err := r.For(at, v, data[v])
		if err != nil {
			return err
		}
		rounding.ValidRange = r.validRange
		if group.Variables[i], err = rounding.Apply(v); err != nil {
			return err
		}
		if losesBits = losesBits || rounding.Bits > 0; computed.IsPlaceholder(v) {
			continue
		}
		if err := r.samples.AddVariable(at, v, rounding); err != nil {
			return err
		}
	}
	if losesBits && group.Variable(precision.ContainerName) == nil {
		group.Variables = append(group.Variables, precision.Container())
	}
	return nil
}

func (r *rounder) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	f := frame.Of(rows)
	r.seen.Add(columnNames(rows.Schema())...)
	for i, field := range f.Fields {
		rounding, err := r.forColumn(field)
		if err != nil {
			return rows, err
		}
		if rounding.Type == "" {
			continue
		}
		if err := r.roundColumn(f, i, rounding); err != nil {
			return rows, columnError(field.Name, err)
		}
	}
	return rebuild(f, rows.Schema().Metadata()), nil
}

func (r *rounder) forColumn(field arrow.Field) (precision.Rounding, error) {
	v := asVariable(field)
	// Each part of a text file is typed by its own values, so a named column may look like integers here.
	if !v.Type.IsFloat() && r.Types[v.Name]+r.Bits[v.Name] != "" {
		v.Type = ingestor.Float64
		rounding, err := r.For(v.Name, v, true)
		rounding.Type = cmp.Or(rounding.Type, v.Type)
		return rounding, err
	}
	kind := geo.KindOf(v)
	return r.For(v.Name, v, kind != geo.Longitude && kind != geo.Latitude)
}

func (r *rounder) roundColumn(f frame.Frame, i int, rounding precision.Rounding) error {
	numbers, err := numbersIn(f.Columns[i])
	if err != nil {
		return err
	}
	rounded, err := floatColumn(numbers, rounding.Type, rounding.Encode)
	if err != nil {
		return fmt.Errorf("cannot be stored: %w", err)
	}
	r.samples.AddColumn(f.Fields[i].Name, numbers, rounding)
	metadata := map[string]string{}
	if rounding.Bits > 0 {
		metadata["quantization_nsb"] = strconv.Itoa(rounding.Bits)
	}
	replaceColumn(f, i, rounded, metadata)
	return nil
}
