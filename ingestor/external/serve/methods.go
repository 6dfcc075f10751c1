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
		err = s.can.Start(ctx)
	case "close":
		err = s.can.Close()
	case "discover":
		result.Items, err = s.can.Discover(ctx, p.Inputs)
	case "group":
		result.Items, err = s.can.Group(ctx, p.Items)
	case "dataset", "table":
		result.Data, err = s.read(ctx, p.Item)
		result.Size = ctx.read.Load()
	case "schema":
		result.Schema, err = s.schema(ctx)
	case "time":
		result.Time, err = s.can.Time(ctx, p.Item)
	case "writes":
		result.Writes, err = s.listWrites(ctx, p.Item)
	case "read_write":
		return s.readWrite(ctx, p)
	case "process_batch":
		return batchResult(s.can.ProcessBatch(ctx, p.Batch))
	case "transform":
		result.Data, err = s.transform(ctx, p.Data)
	case "write":
		return batchResult(s.can.Write(ctx, p.Batch, ctx.readItem))
	case "notify":
		err = s.can.Notify(ctx, p.Event)
	case "hook":
		result.Items, err = s.can.Hook(ctx, p.Event)
	case "mark":
		result.Mark, err = s.can.Mark(ctx, p.Item)
	case "load_mark":
		result.Mark, err = s.can.LoadMark(ctx)
	case "save_mark":
		err = s.can.SaveMark(ctx, p.Mark)
	default:
		err = fmt.Errorf("it has no method '%s'", method)
	}
	return result, err
}

func (s *server) describe() wire.Description {
	return wire.Description{
		Name: s.plugin.Name, Kind: s.plugin.Kind, Summary: s.plugin.Summary,
		Extensions: s.plugin.Extensions, Folders: s.plugin.Folders,
		Options: host.DescribeOptions(s.instance), Methods: methodsOf(s.can),
	}
}

func (s *server) configure(values map[string]any) error {
	s.settings = values
	for key, value := range values {
		if value == nil { // the user cleared it, where a missing value means the default
			values[key] = "none"
		}
	}
	if host.DeclaresNoOptions(s.instance) {
		return nil
	}
	return host.DecodeOptions(s.plugin.Name, values, s.instance)
}

func batchResult(done ingestor.PipelineResult, err error) (wire.Result, error) {
	return wire.Result{Outputs: done.Outputs, Rows: done.Rows}, err
}

// smallFile is the size up to which an item's values may be read before the host asks for them.
const smallFile = 16 << 10

func (s *server) read(ctx *hostContext, item ingestor.Item) (map[string]wire.Data, error) {
	data, err := host.Read(ingestor.WithListener(ctx, ingestor.Listener{OpenedNetCDF: ctx.openedNetCDF}), s.can, item)
	if err != nil {
		return nil, err
	}
	isSmallFile := ctx.request.Path != "" && item.Size <= smallFile
	exporter := wire.Exporter{Conn: s.conn, Release: data.Close, Places: ctx.notedPlaces(), Cheap: isSmallFile}
	offer, err := exporter.Export(data)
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
	out, err := s.can.Transform(ctx, in)
	if err != nil {
		return nil, err
	}
	results := map[string]wire.Data{}
	for _, name := range slices.Sorted(maps.Keys(out)) {
		offer, failed := (&wire.Exporter{Conn: s.conn, Release: out[name].Close}).Export(out[name])
		results[name], err = offer, errors.Join(err, failed)
	}
	return results, err
}

func (s *server) schema(ctx ingestor.Context) (*wire.Schema, error) {
	schema, err := s.can.Schema(ctx)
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
	writes, err := s.can.Writes(ctx, item)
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

// methodsOf names a plugin's abilities, each by its main method in the protocol.
func methodsOf(can *host.Abilities) []string {
	methods := map[string]bool{
		"dataset": can.Dataset != nil, "writes": can.Writes != nil,
		"table": slices.Contains(can.Gives, host.Tables), "process_batch": can.ProcessBatch != nil,
		"discover": can.Discover != nil, "group": can.Group != nil,
		"transform": can.Transform != nil, "write": can.Write != nil,
		"notify": can.Notify != nil, "hook": can.Hook != nil,
		"mark": can.Mark != nil, "load_mark": can.LoadMark != nil,
	}
	maps.DeleteFunc(methods, func(_ string, has bool) bool { return !has })
	return slices.Sorted(maps.Keys(methods))
}
