package cube_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/storage/memory"
)

const rows, columns = 3, 4

var histories = flag.Int("histories", 150, "how many random histories to try")

// drawn is a random file, and what each of its variables decodes to at each time.
type drawn struct {
	file
	first int
	steps map[int]values
}

// shuffled keeps its chunks as HDF5 does.
type shuffled struct{ ingestor.Variable }

func (s shuffled) Read(region ingestor.Region, dst []byte) error { return s.Data.Read(region, dst) }

func (s shuffled) Offers(form ingestor.ChunkForm) bool { return form != ingestor.AsStored }

func (s shuffled) ReadChunk(position []int, form ingestor.ChunkForm, dst []byte) (ingestor.Chunk, error) {
	if form == ingestor.Deflated {
		stream, shuffled, err := s.ReadDeflated(position, dst)
		return ingestor.Chunk{Bytes: stream, Shuffled: shuffled}, err
	}
	filled, err := s.ReadPlanes(position, dst)
	return ingestor.Planes(dst, filled, err)
}

func (s shuffled) ReadPlanes(chunk []int, dst []byte) (bool, error) {
	box := ingestor.Whole(s.Chunks)
	for d := range chunk {
		box.Start[d] = chunk[d] * s.Chunks[d]
	}
	junk := slices.Repeat([]byte{0x55}, len(dst))
	err := s.Data.Read(box, junk)
	codec.Shuffle(dst, junk, s.Type.Size())
	return true, err
}

func (s shuffled) ReadDeflated(chunk []int, dst []byte) ([]byte, bool, error) {
	planes := make([]byte, ingestor.Whole(s.Chunks).Len()*s.Type.Size())
	_, err := s.ReadPlanes(chunk, planes)
	return codec.AppendZlib(dst, planes, 1), true, err
}

func draw(random *rand.Rand, name string, reversed bool) drawn {
	times := random.Perm(16)[:1+random.IntN(4)]
	if start := random.IntN(14); random.IntN(3) > 0 {
		for i := range times {
			times[i] = start + i
		}
	}
	d := drawn{first: slices.Min(times), steps: map[int]values{}}
	scale, gain := 1+float64(random.IntN(8)/7), float64(random.IntN(8)/7)
	var clock []float64
	var counts []int16
	var serials []int32
	for _, time := range times {
		serial, blank := random.Int32(), random.IntN(4) == 0
		field := make([]float64, rows*columns)
		for i := range field {
			count, at := int16(random.IntN(1000)), i
			if reversed {
				at = (rows-1-i/columns)*columns + i%columns
			}
			if field[at] = float64(count) * scale; blank {
				count, field[at] = -1, nan
			}
			counts = append(counts, count)
		}
		clock, serials = append(clock, float64(time)), append(serials, serial)
		d.steps[time] = values{"v": field, "serial": {float64(serial)}}
	}
	y, along := []float64{10, 20, 30}, fmt.Sprint("time=", len(times))
	if reversed {
		slices.Reverse(y)
	}
	v := variable("v", along+" y=3 x=4", attrs{"scale_factor": scale, "_FillValue": int16(-1)}, counts...)
	if random.IntN(3) > 0 {
		v.Chunks = []int{1 + random.IntN(2), 2 + random.IntN(2), 2}
		switch random.IntN(6) {
		case 0:
			v.Streamed = true
		case 1:
			v.ChunkOffset = []int{0, 1, 1}
		default:
			v.Data = shuffled{*v}
		}
	}
	d.file = newFile(name, hours(clock...), variable("y", "y=3", nil, y...), v, variable("serial", along, nil, serials...))
	if random.IntN(5) > 0 {
		d.Variables = append(d.Variables, variable("gain", "", nil, gain))
		for _, step := range d.steps {
			step["gain"] = []float64{gain}
		}
	}
	return d
}

// model is a cube as a map from time to the file that has it; nil where it was deleted.
type model struct {
	steps   map[int]*drawn
	deleted map[int]bool
}

