package grib

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
)

// A field that is read in parts costs mostly its round trip, so decoding one begins to download those
// that follow. The bounds keep them in the cache of remote blocks until their turn.
const (
	fieldsAhead = 32
	bytesAhead  = 16 << 20
)

// downloads is the remote fields that a run is likely to decode.
type downloads struct {
	mutex     sync.Mutex
	queue     []*download
	isSorted  bool
	byMessage map[messageKey]*download
	// waiting counts the bytes that have been asked for ahead, and are not decoded yet.
	waiting int64
}

type messageKey struct {
	uri    string
	offset int64
}

type download struct {
	field
	place              int
	isBegun, isWaiting bool
}

// expect notes the fields of the variables that a selection has left in a dataset.
func (d *downloads) expect(dataset *ingestor.Dataset) {
	for _, group := range dataset.Walk("/") {
		for _, v := range group.Variables {
			if data, hasFields := v.Data.(*stack); hasFields {
				d.add(data)
			}
		}
	}
}

func (d *downloads) add(data *stack) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, f := range data.fields {
		if !f.selected || storage.IsLocal(f.file.URI) {
			return
		}
		key := messageKey{f.file.URI, f.Offset}
		data.downloads = d
		if d.byMessage[key] != nil || len(d.queue) >= maxKeptFields {
			continue
		}
		if d.byMessage == nil {
			d.byMessage = map[messageKey]*download{}
		}
		d.byMessage[key] = &download{field: f}
		d.queue, d.isSorted = append(d.queue, d.byMessage[key]), false
	}
}

// reset forgets all fields, for the next run of a watch.
func (d *downloads) reset() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.queue, d.byMessage, d.waiting = nil, nil, 0
}

// begin is told of a field that is about to be decoded.
func (d *downloads) begin(ctx context.Context, f field) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	own := d.byMessage[messageKey{f.file.URI, f.Offset}]
	if own == nil {
		return
	}
	if own.isWaiting {
		d.waiting -= own.DataSize()
	}
	own.isBegun, own.isWaiting = true, false
	d.sort()
	for _, next := range d.queue[own.place+1 : min(len(d.queue), own.place+1+fieldsAhead)] {
		if !next.isBegun && d.waiting+next.DataSize() <= bytesAhead {
			next.isBegun, next.isWaiting, d.waiting = true, true, d.waiting+next.DataSize()
			go fetch(context.WithoutCancel(ctx), next.field)
		}
	}
}

func (d *downloads) sort() {
	if d.isSorted {
		return
	}
	slices.SortFunc(d.queue, func(a, b *download) int {
		return cmp.Or(a.Reference.Compare(b.Reference), cmp.Compare(a.Member, b.Member), cmp.Compare(a.Step, b.Step),
			strings.Compare(a.file.URI, b.file.URI), cmp.Compare(a.Offset, b.Offset))
	})
	for place, each := range d.queue {
		each.place = place
	}
	d.isSorted = true
}

// fetch leaves any failure to the field's own turn.
func fetch(ctx context.Context, f field) {
	fetcher := ingestor.FetcherOf(ctx)
	if fetcher == nil {
		return
	}
	if file, err := fetcher.OpenParts(ctx, f.file); err == nil {
		defer file.Close()
		_ = f.FetchData(file)
	}
}
