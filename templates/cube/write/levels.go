package write

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/halving"
	"github.com/firecube/firecube/templates/cube/model"
)

// A level of a pyramid changes exactly where objects of the finer one do, whatever the reason.
// So each chunk is halved while it is at hand, and the halves are the next level's pieces.

// levels writes the levels of a change set, one after another.
type levels struct {
	job     *contract.Job
	set     *change.Set
	sources Sources
	chunks  Chunks
	halves  *chunkwriter.Stash
	// next returns the jobs that follow from the ones under way, once those are done.
	next []func() chunkwriter.Job
}

// follow returns an array's job, amended so that the coarser levels follow from it.
func (l *levels) follow(a *change.Array, job chunkwriter.Job) chunkwriter.Job {
	coarser := l.coarser(a)
	switch {
	case coarser == nil:
	case len(coarser.Level.Halved) == 0:
		return l.copied(coarser, job)
	case len(coarser.Level.Halved) == 1:
		for ; coarser != nil; coarser = l.coarser(coarser) {
			coordinate := coarser
			l.next = append(l.next, func() chunkwriter.Job { return l.coordinateJob(coordinate, job) })
		}
	default:
		level := &mapLevel{levels: l, arrayWriter: newArrayWriter(l.job, l.set, coarser, l.sources)}
		l.next = append(l.next, func() chunkwriter.Job { return l.follow(coarser, level.chunkJob()) })
		return level.observe(job)
	}
	return job
}

// coarser returns the change of an array in the next level, or nil.
func (l *levels) coarser(a *change.Array) *change.Array {
	if l.set.After.Pyramid == nil || a.Level == nil && !model.IsInFinestLevel(a.Path) {
		return nil
	}
	if coarser := l.set.Array(a.Coarser()); coarser != nil && coarser.Level != nil {
		return coarser
	}
	return nil
}

// nextJobs returns those of the next level, or none after the last.
func (l *levels) nextJobs() (jobs []chunkwriter.Job) {
	due := l.next
	l.next = nil
	for _, job := range due {
		jobs = append(jobs, job())
	}
	return jobs
}

// copied has every level store the same objects.
func (l *levels) copied(first *change.Array, job chunkwriter.Job) chunkwriter.Job {
	store := job.Store
	job.Store = func(object chunkwriter.Object, content [][]byte) error {
		err := store(object, content)
		for level := first; level != nil && err == nil; level = l.coarser(level) {
			err = l.chunks.Store(level, object, content)
		}
		return err
	}
	return job
}

// coordinateJob writes the whole of a level's coordinate, from the finest one's pieces.
func (l *levels) coordinateJob(a *change.Array, finest chunkwriter.Job) chunkwriter.Job {
	whole := chunkwriter.Piece{Box: a.WholeStep(), Change: chunkwriter.Added}
	if l.set.Before.Array(a.Path) != nil {
		whole.Change = chunkwriter.Replaced
	}
	whole.Source = ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		fine, err := storedNumbers(a.Level.Finest, finest.Pieces(0, 1))
		if err != nil {
			return err
		}
		v := variableOf(a.Level.Finest)
		wraps := geo.KindOf(v) == geo.Longitude && !a.Form().IsPacked()
		centres := halving.Centres(fine, a.Level.Factor(), wraps)
		return ingestor.NewVariable("", nil, []int{len(centres)}, centres, nil).Data.Read(region, dst)
	})
	job := newArrayWriter(l.job, l.set, a, l.sources).chunkJob(l.chunks)
	job.Pieces = func(int, int) []chunkwriter.Piece { return []chunkwriter.Piece{whole} }
	return job
}

// storedNumbers reads a static array from its pieces, and leaves its packing as it is.
func storedNumbers(a *model.Array, pieces []chunkwriter.Piece) ([]float64, error) {
	numbers := make([]float64, a.WholeStep().Len())
	raw := make([]byte, len(numbers)*a.Zarr.Type.Size())
	err := valuesOf(a, pieces).Read(a.WholeStep(), raw)
	cf.EncodingOf(cf.EncodingOf(a.Zarr.Type, a.Attrs()).Type, nil).Decode(numbers, raw)
	return numbers, err
}

// variableOf describes an array, without its values.
func variableOf(a *model.Array) *ingestor.Variable {
	_, name := zarr.Split(a.Path)
	return &ingestor.Variable{Name: name, Dims: a.Zarr.Dims, Type: a.Zarr.Type, Attrs: a.Attrs()}
}

