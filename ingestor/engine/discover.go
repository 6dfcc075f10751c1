package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/engine/source"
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
	uris := make(map[string]bool, len(items))
	for _, item := range items {
		if item.URI == "" || uris[item.URI] {
			return nil, fmt.Errorf("the reader %s gave an item (%q) a URI that is empty or not its own: %q", r.Plugin.Name, item.Name, item.URI)
		}
		uris[item.URI] = true
	}
	return items, nil
}

// isFile is false for what a product discovered elsewhere, such as a page of an API.
func (r *run) isFile(item ingestor.Item) bool {
	return r.product.Discover == nil || isLocal(item) && !item.ModTime.IsZero()
}

func (r *run) query(plugin ingestor.Plugin) source.Query {
	return r.withSeries(source.Query{
		Inputs: r.Inputs, Filters: r.Filters, Exclude: r.Store.URI(), Known: r.isKnown,
		Extensions: plugin.Extensions, Folders: plugin.Folders, Recognize: plugin.Recognize, Sidecars: plugin.Sidecars,
	})
}

func (r *run) explainNoInput() error {
	if r.product.Admit != nil {
		return fmt.Errorf("%w: no file for %s in the inputs matches path_pattern=%v; "+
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

// wrongProductError adds the product that would have read an item.
type wrongProductError struct {
	error
	product string
}

func (e *wrongProductError) Error() string {
	return fmt.Sprintf("%v; this file is for `firecube ingest %s`", e.error, e.product)
}

func (e *wrongProductError) Unwrap() error { return e.error }

// nameRightProduct looks at an item that failed, in case it is of another product's format or lacks a label.
func (r *run) nameRightProduct(err error) error {
	err = r.adviseOnCollision(err)
	bad, isItem := errors.AsType[*ingestor.ItemError](err)
	if _, named := errors.AsType[*wrongProductError](err); !isItem || named || !r.isFile(bad.Item) || len(bad.Item.Members) > 0 {
		return err
	}
	file, unreadable := r.source.Open(r.ctx, bad.Item)
	if unreadable != nil { // such as a corrupt archive, in which the product found nothing
		return contract.Blame(bad.Item, unreadable)
	}
	defer file.Close()
	products := Recognize(file)
	// A plugin that says nothing of its format may well read a built-in product's.
	ownsFormat := r.Plugin.Recognize != nil || !slices.ContainsFunc(products, func(p ingestor.Plugin) bool {
		return len(r.Plugin.Extensions) == 0 || slices.ContainsFunc(p.Extensions, func(e string) bool { return slices.Contains(r.Plugin.Extensions, e) })
	})
	if !ownsFormat || len(products) == 0 || slices.ContainsFunc(products, func(p ingestor.Plugin) bool { return p.Name == r.Plugin.Name }) {
		return err
	}
	names := make([]string, len(products))
	for i, product := range products {
		names[i] = product.Name
	}
	return &wrongProductError{err, strings.Join(names, "` or `firecube ingest ")}
}

// Recognize returns the products that know a file by its first bytes.
func Recognize(file ingestor.File) []ingestor.Plugin {
	head := make([]byte, 4096)
	n, _ := file.ReadAt(head, 0) // a short file has a short head
	return slices.DeleteFunc(ingestor.Plugins(), func(p ingestor.Plugin) bool { return p.Recognize == nil || !p.Recognize(head[:n]) })
}
