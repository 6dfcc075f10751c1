package serve

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
	"github.com/firecube/firecube/ingestor/host"
)

func (s *server) handle(method string, p *wire.Params) (result wire.Result, err error) {
	ctx := &hostContext{Context: s.lifetime, server: s, request: p}
	switch method {
	case "describe":
		result.Plugin = s.describe()
	case "configure":
		err = s.configure(p.Options)
	case "start":
		s.started = *p
		err = host.Start(ctx, s.instance)
	case "close":
		err = host.Close(s.instance)
	case "discover":
		result.Items, err = s.instance.(ingestor.Discoverer).Discover(ctx, p.Inputs)
	case "group":
		result.Items, err = s.instance.(ingestor.Grouper).Group(ctx, p.Items)
	case "dataset", "table":
		result.Data, err = s.read(ctx, p.Item)
		result.Size = ctx.read.Load()
	case "schema":
		result.Schema, err = s.schema(ctx)
	case "time":
		result.Time, err = s.instance.(ingestor.DirectProduct).Time(ctx, p.Item)
	case "writes":
		result.Writes, err = s.listWrites(ctx, p.Item)
	case "read_write":
		return s.readWrite(ctx, p)
	case "process_batch":
		return batchResult(s.instance.(ingestor.BatchProduct).ProcessBatch(ctx, p.Batch))
	case "transform":
		result.Data, err = s.transform(ctx, p.Data)
	case "write":
		return batchResult(s.instance.(ingestor.Writer).Write(ctx, p.Batch, ctx.readItem))
	case "notify":
		err = s.instance.(ingestor.Monitor).Notify(ctx, p.Event)
	case "hook":
		result.Items, err = s.instance.(ingestor.Hook).Hook(ctx, p.Event)
	case "mark":
		result.Mark, err = s.instance.(ingestor.MarkType).Mark(ctx, p.Item)
	case "load_mark":
		result.Mark, err = s.instance.(ingestor.MarkStore).LoadMark(ctx)
	case "save_mark":
		err = s.instance.(ingestor.MarkStore).SaveMark(ctx, p.Mark)
	default:
		err = fmt.Errorf("it has no method '%s'", method)
	}
	return result, err
}

func (s *server) describe() wire.Description {
	return wire.Description{
		Name: s.plugin.Name, Kind: s.plugin.Kind, Summary: s.plugin.Summary,
		Extensions: s.plugin.Extensions, Folders: s.plugin.Folders,
		Options: host.DescribeOptions(s.instance), Methods: methodsOf(s.instance),
	}
}

func (s *server) configure(values map[string]any) error {
	s.settings = values
	for key, value := range values {
		if value == nil { // the user cleared it, where a missing value means the default
			values[key] = "none"
		}
	}
	if _, dynamic := s.instance.(host.Configurable); !dynamic && len(host.DescribeOptions(s.instance)) == 0 {
		return nil
	}
	return host.DecodeOptions(s.plugin.Name, values, s.instance)
}

func batchResult(done ingestor.PipelineResult, err error) (wire.Result, error) {
	return wire.Result{Outputs: done.Outputs, Rows: done.Rows}, err
}

func (s *server) read(ctx *hostContext, item ingestor.Item) (map[string]wire.Data, error) {
	data, err := host.Read(ctx, s.instance, item)
	if err != nil {
		return nil, err
	}
	offer, err := s.conn.Export(data, data.Close, ctx.notedPlaces())
	return map[string]wire.Data{wire.Only: offer}, err
}

// transform leaves the inputs to the host, which withdraws them after the results.
func (s *server) transform(ctx ingestor.Context, offers map[string]wire.Data) (map[string]wire.Data, error) {
	in := map[string]ingestor.Data{}
	for name, offer := range offers {
		data, err := (&wire.Importer{Conn: s.conn}).Import(offer)
		if err != nil {
			return nil, err
		}
		in[name] = host.Owning(data, nil)
	}
	out, err := s.instance.(ingestor.Transform).Transform(ctx, in)
	if err != nil {
		return nil, err
	}
	results := map[string]wire.Data{}
	for _, name := range slices.Sorted(maps.Keys(out)) {
		offer, failed := s.conn.Export(out[name], out[name].Close, nil)
		results[name], err = offer, errors.Join(err, failed)
	}
	return results, err
}

func (s *server) schema(ctx ingestor.Context) (*wire.Schema, error) {
	schema, err := s.instance.(ingestor.DirectProduct).Schema(ctx)
	if err != nil {
		return nil, err
	}
	return wire.EncodeSchema(schema)
}

// Nothing says when the host is done with an item's writes, so the latest few
// are kept and older ones are asked of the plugin again.
const keptWrites = 4

type itemWrites struct {
	uri    string
	writes []ingestor.Write
}

func (s *server) writes(ctx ingestor.Context, item ingestor.Item, fresh bool) ([]ingestor.Write, error) {
	s.mutex.Lock()
	recent := s.recent
	s.mutex.Unlock()
	if i := slices.IndexFunc(recent, func(kept itemWrites) bool { return kept.uri == item.URI }); i >= 0 && !fresh {
		return recent[i].writes, nil
	}
	writes, err := s.instance.(ingestor.DirectProduct).Writes(ctx, item)
	if err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.recent = append([]itemWrites{{item.URI, writes}}, s.recent[:min(len(s.recent), keptWrites-1)]...)
	return writes, nil
}

func (s *server) listWrites(ctx ingestor.Context, item ingestor.Item) ([]wire.Write, error) {
	writes, err := s.writes(ctx, item, true)
	listed := make([]wire.Write, len(writes))
	for i, write := range writes {
		listed[i] = wire.Write{Array: write.Array, Region: write.Region}
	}
	return listed, err
}

func (s *server) readWrite(ctx ingestor.Context, p *wire.Params) (wire.Result, error) {
	writes, err := s.writes(ctx, p.Item, false)
	if err != nil {
		return wire.Result{}, err
	}
	if p.Index >= len(writes) || writes[p.Index].Array != p.Name {
		return wire.Result{}, errors.New("its Writes gave another answer when asked again for the same item")
	}
	return p.Produce(p.Size, func(dst []byte) ([]byte, error) { return dst, writes[p.Index].Data.Read(p.Region, dst) })
}

// methodsOf names the interfaces that a plugin implements, each by its main method.
func methodsOf(plugin any) []string {
	var names []string
	for name, has := range map[string]bool{
		"dataset": is[ingestor.DatasetProduct](plugin), "writes": is[ingestor.DirectProduct](plugin),
		"table": is[ingestor.TableProduct](plugin), "process_batch": is[ingestor.BatchProduct](plugin),
		"discover": is[ingestor.Discoverer](plugin), "group": is[ingestor.Grouper](plugin),
		"transform": is[ingestor.Transform](plugin), "write": is[ingestor.Writer](plugin),
		"notify": is[ingestor.Monitor](plugin), "hook": is[ingestor.Hook](plugin),
		"mark": is[ingestor.MarkType](plugin), "load_mark": is[ingestor.MarkStore](plugin),
	} {
		if has {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func is[T any](plugin any) bool {
	_, ok := plugin.(T)
	return ok
}
