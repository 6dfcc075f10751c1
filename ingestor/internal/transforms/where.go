package transforms

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/formula"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/storage/codec"
)

// masker is a filter that also takes datasets.
type masker struct {
	Where string `option:"where" required:"true" help:"A condition, such as quality >= 4. Cells where it is false become missing, and rows are dropped."`
	decoding

	rows filter
	// combines says that times are not stored, and only date the pixels.
	combines bool
}

func (m *masker) Start(ctx ingestor.Context) error {
	options, err := combine.OptionsOf(ctx)
	m.combines = options.Combines()
	return errors.Join(err, m.decoding.Start(ctx))
}

func (m *masker) Validate() error {
	m.rows.Where = m.Where
	return m.rows.Validate()
}

func (m *masker) Computes() (inputs, results []string) { return formula.Names(m.rows.root), nil }

// NeedsRows has a dataset that is bound for a table turned into rows first, so that they can be dropped.
func (m *masker) NeedsRows() {}

func (m *masker) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return changeEach(m, in)
}

func (m *masker) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	return m.rows.TransformRows(rows)
}

func (m *masker) dataset(root *ingestor.Dataset) (*ingestor.Dataset, error) {
	groups, masks := geo.Groups(root), map[*ingestor.Dataset]*ingestor.Variable{}
	var failure error
	for _, group := range groups {
		inputs, absent := findInputs(groups, group, formula.Names(m.rows.root))
		if absent != "" {
			_, present := variablesOf(root)
			failure = fmt.Errorf("%w; if it is in another file, mask with derive, "+
				`as in {"good": "%s == 0 ? NAME : nil"}`, noSuch("variable", absent, present), absent)
			continue
		}
		mask, err := m.computed(m.rows.root, inputs, true)
		if err != nil {
			return nil, err
		}
		masks[group.Dataset] = mask
	}
	count := 0
	for _, group := range groups {
		if mask := masks[group.Dataset]; mask != nil {
			masked, err := m.maskGroup(group, mask)
			if err != nil {
				return nil, err
			}
			count += masked
			failure = fmt.Errorf("no variable has all of the condition's dimensions (%s)",
				strings.Join(mask.Dims, ", "))
		}
	}
	if count == 0 {
		return nil, failure
	}
	return root, nil
}

// maskGroup masks the data that has every dimension of the mask, and counts those variables.
func (m *masker) maskGroup(group geo.Group, mask *ingestor.Variable) (count int, err error) {
	data := physical.DataOf(group)
	for i, v := range group.Variables {
		if !data[v] || !geo.Spans(v, mask) || v.Attrs[cf.AttrInputOnly] != nil {
			continue
		}
		if m.combines && cf.IsTime(v) { // an orbit in which no pixel passes still needs its date
			continue
		}
		if group.Variables[i], err = masked(v, mask); err != nil {
			return 0, fmt.Errorf("%s: %w; leave it out with drop_variables", v.Name, err)
		}
		count++
	}
	return count, nil
}

// masked returns a variable that is missing where a mask is false. It keeps its type and packing if it can.
func masked(v, mask *ingestor.Variable) (*ingestor.Variable, error) {
	result, err := showingGaps(v)
	if err != nil {
		return nil, err
	}
	dims := slices.Clone(v.Dims)
	eachFalse := func(region ingestor.Region, blank func(index int)) error {
		kept := codec.Buffer(region.Len())
		defer codec.Recycle(kept)
		if err := physical.ReadAlong(mask, dims, region, kept); err != nil {
			return err
		}
		for i, isKept := range kept {
			if isKept == 0 {
				blank(i)
			}
		}
		return nil
	}
	if texts := result.Text; v.Type == ingestor.String {
		result.Text = textReaderFunc(func(region ingestor.Region, dst []string) error {
			return errors.Join(texts.ReadText(region, dst), eachFalse(region, func(i int) { dst[i] = "" }))
		})
		return result, nil
	}
	values, fill := result.Data, cf.EncodingOf(result.Type, result.Attrs).Fill()
	if fill == nil {
		return nil, fmt.Errorf("its %s values have no way to show a missing one", v.Type)
	}
	result.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		if err := values.Read(region, dst); err != nil {
			return err
		}
		return eachFalse(region, func(i int) { copy(dst[i*len(fill):], fill) })
	})
	return result, nil
}

// showingGaps returns a copy of a variable in which integers with no fill value have gained one, or become floats.
func showingGaps(v *ingestor.Variable) (*ingestor.Variable, error) {
	copied := *v
	if v.Unsupported != nil || !geo.IsNumeric(v) || cf.EncodingOf(v.Type, v.Attrs).Fill() != nil {
		return &copied, v.Unsupported
	}
	if v.Type.Size() == 8 || cf.IsTime(v) { // a float may not hold them
		copied.Attrs = cf.WithDefaultFill(v.Type, v.Attrs)
		return &copied, nil
	}
	in, err := physical.InputOf(v, cf.IgnoreRange)
	if err != nil {
		return nil, err
	}
	kind := ingestor.Float64
	if in.FitsFloat32() {
		kind = ingestor.Float32
	}
	floats := physical.Map(in, kind, encoderOf(kind))
	floats.Attrs = physical.Attrs(v, func(bound float64) float64 { return bound })
	return floats, nil
}

type textReaderFunc func(ingestor.Region, []string) error

func (f textReaderFunc) ReadText(region ingestor.Region, dst []string) error { return f(region, dst) }
