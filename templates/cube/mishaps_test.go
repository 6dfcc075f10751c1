package cube_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/cube/model"
)

var errUnreadable = errors.New("the checksum fails")

// cell is a variable at a time.
type cell struct {
	group, path string
	hour        int
}

// archive is a folder whose files are revised, and are at times unreadable. No two hold the same cell.
type archive struct {
	*rand.Rand
	files map[string]file
	// cells are those of every version, by its size.
	cells  map[int64]map[cell]float64
	broken map[string]bool
}

func (a *archive) revise(kind string, block int) file {
	name, cells := fmt.Sprint(kind, block), map[cell]float64{}
	draw := func(group, path string, scale float64) (clock []float64, counts []int16, along string) {
		for _, i := range a.Perm(4)[:1+a.IntN(4)] {
			count := int16(a.IntN(3))
			clock, counts = append(clock, float64(4*block+i)), append(counts, count)
			cells[cell{group, path, 4*block + i}] = scale * float64(count)
		}
		return clock, counts, fmt.Sprint("time=", len(clock))
	}
	scale, gain := 1+float64(a.IntN(8)/7), float64(a.IntN(6)/5)
	clock, counts, along := draw("", kind, scale)
	v := variable(kind, "x=1 "+along, attrs{"scale_factor": scale}, counts...)
	if kind == "p" {
		v.Attrs["_FillValue"] = int16(-1)
	}
	data, labels := v.Data, []string{}
	v.Data = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		if a.broken[name] {
			return errUnreadable
		}
		return data.Read(region, dst)
	})
	for _, hour := range clock {
		labels = append(labels, fmt.Sprint(hour+scale))
		cells[cell{"", kind + "_gain", int(hour)}], cells[cell{"", kind + "_label", int(hour)}] = gain, hour+scale
	}
	f := newFile(name, hours(clock...), v, variable(kind+"_gain", "", nil, gain), text(kind+"_label", along, labels...))
	if kind == "q" {
		clock, counts, along = draw("g", "g/r", 1)
		f = f.with(nil, &ingestor.Dataset{Name: "g", Variables: []*ingestor.Variable{hours(clock...), variable("r", along, nil, counts...)}})
	}
	a.files[name], a.cells[f.Size] = f, cells
	return f
}

func (a *archive) all() (files []file) {
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		files = append(files, a.files[name])
	}
	return files
}

// check compares the cube with the versions that the log says it has, and returns how many cells those are.
func (a *archive) check(t *testing.T, store storage.Store) int {
	t.Helper()
	want := map[cell]float64{}
	for _, record := range state(t, store).Items {
		for at, value := range a.cells[record.Size] {
			if !(model.Axis{Group: at.group}).Lacks(record.Missing, cf.Time{Seconds: int64(at.hour) * 3600}) {
				want[at] = value
			}
		}
	}
	count := len(want)
	c := open(t, store)
	for path, array := range c.arrays {
		group, clock := "", "time"
		if path == "g/r" {
			group, clock = "g", "g/time"
		}
		for _, label := range array.texts {
			value, err := strconv.ParseFloat(label, 64)
			if err != nil {
				value = nan
			}
			array.values = append(array.values, value)
		}
		for i, hour := range c.arrays[clock].values {
			at := cell{group, path, int(hour)}
			value, held := want[at]
			if delete(want, at); !held {
				value = nan
			}
			if !held && i < len(array.values) && len(array.Shape) > 0 && a.everHad(at, array.values[i]) {
				continue // a version that was not forced leaves the steps of the one before
			}
			if len(array.Shape) == 0 {
				i = 0
			}
			if path != "time" && path != "g/time" && (held || len(array.Shape) > 0) && !sameValues(array.values[i:i+1], []float64{value}) {
				t.Fatalf("%v is %v, want %v", at, array.values[i], value)
			}
		}
	}
	if len(want) > 0 {
		t.Fatalf("the cube lacks %v", want)
	}
	return count
}

func (a *archive) everHad(at cell, value float64) bool {
	for _, cells := range a.cells {
		if had, found := cells[at]; found && had == value {
			return true
		}
	}
	return false
}

func (a *archive) disturb(t *testing.T, store storage.Store, layout options) error {
	var some []file
	for _, i := range a.Perm(8)[:1+a.IntN(4)] {
		some = append(some, a.revise([]string{"p", "q"}[i%2], i/2))
		a.broken[some[len(some)-1].Item.Name] = a.IntN(6) == 0
	}
	given := merged(layout, options{"pipeline_batch_size": 1 + a.IntN(3), "on_error": []string{"stop", "skip"}[a.IntN(2)]})
	given = merged(given, insert, []options{force, merged(resume, options{"on_overlap": "replace"})}[a.IntN(2)])
	switch from := a.IntN(16); a.IntN(6) {
	case 0:
		return deleteSpan(store, contract.Deletion{From: hour(from), To: hour(from + 2)})
	case 1:
		_ = ingest(faulty.Wrap(store, faulty.Plan{Fault: faulty.Crash, At: 5 + a.IntN(80)}), given, some...)
	case 2:
		return a.backfill(t, store, given)
	}
	return ingest(store, given, some...)
}

func (a *archive) backfill(t *testing.T, store storage.Store, given options) error {
	clear(a.broken)
	if err := preallocate(store, given, a.all()...); err != nil {
		return err
	}
	groups, err := cube.Slots(state(t, store), cube.SlotQuery{All: true})
	for _, group := range groups {
		for _, slots := range group.Work {
			err = errors.Join(err, workOn(store, group.Name, slots[0], slots[1], given, a.all()...))
		}
	}
	return err
}

func TestRunsAfterFailedOnesStoreWhatTheLogSays(t *testing.T) {
	for seed := range historyCount() / 3 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			a := &archive{rand.New(rand.NewPCG(seed, 3)), map[string]file{}, map[int64]map[cell]float64{}, map[string]bool{}}
			chunks := options{"zarr_chunk_shape": map[string]int{"time": 1 + a.IntN(3)}}
			layout := merged(chunks, []options{nil, {"zarr_sharding": true}, {"zarr_format": 2}, {"time_step": "1h"}}[a.IntN(4)])
			store := memory.New()
			must(t, ingest(store, layout, a.revise("p", 1)))
			for range 5 {
				if err := a.disturb(t, store, layout); !errors.Is(err, errUnreadable) {
					must(t, err)
				}
				a.check(t, store)
				agreesWithLog(t, store)
			}
			clear(a.broken)
			must(t, ingest(store, merged(force, insert), a.all()...))
			cells := 0
			for _, f := range a.files {
				cells += len(a.cells[f.Size])
			}
			if stored := a.check(t, store); stored != cells {
				t.Errorf("the cube has %d cells of %d", stored, cells)
			}
		})
	}
}
