package external

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
	"github.com/firecube/firecube/ingestor/host"
)

// Abilities are those that the plugin's description promises, as far as they suit its kind.
func (in *instance) Abilities() *host.Abilities {
	a := host.None()
	a.Start, a.Close = in.Start, in.Close
	switch kind := in.description.Kind; {
	case kind == ingestor.KindProduct:
		in.describeProduct(a)
	case kind == ingestor.KindTransform && in.has("transform"):
		a.Transform = in.transform
	case kind == ingestor.KindWriter && in.has("write"):
		a.Write = in.write
	case kind == ingestor.KindMonitor && in.has("notify"):
		a.Notify = in.notify
	case kind == ingestor.KindHook && in.has("hook"):
		a.Hook = in.hook
	case kind == ingestor.KindMarkType && in.has("mark"):
		a.Mark = in.mark
	case kind == ingestor.KindMarkStore && in.has("load_mark"):
		a.LoadMark, a.SaveMark = in.loadMark, in.saveMark
	}
	return a
}

func (in *instance) has(method string) bool { return slices.Contains(in.description.Methods, method) }

func (in *instance) describeProduct(a *host.Abilities) {
	switch {
	case in.has("dataset"):
		a.GiveDatasets(in.dataset)
	case in.has("writes"):
		a.Gives = []host.Content{host.Writes}
		a.Schema, a.Time, a.Writes = in.schema, in.time, in.writes
	case in.has("table"):
		a.GiveTables(in.table)
	case in.has("process_batch"):
		a.Gives = []host.Content{host.OwnOutput}
		a.ProcessBatch = in.processBatch
	}
	if in.has("discover") {
		a.Discover = in.discover
	}
	if in.has("group") {
		a.Group = in.group
	}
}

func (in *instance) discover(ctx ingestor.Context, inputs []string) ([]ingestor.Item, error) {
	result, err := in.call(ctx, "discover", wire.Params{Inputs: inputs})
	return result.Items, err
}

func (in *instance) group(ctx ingestor.Context, items []ingestor.Item) ([]ingestor.Item, error) {
	result, err := in.call(ctx, "group", wire.Params{Items: items})
	return result.Items, err
}

func (in *instance) schema(ctx ingestor.Context) (*ingestor.Schema, error) {
	result, err := in.call(ctx, "schema", wire.Params{})
	if err != nil {
		return nil, err
	}
	if result.Schema == nil {
		return nil, fmt.Errorf("plugin '%s': it returned no schema", in.found.Name)
	}
	return result.Schema.Decode()
}

func (in *instance) time(ctx ingestor.Context, item ingestor.Item) (time.Time, error) {
	result, err := in.call(ctx, "time", wire.Params{Item: item})
	return result.Time, err
}

func (in *instance) writes(ctx ingestor.Context, item ingestor.Item) (writes []ingestor.Write, err error) {
	err = in.using(ctx, func(p *process) error {
		result, err := p.call(scope{Context: ctx}, "writes", wire.Params{Item: item})
		for i, write := range result.Writes {
			read := func(region ingestor.Region, dst []byte) error {
				return in.readWrite(ctx, p, wire.Params{Item: item, Index: i, Name: write.Array, Region: region}, dst)
			}
			writes = append(writes, ingestor.Write{
				Array: write.Array, Region: write.Region, Data: ingestor.ReaderFunc(read),
			})
		}
		return err
	})
	return writes, err
}

// readWrite asks the process that listed the write, which may still hold it, or else any.
func (in *instance) readWrite(ctx ingestor.Context, lister *process, params wire.Params, dst []byte) error {
	read := func(p *process) error {
		defer p.calls.enter(scope{Context: ctx}, &params)()
		return p.conn.Fill("read_write", params, dst)
	}
	if lister.broken.Load() {
		return in.using(ctx, read)
	}
	return read(lister)
}

func (in *instance) processBatch(ctx ingestor.Context, batch ingestor.Batch) (ingestor.PipelineResult, error) {
	result, err := in.call(ctx, "process_batch", wire.Params{Batch: batch})
	return batchResult(batch, result, err)
}

func (in *instance) write(
	ctx ingestor.Context, batch ingestor.Batch, read host.ReadItem,
) (ingestor.PipelineResult, error) {
	var result wire.Result
	err := in.using(ctx, func(p *process) (err error) {
		lent := &loans{conn: p.conn}
		defer lent.withdraw()
		result, err = p.call(scope{ctx, func(item ingestor.Item) (wire.Data, error) {
			data, err := read(item)
			if err != nil {
				return wire.Data{}, err
			}
			return lent.offer(data)
		}}, "write", wire.Params{Batch: batch})
		return err
	})
	return batchResult(batch, result, err)
}

func batchResult(batch ingestor.Batch, result wire.Result, err error) (ingestor.PipelineResult, error) {
	if reported, ok := errors.AsType[*wire.Error](err); ok {
		isBlamed := func(item ingestor.Item) bool { return item.URI == reported.Item }
		if i := slices.IndexFunc(batch.Items, isBlamed); i >= 0 {
			err = &ingestor.ItemError{Item: batch.Items[i], Err: err}
		}
	}
	return ingestor.PipelineResult{Batch: batch, Outputs: result.Outputs, Rows: result.Rows}, err
}

func (in *instance) notify(ctx ingestor.Context, event ingestor.Event) error {
	_, err := in.call(ctx, "notify", wire.Params{Event: event})
	return err
}

func (in *instance) hook(ctx ingestor.Context, event ingestor.Event) ([]ingestor.Item, error) {
	result, err := in.call(ctx, "hook", wire.Params{Event: event})
	if err != nil {
		return nil, err
	}
	// The host's own items go on, as Python rounds their times to microseconds.
	kept := map[string]bool{}
	for _, item := range result.Items {
		kept[item.URI] = true
	}
	return slices.DeleteFunc(slices.Clone(event.Items), func(item ingestor.Item) bool { return !kept[item.URI] }), nil
}

func (in *instance) mark(ctx ingestor.Context, item ingestor.Item) (string, error) {
	result, err := in.call(ctx, "mark", wire.Params{Item: item})
	return result.Mark, err
}

func (in *instance) loadMark(ctx ingestor.Context) (string, error) {
	result, err := in.call(ctx, "load_mark", wire.Params{})
	return result.Mark, err
}

func (in *instance) saveMark(ctx ingestor.Context, mark string) error {
	_, err := in.call(ctx, "save_mark", wire.Params{Mark: mark})
	return err
}
