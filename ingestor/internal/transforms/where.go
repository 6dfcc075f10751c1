package transforms

import (
	"errors"
	"fmt"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/formula"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
	"github.com/firecube/firecube/ingestor/pieces"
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
			failure = fmt.Errorf("%w (if it is in another file, mask with --derive 'good=%s == 0 ? NAME : nil')",
				noSuch("variable", absent, present), absent)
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
			return 0, fmt.Errorf("%s: %w; leave it out with --drop-variables", v.Name, err)
		}
		count++
	}
	return count, nil
}
