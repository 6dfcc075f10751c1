package inspect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/source"
)

// sniffedFiles bounds the files of a folder that are opened to find their format.
const sniffedFiles = 16

// ErrUnknownFormat says that no built-in product reads a source.
var ErrUnknownFormat = errors.New("holds no file of a format that is built in")

// ChooseProduct names the product that reads a query's one input: by its layout, its content, and last its name.
func ChooseProduct(ctx context.Context, files *source.Source, query source.Query) (string, error) {
	if product, err := productByLayout(ctx, files, query); product != "" || err != nil {
		return product, err
	}
	items, err := files.Discover(ctx, query)
	if err != nil {
		return "", err
	}
	if _, isBuiltIn := ingestor.Lookup(stacProduct); isBuiltIn && slices.ContainsFunc(items, isCatalogue) {
		return stacProduct, nil
	}
	var byName, asText string
	for _, item := range Spread(items, sniffedFiles) {
		product, isText, err := productByContent(ctx, files, item)
		if product != "" || err != nil {
			return product, err
		}
		byName = cmp.Or(byName, productByName(ingestor.Plugins(), item.Name))
		if isText && len(items) == 1 {
			asText = "csv"
		}
	}
	if product := cmp.Or(byName, asText); product != "" {
		return product, nil
	}
	return "", fmt.Errorf("%s is no firecube product, and %w; for a plugin's files, name it with --as",
		shown(query.Inputs[0]), ErrUnknownFormat)
}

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
		product, _, err := productByContent(ctx, files, item)
		if err != nil {
			return nil, err
		}
		if product != "" {
			products = append(products, product)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(products))), nil
}

// productByLayout returns the product whose items are folders that the input has, or "".
func productByLayout(ctx context.Context, files *source.Source, query source.Query) (string, error) {
	for _, plugin := range ingestor.Plugins() {
		if len(plugin.Folders) == 0 {
			continue
		}
		query.Extensions, query.Folders = plugin.Extensions, plugin.Folders
		items, err := files.Discover(ctx, query)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(items, func(item ingestor.Item) bool { return item.Members != nil }); i >= 0 {
			return productOfFolder(plugin, items[i]), nil
		}
	}
	return "", nil
}

// productOfFolder returns the product for a folder that a plugin claims by its name.
// Of Sentinel-3's products, only some have the table of fires, and the others are NetCDF files.
func productOfFolder(plugin ingestor.Plugin, folder ingestor.Item) string {
	holds := func(ending string) bool {
		return slices.ContainsFunc(folder.Members, func(m ingestor.Item) bool {
			return strings.HasSuffix(m.Name, ending)
		})
	}
	if slices.Contains(plugin.Folders, ".sen3") && holds(".nc") && !holds(".csv") {
		return foldersProduct
	}
	return plugin.Name
}

// productByContent returns the product that knows a file, or else whether the file begins like text.
// Where several know it, its name decides.
func productByContent(
	ctx context.Context, files *source.Source, item ingestor.Item,
) (product string, isText bool, _ error) {
	file, err := files.Open(ctx, item)
	if err != nil {
		return "", false, fmt.Errorf("%s: %w", item.Name, err)
	}
	defer file.Close()
	if known := engine.Recognize(file); len(known) > 0 {
		return cmp.Or(productByName(known, item.Name), known[0].Name), false, nil
	}
	head := make([]byte, 512)
	n, _ := file.ReadAt(head, 0) // A short file has a short head.
	return "", n > 0 && !bytes.Contains(head[:n], []byte{0}), nil
}

func productByName(plugins []ingestor.Plugin, name string) string {
	endsIn := func(ending string) bool { return strings.HasSuffix(strings.ToLower(name), ending) }
	for _, plugin := range plugins {
		if slices.ContainsFunc(plugin.Extensions, endsIn) {
			return plugin.Name
		}
	}
	return ""
}
