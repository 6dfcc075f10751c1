package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/source"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage"
)

// discover lists the run's items, between the hooks.
func (r *run) discover() ([]ingestor.Item, error) {
	if _, err := r.notify(r.ctx, ingestor.Event{Stage: ingestor.BeforeDiscovery}); err != nil {
		return nil, err
	}
	items, err := r.list()
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, r.explainNoInput()
	}
	return r.notify(r.ctx, ingestor.Event{Stage: ingestor.AfterDiscovery, Items: items})
}

func (r *run) list() (items []ingestor.Item, err error) {
	if err = r.prepareSeries(); err == nil && r.product.Discover == nil {
		items, err = r.source.Discover(r.ctx, r.query(r.Plugin))
	}
	if err == nil {
		err = r.recallSettings()
	}
	if err == nil && r.product.Discover != nil {
		items, err = r.product.Discover(r.ctx, r.Inputs)
	}
	if r.product.Admit != nil && err == nil {
		items = r.product.Admit(r.ctx, items)
	}
	if r.product.Group != nil && err == nil && len(items) > 0 {
		items, err = r.group(items)
	}
	if err != nil {
		return nil, r.nameRightProduct(err)
	}
	if err := host.CheckURIs(items); err != nil {
		return nil, fmt.Errorf("%s: %w", r.Plugin.Name, err)
	}
	return items, nil
}

// isFile is false for what a product discovered elsewhere, such as a page of an API.
func (r *run) isFile(item ingestor.Item) bool {
	return r.product.Discover == nil || storage.IsLocal(item.URI) && !item.ModTime.IsZero()
}

func (r *run) query(plugin ingestor.Plugin) source.Query {
	return r.withSeries(source.Query{
		Inputs: r.Inputs, Filters: r.Filters, Exclude: r.Store.URI(), Known: r.isKnown,
		Extensions: plugin.Extensions, Folders: plugin.Folders, Recognize: plugin.Recognize, Sidecars: plugin.Sidecars,
	})
}

func (r *run) explainNoInput() error {
	if r.product.Admit != nil {
		return fmt.Errorf("%w: no file for %s in the inputs matches --path-pattern %v; "+
			"it has to fit the end of a path, from the start of a name and in the same letter case",
			errNoInput, r.Plugin.Name, r.Values["path_pattern"])
	}
	if r.product.Discover != nil {
		return fmt.Errorf("%w: the reader %s found no items", errNoInput, r.Plugin.Name)
	}
	wanted := strings.Join(slices.Concat(r.Plugin.Extensions, r.Plugin.Folders), ", ")
	advice := "name a file outright to read it whatever its name"
	if len(r.Filters) > 0 {
		advice = "check --input-filters"
	}
	for _, other := range ingestor.Plugins() {
		if other.Name == r.Plugin.Name || len(other.Extensions)+len(other.Folders) == 0 {
			continue
		}
		if items, _ := r.source.Discover(r.ctx, r.query(other)); len(items) > 0 {
			advice = fmt.Sprintf("for files such as %s, use `firecube ingest %s`", items[0].Name, other.Name)
			break
		}
	}
	return fmt.Errorf("%w: found no files for %s (%s) in the inputs; %s", errNoInput, r.Plugin.Name, wanted, advice)
}
