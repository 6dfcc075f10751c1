package pipeline

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// infer lets the stages settle what their options leave open, and returns that under the run's keys.
func (c *chain) infer(ctx ingestor.Context, items []ingestor.Item) (all []host.Settled, err error) {
	for i, s := range c.stages {
		if s.transform.Settle == nil {
			continue
		}
		earlier := *c
		earlier.stages = c.stages[:i]
		settled, err := s.transform.Settle(host.Samples{
			Datasets: func(yield func(*ingestor.Dataset) bool) { earlier.sample(ctx, items, yield) },
			Open:     func(uri string, use func(*ingestor.Dataset) error) error { return c.lend(ctx, uri, use) },
		})
		if err != nil {
			return nil, err
		}
		for _, one := range settled {
			if !s.isPlain {
				one.Name = s.name + "." + one.Name
			}
			all = append(all, one)
		}
	}
	return all, nil
}

// sample yields the datasets of items in an order that spreads any first few evenly over all.
func (c *chain) sample(ctx ingestor.Context, items []ingestor.Item, yield func(*ingestor.Dataset) bool) {
	width := bits.Len(uint(len(items)))
	for n := range uint(1) << width {
		i := int(bits.Reverse(n) >> (bits.UintSize - width))
		if i >= len(items) || ctx.Err() != nil {
			continue
		}
		data, err := c.read(ctx, items[i])
		if err != nil {
			continue
		}
		goOn := data.Dataset == nil || yield(data.Dataset)
		if _ = data.Close(); !goOn { // it was only read
			return
		}
	}
}

// lend reads one more item as a side input is read. Its product goes by its name, or else is the run's own.
func (c *chain) lend(ctx ingestor.Context, uri string, use func(*ingestor.Dataset) error) (err error) {
	name, _, _ := strings.Cut(strings.ToLower(uri), "?")
	takes := func(p ingestor.Plugin) bool {
		fits := func(ending string) bool { return strings.HasSuffix(strings.TrimRight(name, "/"), ending) }
		return p.Kind == ingestor.KindProduct && (fits("."+p.Name) || slices.ContainsFunc(p.Extensions, fits))
	}
	plugin := c.request.Plugin
	if all := ingestor.Plugins(); slices.ContainsFunc(all, takes) && !takes(plugin) {
		plugin = all[slices.IndexFunc(all, takes)]
	}
	instance := plugin.New()
	if err := decode(Step{Name: plugin.Name}, instance); err != nil {
		return err
	}
	s := &side{Input: Input{Paths: []string{uri}, Label: uri}, plugin: plugin, request: c.request}
	if s.product = host.AbilitiesOf(instance); s.product.Dataset == nil {
		return fmt.Errorf("%s is read by the reader %s, which gives no dataset", uri, plugin.Name)
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.start(ctx); err != nil {
		return err
	}
	data, err := s.read(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", s.item.Name, err)
	}
	return errors.Join(use(data.Dataset), data.Close())
}
