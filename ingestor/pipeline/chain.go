package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/engine/source"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/templates/table"
)

// chain is a product followed by transforms, and is a product to the engine.
type chain struct {
	product     any
	label, take string
	sides       []*side
	stages      []stage
	// output is set if the result becomes a table.
	output *table.Template
}

type stage struct {
	name      string
	on        []string
	transform ingestor.Transform
}

func (c *chain) asProduct() any {
	if discoverer, ok := c.product.(ingestor.Discoverer); ok {
		return &struct {
			*chain
			ingestor.Discoverer
		}{c, discoverer}
	}
	if c.passesPieces() {
		return &piecewise{c}
	}
	return c
}

// formats has both, as a transform may turn a table into a dataset.
func (c *chain) formats() []string {
	return append(formatsFor(c.product), contract.Zarr)
}

func (c *chain) plugins() []any {
	all := []any{c.product}
	for _, s := range c.sides {
		all = append(all, s)
	}
	for _, s := range c.stages {
		all = append(all, s.transform)
	}
	return all
}

func (c *chain) Start(ctx ingestor.Context) error {
	for _, plugin := range c.plugins() {
		if err := host.Start(ctx, plugin); err != nil {
			return err
		}
	}
	return nil
}

func (c *chain) Close() (err error) {
	for _, plugin := range slices.Backward(c.plugins()) {
		err = errors.Join(err, host.Close(plugin))
	}
	return err
}

// CheckNames passes on a template's question whether each name in the settings was ever met.
func (c *chain) CheckNames() (err error) {
	for _, plugin := range c.plugins() {
		if checker, ok := plugin.(interface{ CheckNames() error }); ok {
			err = errors.Join(err, checker.CheckNames())
		}
	}
	return err
}

func (c *chain) Group(ctx ingestor.Context, items []ingestor.Item) ([]ingestor.Item, error) {
	return group(ctx, c.product, items)
}

func (c *chain) Memory() ([]byte, error) {
	if rememberer, ok := c.product.(ingestor.Rememberer); ok {
		return rememberer.Memory()
	}
	return nil, nil
}

func (c *chain) Recall(memory []byte) error {
	if rememberer, ok := c.product.(ingestor.Rememberer); ok {
		return rememberer.Recall(memory)
	}
	return nil
}

func group(ctx ingestor.Context, product any, items []ingestor.Item) ([]ingestor.Item, error) {
	if grouper, ok := product.(ingestor.Grouper); ok {
		return grouper.Group(ctx, items)
	}
	return items, nil
}

func (c *chain) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	data, err := c.Transformed(ctx, item)
	if err == nil && data.Dataset == nil {
		err = errors.Join(errors.New("the transforms gave a table, and a cube needs a dataset; write it as parquet"), data.Close())
	}
	return data.Dataset, err
}

// Transformed returns an item's result, which owns everything that led to it.
func (c *chain) Transformed(ctx ingestor.Context, item ingestor.Item) (ingestor.Data, error) {
	var held holdings
	result, err := c.run(ctx, item, &held)
	if err != nil {
		return ingestor.Data{}, errors.Join(err, held.close())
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
	data, err := host.Read(ctx, c.product, item)
	if err != nil {
		return data, err
	}
	named := map[string]ingestor.Data{c.label: held.lend(data)}
	for _, s := range c.sides {
		if data, err = host.Read(ctx, s.product, s.item); err != nil {
			return data, fmt.Errorf("the side input %s: %w", s.Label, err)
		}
		named[s.Label] = held.lend(data)
	}
	for _, s := range c.stages {
		if err := c.flattenFor(ctx, s, named, held); err != nil {
			return data, err
		}
		if err := s.apply(ctx, named, held); err != nil {
			return data, fmt.Errorf("transform %s: %w", s.name, err)
		}
	}
	return c.choose(named)
}

// flattenFor makes rows early of the datasets that a transform for tables is given.
func (c *chain) flattenFor(ctx ingestor.Context, s stage, named map[string]ingestor.Data, held *holdings) error {
	if _, needsRows := s.transform.(interface{ NeedsRows() }); !needsRows || c.output == nil {
		return nil
	}
	for name, data := range named {
		if s.takes(name) && data.Dataset != nil {
			rows, err := c.output.RowsOf(ctx, data.Dataset)
			if err != nil {
				return err
			}
			named[name] = held.lend(ingestor.Data{Table: rows})
		}
	}
	return nil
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
	return ingestor.Data{}, fmt.Errorf("the transforms gave [%s]; in a recipe, name each output after one of these", strings.Join(names, ", "))
}

// side is an input of one item, which it finds when the run starts.
type side struct {
	Input
	plugin  ingestor.Plugin
	product any
	storage drivers.Config
	item    ingestor.Item
}

func (s *side) Start(ctx ingestor.Context) error {
	if err := host.Start(ctx, s.product); err != nil {
		return err
	}
	items, err := s.discover(ctx)
	if err == nil {
		items, err = group(ctx, s.product, items)
	}
	if err == nil && len(items) != 1 {
		err = fmt.Errorf("it must be one item, and is %d", len(items))
	}
	if err != nil {
		return fmt.Errorf("the side input %s: %w", s.Label, err)
	}
	s.item = items[0]
	return nil
}

func (s *side) discover(ctx ingestor.Context) ([]ingestor.Item, error) {
	if discoverer, ok := s.product.(ingestor.Discoverer); ok {
		return discoverer.Discover(ctx, s.Paths)
	}
	files := source.New(s.storage, os.TempDir())
	items, err := files.Discover(ctx, source.Query{Inputs: s.Paths, Filters: s.Filters, Extensions: s.plugin.Extensions, Folders: s.plugin.Folders})
	return items, errors.Join(err, files.Close())
}

func (s *side) Close() error { return host.Close(s.product) }
