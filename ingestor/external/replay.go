package external

import (
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external/internal/wire"
)

const (
	// replayShare is the part of the memory limit that replays may take.
	replayShare = 6
	// describedSize is about the memory of a variable's description, or of an attribute's.
	describedSize = 256
)

// replays keeps a run's datasets that need nothing more of their plugin. A rechunk opens
// each item many times, and asking xarray takes a hundred times as long as a header does.
type replays struct {
	mutex sync.Mutex
	run   string
	bytes int
	byURI map[string]replay
}

type replay struct {
	conn    *wire.Conn
	dataset *wire.Group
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
		r.bytes += sizeOf(kept.dataset)
		r.byURI[item.URI] = kept
	}
}

func sizeOf(group *wire.Group) int {
	size := describedSize * (1 + len(group.Attrs))
	for _, v := range group.Variables {
		size += describedSize*(1+len(v.Attrs)) + len(v.Values)
	}
	for i := range group.Groups {
		size += sizeOf(&group.Groups[i])
	}
	return size
}

// open returns nil if the plugin must be asked.
func (r *replays) open(ctx ingestor.Context, params wire.Params) *ingestor.Dataset {
	r.lock(ctx)
	kept, found := r.byURI[params.Item.URI]
	r.mutex.Unlock()
	if !found {
		return nil
	}
	files := &netcdfFiles{Context: ctx, item: params.Item, path: params.Path}
	importer := wire.Importer{Conn: kept.conn, Native: files.variable, Released: files.close}
	data, err := importer.Import(wire.Data{Dataset: kept.dataset})
	if err != nil || importer.Remote {
		_ = data.Close() // closing imported data cannot fail
		return nil
	}
	return data.Dataset
}
