package cube_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/zarr"
)

func TestAVacantStepHasStandInsWhereNoValueCanBeMissing(t *testing.T) {
	const large, unwritten = 1<<53 + 1, -math.MaxInt64 + 1
	for _, c := range []struct {
		calendar cf.Calendar
		year     int
		layout   options
	}{
		{cf.NoLeap, 1970, nil},
		{cf.Day360, 1970, options{"zarr_format": 2, "zarr_chunk_shape": `{"time":2}`}},
		{cf.Standard, 2300, options{"zarr_chunk_shape": `{"time":1}`, "zarr_shard_shape": `{"time":2}`}},
	} {
		epoch, _ := c.calendar.Time(cf.Date{Year: c.year, Month: 1, Day: 1})
		at := func(hour int) file {
			clock := attrs{"units": fmt.Sprintf("hours since %d-01-01", c.year), "calendar": string(c.calendar), "bounds": "bounds"}
			return newFile(fmt.Sprint(hour), variable("time", "time=1", clock, int32(hour)), variable("bounds", "time=1 n=2", nil, int32(hour), int32(hour+1)),
				variable("id", "time=1", nil, int64(large+hour)), variable("count", "time=1", nil, int64(hour)))
		}
		check := func(t *testing.T, store *memory.Store, vacant ...int) {
			t.Helper()
			agreesWithLog(t, store)
			got, want, ids := open(t, store), values{}, []int64{}
			for hour := range len(got.arrays["time"].values) {
				start := float64(epoch.Seconds/3600) + float64(hour)
				end, count, id := start+1, float64(hour), int64(large+hour)
				if slices.Contains(vacant, hour) {
					end, count, id = start, nan, unwritten
				}
				want["bounds"], want["count"], ids = append(want["bounds"], start, end), append(want["count"], count), append(ids, id)
			}
			got.expect(t, want)
			reader, err := zarr.NewReader(t.Context(), store, "id", got.arrays["id"].Array)
			must(t, err)
			stored, err := cf.ReadRaw(&ingestor.Variable{Type: got.arrays["id"].Type, Shape: []int{len(ids)}, Data: reader})
			must(t, err)
			if exact, _ := cf.ReadRaw(variable("", fmt.Sprint("time=", len(ids)), nil, ids...)); !slices.Equal(stored, exact) {
				t.Errorf("the ids are %v, want %v", stored, ids)
			}
		}
		t.Run(string(c.calendar)+"/deleted", func(t *testing.T) {
			store, second := filled(t, c.layout, at(0), at(1), at(2)), c.calendar.Format(cf.Time{Seconds: epoch.Seconds + 3600})
			must(t, deleteSpan(store, contract.Deletion{From: second, To: second}))
			check(t, store, 1)
			must(t, ingest(store, nil, at(3)))
			check(t, store, 1)
			must(t, ingest(store, nil, at(1)))
			check(t, store)
		})
		t.Run(string(c.calendar)+"/slots", func(t *testing.T) {
			store, files := memory.New(), []file{at(0), at(1), at(3)}
			must(t, preallocate(store, merged(options{"zarr_chunk_shape": `{"time":2}`, "time_step": "1h"}, c.layout), files...))
			check(t, store, 0, 1, 2, 3)
			must(t, work(store, 2, 4, nil, files...))
			check(t, store, 0, 1, 2)
			must(t, work(store, 0, 2, options{"pipeline_batch_size": 1}, files...))
			check(t, store, 2)
		})
	}
}
