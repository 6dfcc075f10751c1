package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/source"
)

// ProductsOf names the product that ChooseProduct finds, and every other that knows one of the files by its content.
// It looks into one file for each product's endings.
func ProductsOf(ctx context.Context, files *source.Source, query source.Query) ([]string, error) {
	chosen, err := ChooseProduct(ctx, files, query)
	if err != nil {
		return nil, err
	}
	products := []string{chosen}
	if plugin, _ := ingestor.Lookup(chosen); len(plugin.Folders) > 0 || chosen == stacProduct {
		return products, nil // Its items consist of files of other formats.
	}
	items, err := files.Discover(ctx, query)
	if err != nil {
		return nil, err
	}
	plugins, seen := ingestor.Plugins(), map[string]bool{"": true}
	for _, item := range items {
		byName := productByName(plugins, item.Name)
		if seen[byName] {
			continue
		}
		seen[byName] = true
		file, err := files.Open(ctx, item)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", item.Name, err)
		}
		known := engine.Recognize(file)
		if _ = file.Close(); len(known) > 0 {
			products = append(products, cmp.Or(productByName(known, item.Name), known[0].Name))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(products))), nil
}
