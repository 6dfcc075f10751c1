package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
)

// reportingEmpty returns a product that tells the engine of each item of which a remembered selection
// leaves nothing. The user has not seen that selection, and would take the item for stored.
func reportingEmpty(product *host.Abilities, selection string) *host.Abilities {
	explain := func(err error, subject string) error {
		if !errors.Is(err, ingestor.ErrNothingSelected) {
			return err
		}
		return fmt.Errorf("%w: the product remembers %s, which leaves nothing of %s; "+
			"give a selection that names what it holds", ingestor.ErrNothingSelected, selection, subject)
	}
	check := func(dataset *ingestor.Dataset, err error) error {
		if err == nil && dataset != nil && !cf.HoldsData(dataset) {
			err = errors.Join(ingestor.ErrNothingSelected, dataset.Close())
		}
		return explain(err, "this item")
	}
	strict := *product
	if product.Dataset != nil {
		strict.Dataset = func(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
			dataset, err := product.Dataset(ctx, item)
			return dataset, check(dataset, err)
		}
	}
	if product.Read != nil {
		strict.Read = func(ctx ingestor.Context, item ingestor.Item) (ingestor.Data, error) {
			data, err := product.Read(ctx, item)
			return data, check(data.Dataset, err)
		}
	}
	if product.Group != nil && product.Read != nil {
		group := warningOfUngrouped(product, selection)
		strict.Group = func(ctx ingestor.Context, files []ingestor.Item) ([]ingestor.Item, error) {
			items, err := group(ctx, files)
			return items, explain(err, "the input")
		}
	}
	return &strict
}

type grouping = func(ingestor.Context, []ingestor.Item) ([]ingestor.Item, error)

// warningOfUngrouped tells of the files that a product leaves out by itself. They are no gaps in a series, and
// so are not held: each forecast in GRIB has a first step that lacks the accumulated fields.
func warningOfUngrouped(product *host.Abilities, selection string) grouping {
	reported := map[string]bool{} // A watch meets the same files at every look.
	return func(ctx ingestor.Context, files []ingestor.Item) ([]ingestor.Item, error) {
		items, err := product.Group(ctx, files)
		if err != nil {
			return nil, err
		}
		left := unselected(ctx, product, files, items)
		left = slices.DeleteFunc(left, func(file ingestor.Item) bool { return reported[file.URI] })
		for _, file := range left {
			reported[file.URI] = true
		}
		if len(left) > 0 {
			ctx.Logger().Warn("files that have none of the selected fields are left out",
				"count", len(left), "first", left[0].Title(), "remembered", selection)
		}
		return items, nil
	}
}

// unselected returns the files that a product put in no item because nothing of them is selected.
func unselected(ctx ingestor.Context, product *host.Abilities, files, items []ingestor.Item) (left []ingestor.Item) {
	grouped := map[string]bool{}
	for _, item := range items {
		grouped[item.URI] = true
		for _, member := range item.Members {
			grouped[member.URI] = true
		}
	}
	for _, file := range files {
		if grouped[file.URI] {
			continue
		}
		data, err := product.Read(ctx, file)
		_ = data.Close() // it was only looked at
		if errors.Is(err, ingestor.ErrNothingSelected) {
			left = append(left, file)
		}
	}
	return left
}
