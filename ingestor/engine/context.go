package engine

import (
	"context"
	"log/slog"
	"maps"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/drivers"
)

// maxReadSpans keeps a batch of thousands of small files from flooding its trace.
const maxReadSpans = 64

// pluginContext is the ingestor.Context of one span of a run.
type pluginContext struct {
	context.Context
	run    *run
	logger *slog.Logger
	attrs  []any
	reads  atomic.Int64
}

// span starts a span below c. The attributes, in pairs, go to its log lines too.
func (c *pluginContext) span(name string, attributes ...string) (*pluginContext, func(error)) {
	ctx, end := c.run.Recorder.Span(c.Context, name, attributes...)
	child := &pluginContext{Context: ctx, run: c.run, attrs: append([]any{}, c.attrs...)}
	for _, text := range attributes {
		child.attrs = append(child.attrs, text)
	}
	child.logger = c.run.Logger.With(child.attrs...).With(telemetry.TraceAttrs(ctx)...)
	return child, end
}

func (c *pluginContext) Value(key any) any {
	if key == (ingestor.FetcherKey{}) {
		return c.run.source
	}
	return c.Context.Value(key)
}

func (c *pluginContext) Options() map[string]any { return maps.Clone(c.run.Values) }

func (c *pluginContext) Run() ingestor.RunInfo {
	r := c.run
	return ingestor.RunInfo{
		ID: r.id, Plugin: r.Plugin.Name, Product: r.Name,
		Resume: r.Options.Resume, Force: r.Options.Force, DryRun: r.Options.DryRun, Workers: r.Options.Workers,
		MemoryLimit: int64(r.Options.MemoryLimit),
	}
}

func (c *pluginContext) Storage() ingestor.StorageInfo {
	uri := c.run.Store.URI()
	return ingestor.StorageInfo{
		URI: uri, Type: drivers.Type(uri), Format: c.run.Template.Format(), WriteMode: c.run.WriteMode,
	}
}

func (c *pluginContext) Open(item ingestor.Item) (ingestor.File, error) {
	if !c.run.Recorder.Tracing() || c.reads.Add(1) > maxReadSpans {
		return c.run.source.Open(c, item)
	}
	_, end := c.run.Recorder.Span(c, "read", "item", item.Name)
	file, err := c.run.source.Open(c, item)
	if err != nil {
		end(err)
		return nil, err
	}
	return tracedFile{file, end}, nil
}

type tracedFile struct {
	ingestor.File
	end func(error)
}

func (f tracedFile) Close() error {
	defer f.end(nil)
	return f.File.Close()
}

func (c *pluginContext) Materialize(item ingestor.Item) (string, error) {
	return c.run.source.Materialize(c, item)
}

func (c *pluginContext) Logger() *slog.Logger { return c.logger }

func (c *pluginContext) Telemetry() ingestor.Telemetry { return pluginTelemetry{c} }

// pluginTelemetry keeps plugins' names apart from the engine's.
type pluginTelemetry struct{ ctx *pluginContext }

func (t pluginTelemetry) Count(name string, delta float64) {
	if name == cf.MaskedCounter {
		t.ctx.run.masked.Add(int64(delta))
		return
	}
	t.ctx.run.Recorder.Count("plugin_"+name, delta)
}

func (t pluginTelemetry) Gauge(name string, value float64) {
	t.ctx.run.Recorder.Gauge("plugin_"+name, value)
}

func (t pluginTelemetry) Span(name string) func() {
	_, end := t.ctx.run.Recorder.Span(t.ctx, "plugin."+name)
	return func() { end(nil) }
}
