package cube_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/templates/cube"
)

// segment is an item with the counts of some lines of a scan of four, and those lines' numbers.
type segment struct {
	name       string
	hour, line int
	counts     []uint8
	offset     int16
}

type scanner []segment

func (s scanner) Discover(ingestor.Context, []string) (items []ingestor.Item, _ error) {
	for _, one := range s {
		items = append(items, ingestor.Item{URI: "test:" + one.name, Name: one.name, ETag: fmt.Sprint(one)})
	}
	return items, nil
}

func (s scanner) Schema(ingestor.Context) (*ingestor.Schema, error) {
	return &ingestor.Schema{TimeDim: "scan", Arrays: []ingestor.Array{
		{Name: "counts", Dims: []string{"line"}, Shape: []int{4}, Chunks: []int{3}, Type: ingestor.Uint8},
		{Name: "line", Dims: []string{"line"}, Shape: []int{4}, Type: ingestor.Int16, Static: true},
		{Name: "spare/flags", Dims: []string{"line"}, Shape: []int{4}, Type: ingestor.Float32},
	}}, nil
}

func (s scanner) find(item ingestor.Item) segment {
	return s[slices.IndexFunc(s, func(one segment) bool { return one.name == item.Name })]
}

func (s scanner) Time(_ ingestor.Context, item ingestor.Item) (time.Time, error) {
	return time.Unix(int64(3600*s.find(item).hour), 0), nil
}

func (s scanner) Writes(_ ingestor.Context, item ingestor.Item) ([]ingestor.Write, error) {
	one := s.find(item)
	region, numbers := ingestor.Region{Start: []int{one.line}, Shape: []int{len(one.counts)}}, make([]int16, len(one.counts))
	for i := range numbers {
		numbers[i] = int16(one.line+i) + one.offset
	}
	return []ingestor.Write{
		{Array: "counts", Region: &region, Data: ingestor.NewVariable("", nil, region.Shape, one.counts, nil).Data},
		{Array: "line", Region: &region, Data: ingestor.NewVariable("", nil, region.Shape, numbers, nil).Data},
	}, nil
}

func scanRequest(store storage.Store, segments ...segment) engine.Request {
	product := new(scanner(segments))
	return engine.Request{Product: product, Template: cube.New(product), Store: store}
}

func scan(store storage.Store, forced bool, segments ...segment) error {
	r := scanRequest(store, segments...)
	r.Options.Force, r.Template.(*cube.Template).OnLate = forced, "insert"
	_, err := engine.Ingest(context.Background(), r)
	return err
}

var segments = []segment{
	{"0 top", 0, 0, []uint8{0, 1}, 0}, {"0 bottom", 0, 1, []uint8{1, 2, 3}, 0},
	{"1 top", 1, 0, []uint8{4, 5}, 0}, {"1 bottom", 1, 2, []uint8{6, 7}, 0},
}

func TestSegmentsMakeUpSteps(t *testing.T) {
	whole := values{"scan": {0, 1}, "counts": {0, 1, 2, 3, 4, 5, 6, 7}, "line": {0, 1, 2, 3}, "spare/flags": slices.Repeat([]float64{nan}, 8)}
	store := memory.New()
	must(t, scan(store, false, segments...))
	open(t, store).expect(t, whole)
	if kind := open(t, store).arrays["counts"].Type; kind != ingestor.Uint8 {
		t.Errorf("counts with no gap became %s", kind)
	}

	store = memory.New()
	must(t, scan(store, false, segments[3]))
	open(t, store).expect(t, values{"counts": {nan, nan, 6, 7}, "line": {nan, nan, 2, 3}})
	for _, one := range segments[:3] {
		must(t, scan(store, false, one))
	}
	open(t, store).expect(t, whole)

	refused(t, scan(store, false, segment{"rival", 1, 1, []uint8{9}, 0}), "rival: it and 1 top", "counts")
	refused(t, scan(store, false, segment{"shifted", 2, 0, []uint8{9}, 1}), "line differs")
	refused(t, scan(store, false, segment{"long", 2, 3, []uint8{9, 9}, 0}), "does not lie within")
	must(t, scan(store, true, segment{"1 bottom", 1, 3, []uint8{9}, 0}))
	open(t, store).expect(t, values{"counts": {0, 1, 2, 3, 4, 5, nan, 9}})
	agreesWithLog(t, store)
}

func TestWorkersFillTheSlotsOfADirectProduct(t *testing.T) {
	store := memory.New()
	must(t, preallocateRequest(scanRequest(store, segments...)))
	for slot := range int64(2) {
		r := scanRequest(store, segments...)
		r.Slots = &chunkmanager.SlotRange{Start: slot, End: slot + 1}
		_, err := engine.Ingest(t.Context(), r)
		must(t, err)
	}
	open(t, store).expect(t, values{"counts": {0, 1, 2, 3, 4, 5, 6, 7}, "line": {0, 1, 2, 3}})
	agreesWithLog(t, store)
}
