package serve

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
)

// hostContext is the host's Context of one call, reached through the pipes.
type hostContext struct {
	context.Context
	*server
	request *wire.Params
	// read is the bytes that the call has read from local files.
	read atomic.Int64

	noting sync.Mutex
	places wire.Places
}

func (c *hostContext) Options() map[string]any {
	options := map[string]any{}
	maps.Copy(options, c.started.Options)
	maps.Copy(options, c.settings)
	return options
}

func (c *hostContext) Run() ingestor.RunInfo         { return *cmp.Or(c.request.Run, c.started.Run) }
func (c *hostContext) Storage() ingestor.StorageInfo { return *c.started.Storage }
func (c *hostContext) Telemetry() ingestor.Telemetry { return c }
func (c *hostContext) Logger() *slog.Logger          { return slog.New(hostLog{context: c}) }

func (c *hostContext) Open(item ingestor.Item) (_ ingestor.File, err error) {
	opened := wire.Result{Path: c.request.Path, Size: c.request.Item.Size}
	if opened.Path == "" || item.URI != c.request.Item.URI {
		if opened, err = c.conn.Call("open", wire.Params{Context: c.request.Context, Item: item}); err != nil {
			return nil, err
		}
	}
	if opened.Path == "" {
		return c.conn.ImportFile(opened.Handle, opened.Size), nil
	}
	file := &localFile{path: opened.Path, size: opened.Size, read: &c.read}
	if err := file.open(); err != nil {
		return nil, err
	}
	return file, nil
}

// openedNetCDF lets the host read for itself whatever the plugin leaves untouched of the call's own file.
func (c *hostContext) openedNetCDF(item ingestor.Item, dataset *ingestor.Dataset) {
	c.noting.Lock()
	defer c.noting.Unlock()
	if c.request.Path != "" && item.URI == c.request.Item.URI {
		c.places = wire.Places{}
		c.places.Add(c.request.Path, dataset)
	}
}

func (c *hostContext) notedPlaces() wire.Places {
	c.noting.Lock()
	defer c.noting.Unlock()
	return c.places
}

func (c *hostContext) Materialize(item ingestor.Item) (string, error) {
	result, err := c.conn.Call("materialize", wire.Params{Context: c.request.Context, Item: item})
	return result.Path, err
}

func (c *hostContext) readItem(item ingestor.Item) (ingestor.Data, error) {
	result, err := c.conn.Call("read_item", wire.Params{Context: c.request.Context, Item: item})
	if err != nil {
		return ingestor.Data{}, err
	}
	return (&wire.Importer{Conn: c.conn}).Import(result.Data[wire.Only])
}

func (c *hostContext) Count(name string, delta float64) {
	c.conn.Notify("count", wire.Params{Context: c.request.Context, Name: name, Value: delta})
}

func (c *hostContext) Gauge(name string, value float64) {
	c.conn.Notify("gauge", wire.Params{Context: c.request.Context, Name: name, Value: value})
}

func (c *hostContext) Span(name string) (end func()) {
	span := wire.Params{Context: c.request.Context, Name: name, Handle: c.spans.Add(1)}
	c.conn.Notify("start_span", span)
	return sync.OnceFunc(func() { c.conn.Notify("end_span", span) })
}

// hostLog hands records to the host, which applies its level and format.
type hostLog struct {
	context *hostContext
	prefix  string
	fields  map[string]any
}

func (hostLog) Enabled(context.Context, slog.Level) bool { return true }

func (h hostLog) Handle(_ context.Context, record slog.Record) error {
	var attrs []slog.Attr
	record.Attrs(func(attr slog.Attr) bool { attrs = append(attrs, attr); return true })
	h.context.conn.Notify("log", wire.Params{
		Context: h.context.request.Context,
		Level:   record.Level.String(), Message: record.Message, Fields: h.with(attrs).fields,
	})
	return nil
}

func (h hostLog) with(attrs []slog.Attr) hostLog {
	fields := map[string]any{}
	maps.Copy(fields, h.fields)
	for _, attr := range attrs {
		switch value := attr.Value.Resolve(); value.Kind() {
		case slog.KindInt64, slog.KindUint64, slog.KindBool:
			fields[h.prefix+attr.Key] = value.Any()
		default:
			fields[h.prefix+attr.Key] = value.String()
		}
	}
	h.fields = fields
	return h
}

func (h hostLog) WithAttrs(attrs []slog.Attr) slog.Handler { return h.with(attrs) }

func (h hostLog) WithGroup(name string) slog.Handler {
	h.prefix += name + "."
	return h
}
