package external

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
)

// The engine tells what a plugin does from the interfaces it implements, so each
// role is a type of its own.
type (
	datasetRole   struct{ productRole }
	directRole    struct{ productRole }
	tableRole     struct{ productRole }
	batchRole     struct{ productRole }
	productRole   struct{ *instance }
	discoverRole  struct{ in *instance }
	transformRole struct{ *instance }
	writerRole    struct{ *instance }
	monitorRole   struct{ *instance }
	hookRole      struct{ *instance }
	markTypeRole  struct{ *instance }
	markStoreRole struct{ *instance }
)

// role returns the instance with the interfaces that its description promises, or nil.
func (in *instance) role() any {
	has := func(method string) bool { return slices.Contains(in.description.Methods, method) }
	switch kind := in.description.Kind; {
	case kind == ingestor.KindProduct:
		return in.productRole(has)
	case kind == ingestor.KindTransform && has("transform"):
		return &transformRole{in}
	case kind == ingestor.KindWriter && has("write"):
		return &writerRole{in}
	case kind == ingestor.KindMonitor && has("notify"):
		return &monitorRole{in}
	case kind == ingestor.KindHook && has("hook"):
		return &hookRole{in}
	case kind == ingestor.KindMarkType && has("mark"):
		return &markTypeRole{in}
	case kind == ingestor.KindMarkStore && has("load_mark"):
		return &markStoreRole{in}
	}
	return nil
}

func (in *instance) productRole(has func(string) bool) any {
	type (
		dataset struct {
			datasetRole
			discoverRole
		}
		direct struct {
			directRole
			discoverRole
		}
		table struct {
			tableRole
			discoverRole
		}
		batch struct {
			batchRole
			discoverRole
		}
	)
	choose := func(plain, discovering any) any {
		if has("discover") {
			return discovering
		}
		return plain
	}
	switch product, discover := (productRole{in}), (discoverRole{in}); {
	case has("dataset"):
		return choose(&datasetRole{product}, &dataset{datasetRole{product}, discover})
	case has("writes"):
		return choose(&directRole{product}, &direct{directRole{product}, discover})
	case has("table"):
		return choose(&tableRole{product}, &table{tableRole{product}, discover})
	case has("process_batch"):
		return choose(&batchRole{product}, &batch{batchRole{product}, discover})
	}
	return nil
}

func (r discoverRole) Discover(ctx ingestor.Context, inputs []string) ([]ingestor.Item, error) {
	result, err := r.in.call(ctx, "discover", wire.Params{Inputs: inputs})
	return result.Items, err
}

func (r productRole) Group(ctx ingestor.Context, items []ingestor.Item) ([]ingestor.Item, error) {
	if !slices.Contains(r.description.Methods, "group") {
		return items, nil
	}
	result, err := r.call(ctx, "group", wire.Params{Items: items})
	return result.Items, err
}

func (r directRole) Schema(ctx ingestor.Context) (*ingestor.Schema, error) {
	result, err := r.call(ctx, "schema", wire.Params{})
	if err != nil {
		return nil, err
	}
	if result.Schema == nil {
		return nil, fmt.Errorf("plugin '%s': it returned no schema", r.found.Name)
	}
	return result.Schema.Decode()
}

func (r directRole) Time(ctx ingestor.Context, item ingestor.Item) (time.Time, error) {
	result, err := r.call(ctx, "time", wire.Params{Item: item})
	return result.Time, err
}

func (r directRole) Writes(ctx ingestor.Context, item ingestor.Item) (writes []ingestor.Write, err error) {
	err = r.using(ctx, func(p *process) error {
		result, err := p.call(scope{Context: ctx}, "writes", wire.Params{Item: item})
		for i, write := range result.Writes {
			read := func(region ingestor.Region, dst []byte) error {
				return r.readWrite(ctx, p, wire.Params{Item: item, Index: i, Name: write.Array, Region: region}, dst)
			}
			writes = append(writes, ingestor.Write{Array: write.Array, Region: write.Region, Data: ingestor.ReaderFunc(read)})
		}
		return err
	})
	return writes, err
}

// readWrite asks the process that listed the write, which may still hold it, or else any.
func (r directRole) readWrite(ctx ingestor.Context, lister *process, params wire.Params, dst []byte) error {
	read := func(p *process) error {
		defer p.calls.enter(scope{Context: ctx}, &params)()
		return p.conn.Fill("read_write", params, dst)
	}
	if lister.broken.Load() {
		return r.using(ctx, read)
	}
	return read(lister)
}

func (r batchRole) ProcessBatch(ctx ingestor.Context, batch ingestor.Batch) (ingestor.PipelineResult, error) {
	result, err := r.call(ctx, "process_batch", wire.Params{Batch: batch})
	return batchResult(batch, result, err)
}

func (r writerRole) Write(ctx ingestor.Context, batch ingestor.Batch, read func(ingestor.Item) (ingestor.Data, error)) (ingestor.PipelineResult, error) {
	var result wire.Result
	err := r.using(ctx, func(p *process) (err error) {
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
		if i := slices.IndexFunc(batch.Items, func(item ingestor.Item) bool { return item.URI == reported.Item }); i >= 0 {
			err = &ingestor.ItemError{Item: batch.Items[i], Err: err}
		}
	}
	return ingestor.PipelineResult{Batch: batch, Outputs: result.Outputs, Rows: result.Rows}, err
}

func (r monitorRole) Notify(ctx ingestor.Context, event ingestor.Event) error {
	_, err := r.call(ctx, "notify", wire.Params{Event: event})
	return err
}

func (r hookRole) Hook(ctx ingestor.Context, event ingestor.Event) ([]ingestor.Item, error) {
	result, err := r.call(ctx, "hook", wire.Params{Event: event})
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

func (r markTypeRole) Mark(ctx ingestor.Context, item ingestor.Item) (string, error) {
	result, err := r.call(ctx, "mark", wire.Params{Item: item})
	return result.Mark, err
}

func (r markStoreRole) LoadMark(ctx ingestor.Context) (string, error) {
	result, err := r.call(ctx, "load_mark", wire.Params{})
	return result.Mark, err
}

func (r markStoreRole) SaveMark(ctx ingestor.Context, mark string) error {
	_, err := r.call(ctx, "save_mark", wire.Params{Mark: mark})
	return err
}
