package cube_test

import (
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/storage/counting"
)

func TestAChunkThatGainsAStepIsFetchedOnce(t *testing.T) {
	at := func(hour float32) file {
		return newFile(string('a'+rune(hour)), hours(float64(hour)), variable("v", "time=1 x=2", nil, hour, hour+10))
	}
	inner := filled(t, options{"zarr_chunk_shape": `{"time":4}`}, at(0))
	store := counting.Wrap(inner)
	var requests atomic.Int64
	store.Observe = func(_, key string) {
		if key == "v/c/0/0" {
			requests.Add(1)
		}
	}
	must(t, ingest(store, nil, at(1)))
	if requests.Load() != 2 {
		t.Errorf("the chunk took %d requests, want one read and one write", requests.Load())
	}
	open(t, inner).expect(t, values{"v": {0, 10, 1, 11}})
}
