package host

import "github.com/firecube/firecube/ingestor"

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