func (m *model) ingest(files []drawn, keep bool) {
	for _, f := range files {
		maps.DeleteFunc(m.steps, func(_ int, old *drawn) bool { return !keep && old.URI == f.URI })
	}
	slices.SortStableFunc(files, func(a, b drawn) int { return a.first - b.first })
	for _, f := range files {
		for time := range f.steps {
			if !keep || m.steps[time] == nil {
				m.steps[time] = &f
			}
		}
	}
}

func (m *model) check(t *testing.T, c opened) {
	t.Helper()
	times := slices.Concat(slices.Collect(maps.Keys(m.steps)), slices.Collect(maps.Keys(m.deleted)))
	slices.Sort(times)
	want := values{"y": {10, 20, 30}}
	for _, time := range slices.Compact(times) {
		want["time"] = append(want["time"], float64(time))
		for path, size := range map[string]int{"v": rows * columns, "serial": 1, "gain": 1} {
			step := slices.Repeat([]float64{nan}, size)
			if f := m.steps[time]; f != nil && f.steps[time][path] != nil {
				step = f.steps[time][path]
			}
			want[path] = append(want[path], step...)
		}
	}
	if gain, stored := c.arrays["gain"]; !stored || len(gain.Shape) == 0 {
		if slices.ContainsFunc(want["gain"], func(value float64) bool { return value >= 0 && !slices.Equal(gain.values, []float64{value}) }) {
			t.Fatalf("gain is stored once, as %v, for %v", gain.values, want["gain"])
		}
		delete(want, "gain")
	}
	c.expect(t, want)
}

func drawLayout(random *rand.Rand) options {
	steps := 1 + random.IntN(4)
	chunks := options{"zarr_chunk_shape": map[string]int{"time": steps, "y": 1 + random.IntN(3), "x": 2}}
	return []options{
		nil, chunks, chunks,
		merged(chunks, options{"zarr_shard_shape": map[string]int{"time": 2 * steps}}),
		merged(chunks, options{"zarr_format": 2}),
		merged(chunks, options{"zarr_compression": false}),
		{"zarr_keep_source_chunks": true},
	}[random.IntN(7)]
}

func TestRandomHistoriesMatchASimpleModel(t *testing.T) {
	for seed := range uint64(*histories) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, store := rand.New(rand.NewPCG(seed, 1)), memory.New()
			m, given := model{map[int]*drawn{}, map[int]bool{}}, drawLayout(random)
			for run := range 7 {
				if from := random.IntN(16); run > 0 && random.IntN(5) == 0 {
					must(t, deleteSpan(store, contract.Deletion{From: hour(from), To: hour(from + 2)}))
					maps.DeleteFunc(m.steps, func(time int, _ *drawn) bool {
						if time >= from && time <= from+2 {
							m.deleted[time] = true
						}
						return time >= from && time <= from+2
					})
				} else {
					ingestAtRandom(t, random, store, &m, given, run == 0)
				}
				m.check(t, open(t, store))
				agreesWithLog(t, store)
				given = nil
			}
		})
	}
}

func ingestAtRandom(t *testing.T, random *rand.Rand, store *memory.Store, m *model, layout options, first bool) {
	var drawings []drawn
	var files []file
	for _, name := range slices.Sorted(slices.Values(random.Perm(8)[:1+random.IntN(3)])) {
		d := draw(random, fmt.Sprint(name), !first && random.IntN(4) == 0)
		drawings, files = append(drawings, d), append(files, d.file)
	}
	random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	policy := []options{{"on_overlap": "keep"}, {"on_overlap": "replace"}, merged(force, options{"on_overlap": "replace"})}[random.IntN(3)]
	r, err := request(store, merged(layout, policy), files...)
	must(t, err)
	r.Options.Workers, r.Options.BatchSize = 1+random.IntN(4), random.IntN(3)
	r.Options.MemoryLimit, r.Options.Workspace = []ingestor.ByteSize{0, 64}[random.IntN(2)], t.TempDir()
	_, err = engine.Ingest(t.Context(), r)
	must(t, err)
	m.ingest(drawings, policy["on_overlap"] == "keep")
}
