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
	_, isNamed := errors.AsType[*wrongProductError](err)
	if !isItem || isNamed || !r.isFile(bad.Item) || len(bad.Item.Members) > 0 {
		return err
	}
	file, unreadable := r.source.Open(r.ctx, bad.Item)
	if unreadable != nil { // such as a corrupt archive, in which the product found nothing
		return contract.Blame(bad.Item, unreadable)
	}
	defer file.Close()
	var names []string
	for _, product := range Recognize(file) {
		if mayReadFilesOf(r.Plugin, product) {
			return err
		}
		names = append(names, product.Name)
	}
	if len(names) == 0 {
		return err
	}
	return &wrongProductError{err, strings.Join(names, "` or `firecube ingest ")}
}

// mayReadFilesOf is true for the product itself, and for a plugin that says nothing to rule out its format.
func mayReadFilesOf(plugin, product ingestor.Plugin) bool {
	if plugin.Name == product.Name {
		return true
	}
	if plugin.Recognize != nil {
		return false
	}
	isShared := func(extension string) bool { return slices.Contains(product.Extensions, extension) }
	return len(plugin.Extensions) == 0 || slices.ContainsFunc(plugin.Extensions, isShared)
}

// Recognize returns the products that know a file by its first bytes.
func Recognize(file ingestor.File) []ingestor.Plugin {
	head := make([]byte, source.HeadSize)
	n, _ := file.ReadAt(head, 0) // a short file has a short head
	return slices.DeleteFunc(ingestor.Plugins(), func(p ingestor.Plugin) bool {
		return p.Recognize == nil || !p.Recognize(head[:n])
	})
}
