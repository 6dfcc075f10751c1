package source

import (
	"context"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/drivers"
)

// A small object costs mostly its round trip, so opening one begins to download those that follow.
const (
	smallObject  = 4 << 20
	objectsAhead = 32
	bytesAhead   = 16 << 20
)

// queue is the small objects that a run will open, in order.
type queue struct {
	files  []ingestor.Item
	places map[string]int
}

// Expect names the items that will be opened next, roughly in this order.
func (s *Source) Expect(items []ingestor.Item) {
	q := &queue{places: map[string]int{}}
	q.add(s, items)
	s.expected.Store(q)
}

func (q *queue) add(s *Source, items []ingestor.Item) {
	for _, item := range items {
		if len(item.Members) > 0 {
			q.add(s, item.Members)
			continue
		}
		if drivers.Type(item.URI) == drivers.Local {
			continue
		}
		file := s.outermost(item)
		if _, listed := q.places[file.URI]; !listed && file.Size <= smallObject && described(file) {
			q.places[file.URI], q.files = len(q.files), append(q.files, file)
		}
	}
}

// fetchAhead leaves any failure to the file's own turn.
func (s *Source) fetchAhead(ctx context.Context, opened ingestor.Item) {
	q := s.expected.Load()
	if q == nil {
		return
	}
	place, listed := q.places[opened.URI]
	if !listed {
		return
	}
	ctx, size := context.WithoutCancel(ctx), int64(0)
	for _, file := range q.files[place+1 : min(len(q.files), place+1+objectsAhead)] {
		at, err := drivers.Parse(file.URI)
		if size += file.Size; size > bytesAhead || err != nil || at.IsURL() {
			return
		}
		if bucket, err := s.bucket(ctx, at); err == nil {
			object := bucket.OpenVersion(ctx, infoOf(at.Path, file))
			s.observed(file, object)
			object.Prefetch()
		}
	}
}
