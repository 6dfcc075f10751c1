package cube_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/ingestor"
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

// A variable's metadata is read for the edits of other tools, and written with the new length.
// Its last chunk is written, and read first if it has stored steps.
func TestAnAppendTakesFewRequestsForEachVariable(t *testing.T) {
	requestsWith := func(variables, chunkSteps int) int64 {
		at := func(hour float32) file {
			all := []*ingestor.Variable{hours(float64(hour))}
			for i := range variables {
				all = append(all, variable(fmt.Sprint("v", i), "time=1 x=2", nil, hour, hour+10))
			}
			return newFile(fmt.Sprint(hour), all...)
		}
		chunks := options{"zarr_chunk_shape": fmt.Sprintf(`{"time":%d}`, chunkSteps)}
		store := counting.Wrap(filled(t, chunks, at(0)))
		must(t, ingest(store, nil, at(1)))
		return store.Counts().Requests
	}
	for chunkSteps, want := range map[int]int64{1: 30, 4: 40} {
		if more := requestsWith(11, chunkSteps) - requestsWith(1, chunkSteps); more != want {
			t.Errorf("in chunks of %d steps, ten more variables take %d more requests, want %d", chunkSteps, more, want)
		}
	}
}
