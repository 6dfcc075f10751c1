package write

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/view"
)

// Referrer is a sink that can keep a chunk as a reference. Calls may run concurrently.
type Referrer interface {
	// Refer makes the chunk at a position some bytes of an item's file.
	Refer(a *change.Array, position []int, file File, offset, length int64) error
}

// File is an item to which a chunk refers.
type File struct {
	*ingestor.Item
	Origin ingestor.Origin
}

// Locator says where the chunks of items lie. An intake.Reader is one.
type Locator interface {
	Locate(h *intake.Header, v *intake.Variable, position []int) (ingestor.Place, error)
}

// references stores the chunks of a change set that can stay in their files. The chunk writer copies the rest.
type references struct {
	job     *contract.Job
	set     *change.Set
	sources Sources
	sink    Referrer

	mu     sync.Mutex
	arrays map[*change.Array]*referred
}

// referred is the outcome for one array.
type referred struct {
	// chunks has the key of each chunk that is a reference.
	chunks map[string]bool
	// left are the writes that remain to be copied.
	left []change.Write
	// misfits are the items that are copied whole, and cause is why one of them is.
	misfits map[*intake.Header]bool
	cause   error
}

// arrayWrite is a write with its array.
type arrayWrite struct {
	array *change.Array
	change.Write
	// misfit says why the bytes of its variable mean nothing in the array, if that is so.
	misfit error
}

// refer goes through the items one by one, so that each is opened once.
func refer(job *contract.Job, set *change.Set, sources Sources, chunks Chunks) (*references, error) {
	r := &references{job: job, set: set, sources: sources, arrays: map[*change.Array]*referred{}}
	r.sink, _ = chunks.(Referrer)
	if r.sink == nil || !set.After.Options.IsVirtual() {
		return r, nil
	}
	var headers []*intake.Header
	byItem := map[*intake.Header][]arrayWrite{}
	for _, a := range set.Arrays {
		outcome := &referred{chunks: map[string]bool{}, misfits: map[*intake.Header]bool{}}
		var last arrayWrite
		for _, write := range a.Writes {
			if write.Header == nil || write.Layers != nil || !write.Header.MayRefer(write.Variable) {
				outcome.left = append(outcome.left, write)
				continue
			}
			if byItem[write.Header] == nil {
				headers = append(headers, write.Header)
			}
			if last.array == nil || last.Variable != write.Variable { // items that are alike share their variables
				last.misfit = misfit(write.Variable, a)
			}
			last.array, last.Write = a, write
			r.arrays[a], byItem[write.Header] = outcome, append(byItem[write.Header], last)
		}
	}
	err := job.Parallel(len(headers), func(_, i int) error { return r.referToItem(headers[i], byItem[headers[i]]) })
	if err == nil {
		r.warn()
	}
	return r, err
}

func (r *references) referToItem(h *intake.Header, writes []arrayWrite) error {
	files, err := ingestor.FilesOf(r.job.Context)
	if err != nil {
		return err
	}
	origin, unreachable := files.Origin(*h.Item)
	for _, write := range writes {
		cause := cmp.Or(unreachable, write.misfit)
		var keys []string
		left := []change.Write{write.Write}
		if cause == nil {
			if keys, left, cause, err = r.referToChunks(write, File{h.Item, origin}); err != nil {
				return err
			}
		}
		r.note(write, keys, left, cause)
	}
	return nil
}

func misfit(v *intake.Variable, a *change.Array) error {
	switch {
	case v.Layout == nil:
		return errors.New("an option changes its values, or Zarr's readers cannot decode them as they are stored")
	case !a.Refers:
		return errors.New("the array was begun with files to which it could not refer")
	case v.Form != a.Form():
		return errors.New("it has another type or packing than the array")
	case !zarr.SameCodecs(zarr.CodecsOf(v.Layout, a.Zarr.Type), a.Zarr.Codecs):
		return errors.New("it has other filters or another byte order than the array")
	}
	return nil
}

var errOtherChunks = errors.New("its chunks, or the order of its values, are not the array's")

