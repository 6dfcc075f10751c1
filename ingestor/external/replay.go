package external

import (
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
)

// replayShare is the part of the memory limit that replays may take.
const replayShare = 6

// replays keeps a run's datasets that need nothing more of their plugin. An item is opened to be planned
// and again to be written, many times in a rechunk, and asking xarray takes a hundred times as long as a header does.
type replays struct {
	mutex sync.Mutex
	run   string
	bytes int
	byURI map[string]replay
}

type replay struct {
	conn *wire.Conn
	// path is the item's local file, and answer the Header of the plugin's result.
	path   string
	answer []byte
}

// lock forgets the run before, since a watch may meet a changed item.
func (r *replays) lock(ctx ingestor.Context) {
	r.mutex.Lock()
	if run := ctx.Run().ID; r.byURI == nil || run != r.run {
		r.run, r.bytes, r.byURI = run, 0, map[string]replay{}
	}
}

func (r *replays) keep(ctx ingestor.Context, item ingestor.Item, kept replay) {
	r.lock(ctx)
	defer r.mutex.Unlock()
	if int64(r.bytes) < ctx.Run().MemoryLimit/replayShare {
		r.bytes += cap(kept.answer) + len(kept.path)
		r.byURI[item.URI] = kept
	}
}

// open returns nil if the plugin must be asked.
func (r *replays) open(ctx ingestor.Context, item ingestor.Item) *ingestor.Dataset {
	r.lock(ctx)
	kept, found := r.byURI[item.URI]
	r.mutex.Unlock()
	if !found {
		return nil
	}
	files := &netcdfFiles{Context: ctx, item: item, path: kept.path}
	importer := wire.Importer{Conn: kept.conn, Native: files.variable, Released: files.close}
	// The plugin has released its handle, so the offer goes without it.
	data, err := importer.Import(wire.Data{Dataset: wire.Reread(kept.answer).Data[wire.Only].Dataset})
	if err != nil || importer.Remote {
		_ = data.Close() // closing imported data cannot fail
		return nil
	}
	return data.Dataset
}
