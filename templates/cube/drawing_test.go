package cube_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

const rows, columns = 3, 4

// stepSizes are the elements of one step of each variable that a drawn file may have.
var stepSizes = map[string]int{"v": rows * columns, "serial": 1, "gain": 1}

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

// draw makes a file whose times lie about a moment.
func draw(random *rand.Rand, name string, moment int, reversed bool) drawn {
	times := random.Perm(moment + 4)[:1+random.IntN(4)]
	if start := max(0, moment-random.IntN(6)); random.IntN(3) > 0 {
		for i := range times {
			times[i] = start + i
		}
	}
	d := drawn{first: slices.Min(times), steps: map[int]values{}}
	scale, gain := 1+float64(random.IntN(8)/7), int8(1+random.IntN(8)/7)
	var clock []float64
	var counts []int16
	var serials []int64
	for _, time := range times {
		serial, blank := 1+int64(random.Int32()), random.IntN(4) == 0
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
		d.steps[time] = values{"v": field, "serial": {float64(serial)}, "gain": {float64(gain)}}
	}
	y, along := []float64{10, 20, 30}, fmt.Sprint("time=", len(times))
	if reversed {
		slices.Reverse(y)
	}
	v := variable("v", along+" y=3 x=4", attrs{"scale_factor": scale, "_FillValue": int16(-1)}, counts...)
	drawChunks(random, v)
	d.file = newFile(name, hours(clock...), variable("y", "y=3", nil, y...), v,
		variable("serial", along, nil, serials...), variable("gain", "", nil, gain))
	return d
}

func drawChunks(random *rand.Rand, v *ingestor.Variable) {
	if random.IntN(3) == 0 {
		return
	}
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

// without is the same item as a selection that leaves out a variable shows it.
func (d drawn) without(name string) drawn {
	narrowed := drawn{file: d.file, first: d.first, steps: map[int]values{}}
	isLeftOut := func(v *ingestor.Variable) bool { return v.Name == name }
	narrowed.Dataset = &ingestor.Dataset{Variables: slices.DeleteFunc(slices.Clone(d.Variables), isLeftOut)}
	for time, step := range d.steps {
		narrowed.steps[time] = values{}
		for path, decoded := range step {
			if path != name {
				narrowed.steps[time][path] = decoded
			}
		}
	}
	return narrowed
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