// referToChunks returns the keys of a write's chunks that have become references, and what is left of it.
// If no chunk lies as the array needs it, cause says so.
func (r *references) referToChunks(w arrayWrite, file File) (keys []string, left []change.Write, cause, err error) {
	a, layout := w.array, w.Variable.Layout
	box, width := a.Box(w.Part, w.Steps), a.Zarr.Type.Size()
	values := w.View(r.sources.Items, a.Along)
	cause = errOtherChunks
	for position, chunk := range box.Chunks(a.Zarr.Chunks) {
		var place ingestor.Place
		if run, fits := w.runOf(values, chunk); fits {
			cause = nil
			if place, err = r.sources.Places.Locate(w.Header, w.Variable, run.Chunk); err != nil {
				return nil, nil, nil, err
			}
			if len(layout.Filters) == 0 && place.Length > 0 {
				place.Offset, place.Length = place.Offset+int64(run.First*width), int64(run.Count*width)
			}
		}
		part := chunk.Intersect(box)
		if place.Length == 0 {
			rest := w.Write
			rest.Part, rest.Steps = a.PartOf(part), a.StepsOf(part)
			left = append(left, rest)
			continue
		}
		if err := r.sink.Refer(a, position, file, place.Offset, place.Length); err != nil {
			return nil, nil, nil, contract.Blame(*file.Item, fmt.Errorf("%s: %w", a.Path, err))
		}
		r.job.Progress(int64(part.Len() * width))
		keys = append(keys, a.Zarr.Key("", position))
	}
	if len(keys) == 0 {
		left = []change.Write{w.Write}
	}
	return keys, left, cause, nil
}

// runOf returns where the source has a chunk of the array, if that is all the write's and can be decoded alone.
func (w arrayWrite) runOf(values view.View, chunk ingestor.Region) (view.Run, bool) {
	a, layout := w.array, w.Variable.Layout
	// Past the array's edge a chunk may hold anything. Along time that would show once the cube has grown.
	visible := a.Box(a.PartOf(chunk).Intersect(a.WholeStep()), a.StepsOf(chunk))
	if !visible.Intersect(a.Box(w.Part, w.Steps)).Equal(visible) {
		return view.Run{}, false
	}
	run, found := values.RunOf(chunk, layout.Chunks)
	return run, found && (len(layout.Filters) == 0 || run.Count == ingestor.Whole(layout.Chunks).Len())
}

func (r *references) note(w arrayWrite, keys []string, left []change.Write, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	outcome := r.arrays[w.array]
	for _, key := range keys {
		outcome.chunks[key] = true
	}
	outcome.left = append(outcome.left, left...)
	if cause != nil {
		outcome.misfits[w.Header], outcome.cause = true, fmt.Errorf("%s: %w", w.Header.Item.Name, cause)
	}
}

func (r *references) warn() {
	for _, a := range r.set.Arrays {
		if outcome := r.arrays[a]; outcome != nil && outcome.cause != nil {
			r.job.Context.Logger().Warn("some items cannot be referred to, so their values are copied",
				"variable", a.Path, "items", len(outcome.misfits), "example", outcome.cause.Error())
		}
	}
}

// leaveOut keeps an array's writer from the chunks that are references.
func (r *references) leaveOut(w *arrayWriter) *arrayWriter {
	if outcome := r.arrays[w.Array]; outcome != nil {
		slices.SortStableFunc(outcome.left, func(x, y change.Write) int { return x.Steps.From - y.Steps.From })
		w.writes, w.referred = newWriteIndex(outcome.left), outcome
	}
	return w
}

// has reports whether an object is a reference. The outcome may be nil.
func (o *referred) has(a *change.Array, object chunkwriter.Object) bool {
	return o != nil && o.chunks[a.Zarr.Key("", object.Position)]
}

// copied returns the writes, or the parts of them, that are no references.
func (w *arrayWriter) copied() []change.Write {
	if w.referred == nil {
		return w.Writes
	}
	return w.referred.left
}
