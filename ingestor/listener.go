package ingestor

// Listener is what the caller of a product wants to be told while an item is opened.
// Only the built-in readers and the bridge to other processes tell it anything.
type Listener struct {
	// HeldElsewhere says that another process holds values of the item. It is given the
	// bytes that were read for them, or 0 if that is unknown or the process keeps files open.
	HeldElsewhere func(read int64)
	// OpenedNetCDF says that a dataset's readers give the values that the item's file stores.
	// The engine can then read unchanged variables itself, so they need not cross a pipe.
	OpenedNetCDF func(item Item, dataset *Dataset)
}

type listenerKey struct{}

type listeningContext struct {
	Context
	listener Listener
}

func (c *listeningContext) Value(key any) any {
	if key == (listenerKey{}) {
		return c
	}
	return c.Context.Value(key)
}

// WithListener returns a context in which ListenerOf finds the listener.
func WithListener(ctx Context, listener Listener) Context { return &listeningContext{ctx, listener} }

// ListenerOf returns the listener of a context. None of its functions is nil.
func ListenerOf(ctx Context) Listener {
	var listener Listener
	found, listens := ctx.Value(listenerKey{}).(*listeningContext)
	if listens {
		listener = found.listener
	}
	if listener.HeldElsewhere == nil {
		listener.HeldElsewhere = func(int64) {}
	}
	// A context that a plugin has wrapped may open something other than the file as it is stored.
	if listener.OpenedNetCDF == nil || ctx != Context(found) {
		listener.OpenedNetCDF = func(Item, *Dataset) {}
	}
	return listener
}
