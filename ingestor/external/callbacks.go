package external

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
)

// callbacks are what a process may refer to when it calls back.
type callbacks struct {
	last   atomic.Int64
	scopes sync.Map // by number
	spans  sync.Map // their end functions, by the plugin's number
}

// scope is the host's side of a plugin's Context.
type scope struct {
	ingestor.Context
	// readItem is set while a writer writes.
	readItem func(ingestor.Item) (wire.Data, error)
}

// enter names the scope in a request. The run goes along because a watch has many.
func (c *callbacks) enter(s scope, request *wire.Params) (leave func()) {
	id, run := c.last.Add(1), s.Run()
	request.Context, request.Run = id, &run
	c.scopes.Store(id, s)
	return func() { c.scopes.Delete(id) }
}

// scope falls back on the run's context for a plugin that kept one past its call.
func (p *process) scope(id int64) scope {
	if found, ok := p.calls.scopes.Load(id); ok {
		return found.(scope)
	}
	if owner := p.owner.Load(); owner != nil {
		return scope{Context: owner.runContext()}
	}
	return scope{}
}

func (p *process) answer(method string, params *wire.Params) (result wire.Result, err error) {
	ctx := p.scope(params.Context)
	if method == "log" {
		p.log(ctx, params)
		return result, nil
	}
	if ctx.Context == nil {
		return result, errors.New("the run has not started")
	}
	switch method {
	case "open":
		return p.openItem(ctx, params.Item)
	case "materialize":
		if result.Path = localPath(params.Item); result.Path == "" {
			result.Path, err = ctx.Materialize(params.Item)
		}
	case "read_item":
		if ctx.readItem == nil {
			return result, errors.New("an item can be read only while its batch is being written")
		}
		var offer wire.Data
		offer, err = ctx.readItem(params.Item)
		result.Data = map[string]wire.Data{wire.Only: offer}
	case "count":
		ctx.Telemetry().Count(params.Name, params.Value)
	case "gauge":
		ctx.Telemetry().Gauge(params.Name, params.Value)
	case "start_span":
		p.calls.spans.Store(params.Handle, ctx.Telemetry().Span(p.mask(params.Name)))
	case "end_span":
		if end, found := p.calls.spans.LoadAndDelete(params.Handle); found {
			end.(func())()
		}
	default:
		err = fmt.Errorf("firecube has no method '%s'", method)
	}
	return result, err
}

func (p *process) openItem(ctx ingestor.Context, item ingestor.Item) (wire.Result, error) {
	if path := localPath(item); path != "" {
		return wire.Result{Path: path, Size: item.Size}, nil
	}
	file, err := ctx.Open(item)
	if errors.Is(err, storage.ErrNotFound) {
		return wire.Result{}, &wire.Error{Message: err.Error(), Kind: wire.NotFound}
	} else if err != nil {
		return wire.Result{}, err
	}
	return wire.Result{Handle: p.conn.ExportFile(file), Size: file.Size()}, nil
}

// localPath is the file that a plugin can open by itself, or "". It is none for a member of an archive.
func localPath(item ingestor.Item) string {
	at, err := drivers.Parse(item.URI)
	if err != nil || at.Type != drivers.Local {
		return ""
	}
	if info, err := os.Stat(at.Path); err != nil || !info.Mode().IsRegular() || info.Size() != item.Size {
		return ""
	}
	return at.Path
}

func (s scope) logger() *slog.Logger {
	if s.Context == nil {
		return slog.Default()
	}
	return s.Logger()
}

func (p *process) log(ctx scope, record *wire.Params) {
	var level slog.Level
	_ = level.UnmarshalText([]byte(record.Level)) // anything unknown stays INFO
	var fields []any
	for _, key := range slices.Sorted(maps.Keys(record.Fields)) {
		value := record.Fields[key]
		if text := fmt.Sprint(value); p.mask(text) != text {
			value = p.mask(text)
		}
		fields = append(fields, slog.Any(key, value))
	}
	ctx.logger().Log(ctx.Context, level, p.mask(record.Message), fields...)
}

func (p *process) logPrinted(plugin, line string) {
	p.scope(0).logger().Info(p.mask(line), "printed_by", plugin)
}

func (p *process) mask(text string) string {
	if owner := p.owner.Load(); owner != nil {
		return owner.secrets.Replace(text)
	}
	return text
}