// mapLevel is one map of a level, whose pieces gather while the finer level is written.
type mapLevel struct {
	*levels
	*arrayWriter

	mu sync.Mutex
	// changed marks the finer level's changed objects, and halved has the values of their chunks.
	// Both are by the first step of their row.
	changed, halved map[int][]chunkwriter.Piece
}

// observe returns the finer level's job, amended to hand over what it writes.
func (m *mapLevel) observe(finer chunkwriter.Job) chunkwriter.Job {
	m.changed, m.halved = map[int][]chunkwriter.Piece{}, map[int][]chunkwriter.Piece{}
	var fill []byte
	if m.ShowsGaps() {
		fill = m.Zarr.FillElement()
	}
	v := variableOf(m.Array.Array)
	cube := m.levels.set.After
	takesMode := m.TakesMode || cube.Options.TakesMode(v.Name)
	choices := halving.Choices{Classes: takesMode, IgnoresRange: cube.Pyramid.IgnoresRanges}
	halver := halving.New(v, m.Level.Halved, fill, choices)
	blank := model.Repeated(m.Zarr.FillElement())
	finer.Observe = func(box ingestor.Region, values []byte) (err error) {
		piece := chunkwriter.Piece{Box: halving.Box(box, m.Level.Halved, 2), Source: blank}
		if values != nil {
			piece.Source, err = m.halves.Keep(piece.Box, m.Zarr.Type.Size(), func(dst []byte) {
				halver.Halve(dst, values, box)
			})
		}
		m.add(m.halved, piece)
		return err
	}
	store := finer.Store
	finer.Store = func(object chunkwriter.Object, content [][]byte) error {
		box := finer.Array.ObjectAt(object.Position).Intersect(ingestor.Whole(finer.Array.Shape))
		m.add(m.changed, chunkwriter.Piece{Box: halving.Box(box, m.Level.Halved, 2), Change: object.Change})
		return store(object, content)
	}
	return finer
}

func (m *mapLevel) add(rows map[int][]chunkwriter.Piece, piece chunkwriter.Piece) {
	row := m.rowOf(m.StepsOf(piece.Box).From)
	m.mu.Lock()
	defer m.mu.Unlock()
	rows[row] = append(rows[row], piece)
}

// rowOf returns the first step of the objects that hold a step.
func (m *mapLevel) rowOf(step int) int {
	if !m.Timed() {
		return 0
	}
	return step / m.RowSteps() * m.RowSteps()
}

func (m *mapLevel) chunkJob() chunkwriter.Job {
	job := m.arrayWriter.chunkJob(m.chunks)
	job.From, job.To = 0, 0
	rows := slices.Sorted(maps.Keys(m.changed))
	if m.Timed() && len(rows) > 0 {
		job.From, job.To = rows[0], rows[len(rows)-1]+1
	}
	job.Pieces = func(from, to int) (pieces []chunkwriter.Piece) {
		first, _ := slices.BinarySearch(rows, m.rowOf(from))
		for _, row := range rows[first:] {
			if row >= to {
				break
			}
			pieces = slices.Concat(pieces, m.changed[row], m.halved[row], m.unchangedPieces(row))
		}
		return pieces
	}
	return job
}

// unchangedPieces are the stored values that share an object with the changed ones of a row.
func (m *mapLevel) unchangedPieces(row int) (pieces []chunkwriter.Piece) {
	if m.Before == nil {
		return nil
	}
	changed := map[string][]ingestor.Region{}
	var objects []ingestor.Region
	for _, mark := range m.changed[row] {
		for _, object := range mark.Box.Chunks(m.Zarr.ObjectShape()) {
			corner := fmt.Sprint(object.Start)
			if changed[corner] == nil {
				objects = append(objects, object)
			}
			changed[corner] = append(changed[corner], mark.Box)
		}
	}
	before := m.levels.set.Before
	for _, object := range objects {
		stored := object.Intersect(ingestor.Whole(before.Shaped(m.Before).Shape))
		for _, box := range model.Subtract([]ingestor.Region{stored}, changed[fmt.Sprint(object.Start)]...) {
			if box.Len() > 0 && before.Covers(m.Before, box) {
				pieces = append(pieces, m.storedPiece(box, 0))
			}
		}
	}
	return pieces
}
