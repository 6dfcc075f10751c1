package quality

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/internal/seen"
	"github.com/firecube/firecube/ingestor/settings"
)

// gate makes a bad item of one whose values break the rules.
type gate struct {
	rules   Rules
	product host.Abilities
	// passed has the versions of the items that were judged, since a run may open one several times.
	passed sync.Map
	// names are those of the variables and columns that items have had.
	names seen.Names
	// warn is set once the run has started.
	warn func(message string, args ...any)
}

// Gate returns a product that fails to give an item whose values break the rules.
func Gate(product host.Abilities, rules Rules) host.Abilities {
	g := &gate{rules: rules, product: product}
	product.Read, product.Start, product.CheckNames, product.Close = g.read, g.start, g.checkNames, g.close
	if product.Dataset != nil {
		product.Dataset = g.dataset
	}
	if product.Pieces != nil {
		product.Pieces = g.pieces
	}
	return product
}

func (g *gate) start(ctx ingestor.Context) error {
	g.warn = ctx.Logger().Warn
	return g.product.Start(ctx)
}

func (g *gate) checkNames() error { return cmp.Or(g.product.CheckNames(), g.unknownName()) }

// close only warns, since a later run's items may be those of other variables.
func (g *gate) close() error {
	if err := g.unknownName(); err != nil && g.warn != nil {
		g.warn("a check was not made on any of this run's items", "error", err)
	}
	return g.product.Close()
}

func (g *gate) unknownName() error {
	known := g.names.Sorted()
	if len(known) == 0 {
		return nil
	}
	return g.rules.CheckNames(known, false)
}

func refusal(subject string, breach Breach) error {
	option := settings.Flag("check_" + breach.Rule)
	return fmt.Errorf("%s fails %s: %s; mend the file or the rule, or go on without it with --on-error skip",
		subject, option, breach.Problem)
}

func (g *gate) read(ctx ingestor.Context, item ingestor.Item) (ingestor.Data, error) {
	data, err := g.product.Read(ctx, item)
	switch {
	case err != nil:
	case data.Table != nil:
		return host.Owning(ingestor.Data{Table: g.table(ctx, data.Table)}, data.Close), nil
	case data.Dataset != nil:
		data.Dataset, err = g.admit(ctx, item, data.Dataset)
	}
	return data, err
}

func (g *gate) dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	root, err := g.product.Dataset(ctx, item)
	if err != nil || root == nil {
		return root, err
	}
	return g.admit(ctx, item, root)
}

// admit closes a dataset that it refuses.
func (g *gate) admit(ctx ingestor.Context, item ingestor.Item, root *ingestor.Dataset) (*ingestor.Dataset, error) {
	version := xxh3.HashString128(fmt.Sprint(item))
	if _, passed := g.passed.Load(version); passed {
		return root, nil
	}
	if err := g.judgeDataset(ctx, root); err != nil {
		_ = root.Close() // It was only read.
		return nil, &contract.UnfitError{Err: err, Product: &g.product}
	}
	g.passed.Store(version, true)
	return root, nil
}

func (g *gate) judgeDataset(ctx ingestor.Context, root *ingestor.Dataset) error {
	for _, group := range geo.Groups(root) {
		for _, v := range group.Variables {
			g.names.Add(group.PathOf(v.Name))
		}
	}
	subjects, err := g.rules.Subjects(root, cf.RangeChoiceOf(ctx), timeDimension)
	if err != nil {
		return err
	}
	for _, s := range subjects {
		if computed.IsInternal(s.Variable) && s.Ranged {
			return fmt.Errorf("check_range: the cube works %s out from several files; "+
				"judge it with `firecube check`", s.Path())
		}
		if computed.IsPlaceholder(s.Variable) { // the copies of its inputs are judged in its place
			continue
		}
		tallies, err := s.Count(ctx, 1, ingestor.Whole(s.Shape))
		if err != nil {
			return err
		}
		s.JudgeSteps(tallies, func(step int, breach Breach) {
			subject := s.Path()
			if step >= 0 && len(tallies) > 1 {
				subject += fmt.Sprintf(" at its step %d of %d", step+1, len(tallies))
			}
			if err == nil {
				err = refusal(subject, breach)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func timeDimension(group geo.Group, v *ingestor.Variable) int {
	named := group.Variable(group.Time)
	for d, dim := range v.Dims {
		coordinate := group.Coordinate(v, d)
		if named != nil && slices.Equal(named.Dims, []string{dim}) || coordinate != nil && cf.IsTime(coordinate) {
			return d
		}
	}
	return -1
}
