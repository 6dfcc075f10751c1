package cli

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/source"
)

// findProduct names the one product that fits the files. It never changes the product that fills a target,
// since two that read the same files may store different things.
func (a *app) findProduct(ctx context.Context, f *runFlags) (string, error) {
	if len(f.inputs) == 0 {
		return "", usagef("give the files to read with -i, or name one reader (%s)", strings.Join(productNames(), ", "))
	}
	fitting, err := a.productsOfInputs(ctx, f)
	if err != nil {
		return "", err
	}
	earlier := a.productsOfTarget(ctx, f.target)
	switch {
	case len(fitting) > 1:
		return "", usagef("the inputs hold files for %s; name the one to read, as in `firecube ingest %s`",
			english.WordSeries(fitting, "and"), fitting[0])
	case len(fitting) == 0 && len(earlier) == 1:
		return earlier[0], nil
	case len(fitting) == 0:
		return "", usagef("found no file of a built-in format in the inputs; name the reader, as in " +
			"`firecube ingest csv` (`firecube plugins list` shows them all)")
	case len(earlier) > 0 && !slices.Contains(earlier, fitting[0]):
		return "", usagef("the files are for %s, but the target was filled by %s; name the one to use, "+
			"as in `firecube ingest %s`", fitting[0], english.WordSeries(earlier, "and"), earlier[0])
	}
	return fitting[0], nil
}

func (a *app) productsOfInputs(ctx context.Context, f *runFlags) ([]string, error) {
	options, err := f.values(nil)
	if err != nil {
		return nil, err
	}
	files := source.New(a.config.Storage, os.TempDir())
	defer files.Close()
	var all []string
	for _, input := range f.inputs {
		if isStream(input) {
			return nil, usagef("a pipe can be read only once, so name its reader, as in `firecube ingest csv`")
		}
		query, _, err := inspect.CompleteSeries(ctx, files, input, maps.Clone(options))
		if err != nil {
			return nil, err
		}
		query.Filters = f.filters
		if target, err := a.openStore(ctx, f.target); err == nil { // The run reports a target that is at fault.
			query.Exclude = target.URI()
		}
		products, err := inspect.ProductsOf(ctx, files, query)
		if err != nil && !errors.Is(err, inspect.ErrUnknownFormat) {
			return nil, err
		}
		all = append(all, products...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all))), nil
}

func isStream(input string) bool {
	info, err := os.Stat(input)
	return input == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// productsOfTarget lists those whose items a target holds. One that is new has none.
func (a *app) productsOfTarget(ctx context.Context, target string) []string {
	manager, err := a.openProduct(ctx, target)
	if err != nil {
		return nil
	}
	state := manager.State()
	hasItems := map[string]bool{}
	for _, item := range state.Items {
		hasItems[item.Run] = true
	}
	names := map[string]bool{}
	for _, run := range state.Runs {
		if hasItems[run.ID] {
			names[run.Plugin] = true
		}
	}
	// A command such as `zarr adopt` logs its own name.
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool {
		plugin, err := describedPlugin(name)
		return err != nil || plugin.Kind != ingestor.KindProduct
	})
}
