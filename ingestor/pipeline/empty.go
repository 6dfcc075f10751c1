package pipeline

import (
	"errors"
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
)

// reportingEmpty returns a product that tells the engine of each item of which a remembered selection
// leaves nothing. The user has not seen that selection, and would take the item for stored.
func reportingEmpty(product *host.Abilities, selection string) *host.Abilities {
	check := func(dataset *ingestor.Dataset, err error) error {
		if err == nil && dataset != nil && !cf.HoldsData(dataset) {
			err = errors.Join(ingestor.ErrNothingSelected, dataset.Close())
		}
		if errors.Is(err, ingestor.ErrNothingSelected) {
			return fmt.Errorf("%w: the product remembers %s, which leaves nothing of this item; "+
				"give a selection that names what it holds", ingestor.ErrNothingSelected, selection)
		}
		return err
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
		strict.Group = func(ctx ingestor.Context, files []ingestor.Item) ([]ingestor.Item, error) {
			items, err := product.Group(ctx, files)
			if err != nil && !errors.Is(err, ingestor.ErrNothingSelected) {
				return nil, err
			}
			return append(items, unselected(ctx, product, files, items)...), nil
		}
	}
	return &strict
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
