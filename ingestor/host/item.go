package host

import (
	"fmt"
	"time"

	"github.com/firecube/firecube/ingestor"
)

type itemContext struct {
	ingestor.Context
	item ingestor.Item
}

type itemKey struct{}

func (c itemContext) Value(key any) any {
	if key == (itemKey{}) {
		return c.item
	}
	return c.Context.Value(key)
}

// WithItem returns a context that tells a built-in transform which item it is given.
func WithItem(ctx ingestor.Context, item ingestor.Item) ingestor.Context {
	return itemContext{ctx, item}
}

// ItemOf returns the item of WithItem.
func ItemOf(ctx ingestor.Context) (item ingestor.Item, found bool) {
	item, found = ctx.Value(itemKey{}).(ingestor.Item)
	return item, found
}

// CheckURIs refuses the items of a product that could not be told apart in the log.
func CheckURIs(items []ingestor.Item) error {
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		if item.URI == "" || seen[item.URI] {
			return fmt.Errorf("it gave an item (%q) a URI that is empty or not its own: %q", item.Name, item.URI)
		}
		seen[item.URI] = true
	}
	return nil
}

// SumMembers gives an item with members their size and their latest time.
func SumMembers(item *ingestor.Item) {
	if len(item.Members) > 0 {
		item.Size, item.ModTime = 0, time.Time{}
	}
	for _, member := range item.Members {
		item.Size += member.Size
		if member.ModTime.After(item.ModTime) {
			item.ModTime = member.ModTime
		}
	}
}
