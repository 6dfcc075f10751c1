package external

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
)

func (in *instance) dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	if dataset := in.replays.open(ctx, item); dataset != nil {
		return dataset, nil
	}
	out, err := in.receive(ctx, "dataset", wire.Params{Item: item, Path: localPath(item)}, nil)
	if err == nil && out[wire.Only].Dataset == nil {
		err = errors.Join(fmt.Errorf("plugin '%s': it returned no dataset", in.found.Name), closeAll(out))
	}
	return out[wire.Only].Dataset, err
}

func (in *instance) table(ctx ingestor.Context, item ingestor.Item) (array.RecordReader, error) {
	out, err := in.receive(ctx, "table", wire.Params{Item: item, Path: localPath(item)}, nil)
	if err == nil && out[wire.Only].Table == nil {
		err = errors.Join(fmt.Errorf("plugin '%s': it returned no table", in.found.Name), closeAll(out))
	}
	return out[wire.Only].Table, err
}

func (in *instance) transform(ctx ingestor.Context, data map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return in.receive(ctx, "transform", wire.Params{}, data)
}

// receive makes a request that is answered with data. The context, and the data
// lent to the plugin, last until the last of that is closed.
func (in *instance) receive(
	ctx ingestor.Context, method string, params wire.Params, lend map[string]ingestor.Data,
) (map[string]ingestor.Data, error) {
	out := map[string]ingestor.Data{}
	err := in.using(ctx, func(p *process) (err error) {
		leave := p.calls.enter(scope{Context: ctx}, &params)
		lent, files := &loans{conn: p.conn}, &netcdfFiles{Context: ctx, item: params.Item, path: params.Path}
		var users atomic.Int64
		use := func(n int64) {
			p.open.Add(n)
			if users.Add(n) == 0 {
				lent.withdraw()
				files.close()
				leave()
			}
		}
		use(1)
		defer use(-1)

		params.Data = map[string]wire.Data{}
		for name, data := range lend {
			if params.Data[name], err = lent.offer(data); err != nil {
				return err
			}
		}
		result, err := p.conn.Call(method, params)
		importer := wire.Importer{Conn: p.conn, Native: files.variable, Released: func() { use(-1) }}
		for name, offer := range result.Data {
			use(1)
			data, failed := importer.Import(offer)
			out[name], err = data, errors.Join(err, failed)
			if importer.Remote {
				ingestor.ListenerOf(ctx).HeldElsewhere(result.Size)
			}
		}
		needsNoPlugin := out[wire.Only].Dataset != nil && !importer.Remote && files.readOnlyTheItem()
		if err == nil && params.Path != "" && needsNoPlugin {
			in.replays.keep(ctx, params.Item, replay{p.conn, params.Path, result.Header})
		}
		return err
	})
	if err != nil {
		_ = closeAll(out) // closing imported data cannot fail
		return nil, err
	}
	return out, nil
}

func closeAll(named map[string]ingestor.Data) (err error) {
	for _, data := range named {
		err = errors.Join(err, data.Close())
	}
	return err
}

// loans are data that a plugin may read for a while, and that stay their owner's.
type loans struct {
	conn    *wire.Conn
	mutex   sync.Mutex
	handles []int64
}

func (l *loans) offer(data ingestor.Data) (wire.Data, error) {
	offer, err := (&wire.Exporter{Conn: l.conn}).Export(data)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.handles = append(l.handles, offer.Handle)
	return offer, err
}

func (l *loans) withdraw() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, handle := range l.handles {
		_ = l.conn.Withdraw(handle) // there is nothing to release
	}
}
