package external

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage/local"
)

func (in *instance) dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	params := wire.Params{Item: item, Path: localPath(item)}
	if dataset := in.replays.open(ctx, params); dataset != nil {
		return dataset, nil
	}
	out, err := in.receive(ctx, "dataset", params, nil)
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
func (in *instance) receive(ctx ingestor.Context, method string, params wire.Params, lend map[string]ingestor.Data) (map[string]ingestor.Data, error) {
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
			if _, readsOwnFile := files.opened[params.Path]; readsOwnFile && len(files.opened) == 1 && !importer.Remote && err == nil {
				in.replays.keep(ctx, params.Item, replay{p.conn, offer.Dataset})
			}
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
	offer, err := l.conn.Export(data, nil, nil)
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

// netcdfFiles reads the variables that a plugin left as they are in their file,
// with the netcdf product. Where that fails, the plugin sends the values.
type netcdfFiles struct {
	ingestor.Context
	// item is the one that was asked for, and path its local file.
	item   ingestor.Item
	path   string
	opened map[string]*ingestor.Dataset
}

func (n *netcdfFiles) variable(wanted wire.NetCDFVariable) *ingestor.Variable {
	group, tried := n.opened[wanted.Path]
	if !tried {
		if n.opened == nil {
			n.opened = map[string]*ingestor.Dataset{}
		}
		group = n.open(wanted.Path)
		n.opened[wanted.Path] = group
	}
	for name := strings.TrimPrefix(wanted.Variable, "/"); group != nil; {
		parent, rest, nested := strings.Cut(name, "/")
		if !nested {
			return group.Variable(name)
		}
		i := slices.IndexFunc(group.Groups, func(child *ingestor.Dataset) bool { return child.Name == parent })
		if i < 0 {
			break
		}
		group, name = group.Groups[i], rest
	}
	return nil
}

func (n *netcdfFiles) open(path string) *ingestor.Dataset {
	plugin, found := ingestor.Lookup("netcdf")
	if !found {
		return nil
	}
	var data ingestor.Data
	product := plugin.New()
	err := host.DecodeOptions(plugin.Name, nil, product)
	if err == nil {
		data, err = host.Read(n, product, ingestor.Item{URI: path, Name: filepath.Base(path)})
	}
	if err != nil {
		n.Logger().Debug("the plugin will read this file itself", "path", path, "reason", err.Error())
	}
	return data.Dataset
}

// Open takes the path that open put in the item.
func (n *netcdfFiles) Open(item ingestor.Item) (ingestor.File, error) {
	if item.URI == n.path {
		return n.Context.Open(n.item)
	}
	file, err := local.Open(item.URI)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (n *netcdfFiles) close() {
	for _, dataset := range n.opened {
		if dataset != nil {
			_ = dataset.Close() // it was only read
		}
	}
}
