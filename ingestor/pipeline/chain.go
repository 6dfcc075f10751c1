package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/labels"
)

// chain is a product followed by transforms.
type chain struct {
	product     *host.Abilities
	label, take string
	sides       []*side
	stages      []stage
	// request says how to reach other inputs.
	request *engine.Request
	// labeller is set if the product labels its items.
	labeller *labels.Labeller
	// flattener is set if the result becomes a table.
	flattener contract.Flattener
}

type stage struct {
	name      string
	on        []string
	transform *host.Abilities
	// isPlain says that plain options asked for it, and no list of transforms.
	isPlain bool
}

// user names the stage in a message about what it needs.
func (s stage) user() string {
	if s.isPlain {
		return s.name
	}
	return "a transform"
}

func (s stage) blame(err error) error {
	if s.isPlain {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return fmt.Errorf("transform %s: %w", s.name, err)
}

// asProduct returns the product's abilities with the transforms behind them.
func (c *chain) asProduct() *host.Abilities {
	whole := *c.product
	whole.Start, whole.CheckNames, whole.Close = c.start, c.checkNames, c.close
	whole.Preview, whole.Infer = c.preview, c.infer
	// A transform may turn a table into a dataset.
	whole.Gives = append(slices.Clone(whole.Gives), host.Datasets)
	whole.Read, whole.Dataset, whole.Pieces = c.read, c.dataset, nil
	if c.passesPieces() {
		whole.Pieces = c.pieces
	}
	return &whole
}

func (c *chain) flattenWith(template contract.Template) {
	c.flattener, _ = template.(contract.Flattener)
	if c.labeller != nil {
		c.labeller.Rows = c.flattener != nil
	}
	c.join(false)
}

func (c *chain) join(partial bool) {
	peers := host.Peers{Product: c.product, Partial: partial}
	if c.flattener != nil {
		peers.RowsOf = c.flattener.RowsOf
	}
	for _, s := range c.stages {
		s.transform.Join(peers)
	}
}

func (c *chain) preview(items int) (sentences []string) {
	for _, plugin := range c.plugins() {
		if plugin.Preview != nil {
			sentences = append(sentences, plugin.Preview(items)...)
		}
	}
	return sentences
}

func (c *chain) plugins() []*host.Abilities {
	all := []*host.Abilities{c.product}
	for _, s := range c.sides {
		all = append(all, s.abilities())
	}
	for _, s := range c.stages {
		all = append(all, s.transform)
	}
	return all
}

func (c *chain) start(ctx ingestor.Context) error {
	for _, plugin := range c.plugins() {
		if err := plugin.Start(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *chain) close() (err error) {
	for _, plugin := range slices.Backward(c.plugins()) {
		err = errors.Join(err, plugin.Close())
	}
	return err
}

func (c *chain) checkNames() (err error) {
	for _, plugin := range c.plugins() {
		err = errors.Join(err, plugin.CheckNames())
	}
	return err
}

func (c *chain) dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	data, err := c.read(ctx, item)
	if err == nil && data.Dataset == nil {
		refusal := errors.New("the transforms gave a table, and a cube needs a dataset; use --output-format parquet")
		err = errors.Join(refusal, data.Close())
	}
	return data.Dataset, err
}

// read returns an item's result, which owns everything that led to it.
func (c *chain) read(ctx ingestor.Context, item ingestor.Item) (ingestor.Data, error) {
	var held holdings
	result, err := c.run(ctx, item, &held)
	if err != nil {
		return ingestor.Data{}, errors.Join(err, held.close())
	}
	if c.labeller != nil {
		result.Dataset = c.labeller.Restore(held[0].Dataset, result.Dataset)
	}
	return host.Owning(result, held.close), nil
}

// holdings are the data of every stage. Each stage only borrows from the one
// before, so that what it passes through is not closed twice.
type holdings []ingestor.Data

func (h *holdings) lend(data ingestor.Data) ingestor.Data {
	*h = append(*h, data)
	return host.Owning(data, nil)
}

func (h *holdings) close() (err error) {
	for _, data := range slices.Backward(*h) {
		err = errors.Join(err, data.Close())
	}
	*h = nil
	return err
}

func (c *chain) run(ctx ingestor.Context, item ingestor.Item, held *holdings) (ingestor.Data, error) {
	data, err := c.product.Read(ctx, item)
	if err != nil {
		return data, err
	}
	named := map[string]ingestor.Data{c.label: held.lend(data)}
	for _, s := range c.sides {
		if data, err = s.read(ctx); errors.Is(err, ingestor.ErrNothingSelected) {
			err = errors.New(err.Error()) // or else the run's own item would be passed over
		}
		if err != nil {
			return data, fmt.Errorf("the side input %s: %w", s.Label, err)
		}
		named[s.Label] = held.lend(data)
	}
	for _, s := range c.stages {
		if err := c.flattenFor(ctx, s, named, held); err != nil {
			return data, err
		}
		if err := s.apply(s.contextFor(ctx, item), named, held); err != nil {
			return data, s.blame(err)
		}
	}
	return c.choose(named)
}

// flattenFor makes rows early of the datasets that a transform for tables is given.
func (c *chain) flattenFor(ctx ingestor.Context, s stage, named map[string]ingestor.Data, held *holdings) error {
	if !s.transform.NeedsRows || c.flattener == nil {
		return nil
	}
	for name, data := range named {
		if s.takes(name) && data.Dataset != nil {
			rows, err := c.flattener.RowsOf(ctx, data.Dataset)
			if err != nil {
				return err
			}
			named[name] = held.lend(ingestor.Data{Table: rows})
		}
	}
	return nil
}

// contextFor tells a stage that looks at all of a run's items which one it is given.
func (s stage) contextFor(ctx ingestor.Context, item ingestor.Item) ingestor.Context {
	if s.transform.Settle == nil {
		return ctx
	}
	return host.WithItem(ctx, item)
}

func (s stage) takes(name string) bool { return len(s.on) == 0 || slices.Contains(s.on, name) }

func (s stage) apply(ctx ingestor.Context, named map[string]ingestor.Data, held *holdings) error {
	in := map[string]ingestor.Data{}
	for name, data := range named {
		if s.takes(name) {
			in[name] = data
			delete(named, name)
		}
	}
	if len(in) == 0 {
		return nil
	}
	out, err := s.transform.Transform(ctx, in)
	for name, data := range out {
		if data.Dataset == nil && data.Table == nil {
			err = errors.Join(err, fmt.Errorf("its result '%s' is neither a dataset nor a table", name))
		}
		named[name] = held.lend(data)
	}
	return err
}

func (c *chain) choose(named map[string]ingestor.Data) (ingestor.Data, error) {
	names := slices.Sorted(maps.Keys(named))
	results := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(c.sides, func(s *side) bool { return s.Label == name })
	})
	switch {
	case slices.Contains(results, c.take):
		return named[c.take], nil
	case slices.Contains(results, c.label):
		return named[c.label], nil
	case len(results) == 1:
		return named[results[0]], nil
	}
	return ingestor.Data{}, fmt.Errorf("the transforms gave [%s]; in a recipe, name each output after one of these",
		strings.Join(names, ", "))
}
