package write

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// arrayWriter says where each value of one array comes from, and which of them change.
type arrayWriter struct {
	*change.Array
	Sources
	set      *change.Set
	progress func(int64)
	texts    *chunkwriter.Texts
	// all is the change of every value of a new or rebuilt array, and otherwise Kept.
	all chunkwriter.Change
	// keepsSourceChunks says that an item's deflated chunks can be stored as they are.
	keepsSourceChunks bool

	writes index[change.Write]
	clears index[change.Clear]
	// referred is nil unless some chunks are references, which writes then leaves out.
	referred *referred
	// companions are written together with the array, if it is folded into.
	companions []*arrayWriter
}

func newWriteIndex(writes []change.Write) index[change.Write] {
	return newIndex(writes, func(write change.Write) model.StepRange { return write.Steps })
}

func newArrayWriter(job *contract.Job, set *change.Set, a *change.Array, sources Sources) *arrayWriter {
	w := &arrayWriter{Array: a, Sources: sources, set: set, progress: job.Progress, texts: &chunkwriter.Texts{}}
	options := set.After.Options
	w.keepsSourceChunks = options.Keeps() && zarr.SameCompression(a.Zarr.Codecs, options.CodecsFor(a.Zarr.Type, true))
	if set.Rebuilds(a.Path) {
		w.all = chunkwriter.Replaced
	} else if a.Before == nil {
		w.all = chunkwriter.Added
	}
	w.writes = newWriteIndex(a.Writes)
	w.clears = newIndex(a.Clears, func(clear change.Clear) model.StepRange { return clear.Steps })
	return w
}

// hasWork is false for an array of which no object changes.
func (w *arrayWriter) hasWork() bool {
	if w.all != chunkwriter.Kept || w.Pads || len(w.Writes)+len(w.Clears)+len(w.Repairs) > 0 {
		return true
	}
	if !w.Timed() {
		return false
	}
	_, moves := w.set.FirstMoved(w.Axis)
	return moves || w.set.Changed[w.Axis].Len() > 0 && (w.Role.IsDerived() || w.FillsGaps())
}

func (w *arrayWriter) chunkJob(chunks Chunks) chunkwriter.Job {
	job := chunkwriter.Job{
		Array: w.set.After.Shaped(w.Array.Array), Along: w.Along, Texts: w.texts, Sparse: w.isSparse(),
		Pieces: func(int, int) []chunkwriter.Piece { return w.staticPieces() },
		Store: func(o chunkwriter.Object, content [][]byte) error {
			if w.referred.has(w.Array, o) {
				return nil
			}
			return chunks.Store(w.Array, o, content)
		},
	}
	if !w.Timed() {
		return job
	}
	steps := w.set.Changed[w.Axis]
	if w.all != chunkwriter.Kept {
		steps = model.StepRange{To: w.set.After.Lengths[w.Axis]}
	}
	job.From, job.To = steps.From, steps.To
	job.Pieces = func(from, to int) []chunkwriter.Piece { return w.pieces(model.StepRange{From: from, To: to}) }
	if mover, moves := chunks.(Mover); moves && len(mover.MovedRows(w.Array)) > 0 {
		job.Pieces = func(from, to int) []chunkwriter.Piece {
			return w.piecesBeside(mover.MovedRows(w.Array), model.StepRange{From: from, To: to})
		}
	}
	return job
}

// isSparse reports whether a chunk of fill values may go unstored.
// In version 2 readers may not rely on a fill value of zero.
func (w *arrayWriter) isSparse() bool {
	statesFill := len(w.Zarr.Fill) > 0 || w.set.After.Options.Version() == 3
	return statesFill && !w.Role.IsDerived() && !w.StoresGaps && (w.ShowsGaps() || w.Foreign)
}

// piece converts a view to the array's form.
func (w *arrayWriter) piece(box ingestor.Region, v view.View, verbatim bool) (chunkwriter.Piece, view.View) {
	v.To, v.Texts, v.Verbatim = w.Form(), w.texts, verbatim
	piece := chunkwriter.Piece{Box: box, Change: w.all, Source: v, Streamed: v.Variable.Streamed}
	piece.Tile, piece.Origin = v.Tiles()
	return piece, v
}

// storedPiece has stored values. Its step i was the stored step i+shift.
func (w *arrayWriter) storedPiece(box ingestor.Region, shift int) chunkwriter.Piece {
	// A chunk that is repaired may have values past the array's edge, which must not be copied with it.
	verbatim := w.all == chunkwriter.Kept && len(w.Repairs) == 0
	piece, _ := w.piece(box, w.Before.View(w.Stored, w.Along, shift), verbatim)
	if len(w.companions) > 0 {
		piece.Source = w.joined(shift)
	}
	return piece
}

func (w *arrayWriter) writtenPiece(write change.Write) chunkwriter.Piece {
	if write.Fold != nil {
		return w.foldedPiece(write)
	}
	if write.Layers != nil {
		return w.layeredPiece(write)
	}
	piece, values := w.piece(w.Box(write.Part, write.Steps), write.View(w.Items, w.Along), w.keepsSourceChunks)
	piece.Change = max(w.all, chunkwriter.Added)
	if write.Header != nil {
		piece.Source = itemSource{values, *write.Header.Item, w.progress}
	}
	return piece
}

// layeredPiece is read in the blocks of its own source, and merges the other layers into each.
func (w *arrayWriter) layeredPiece(write change.Write) chunkwriter.Piece {
	layered := view.Layered{Form: w.Form()}
	for _, layer := range write.Layers {
		box, sparse := w.Box(layer.Part, layer.Steps), write.IsSparse()
		var piece chunkwriter.Piece
		if layer.Source == nil {
			piece = w.storedPiece(box, layer.Shift)
		} else {
			piece, sparse = w.writtenPiece(layer.Write), layer.IsSparse()
		}
		layered.Layers = append(layered.Layers, view.Layer{Box: box, Values: piece.Source, Sparse: sparse})
	}
	write.Layers = nil
	piece := w.writtenPiece(write)
	piece.Source = layered
	return piece
}

// mark says that a box changes, whatever its values come from.
func (w *arrayWriter) mark(part ingestor.Region, steps model.StepRange, change chunkwriter.Change) chunkwriter.Piece {
	return chunkwriter.Piece{Box: w.Box(part, steps), Change: change}
}

func (w *arrayWriter) staticPieces() (pieces []chunkwriter.Piece) {
	var written []ingestor.Region
	for _, write := range w.Writes {
		written = append(written, write.Part)
	}
	for _, write := range w.copied() {
		piece := w.writtenPiece(write)
		if w.Before != nil { // readers can see every part of a static array
			piece.Change = chunkwriter.Replaced
		}
		pieces = append(pieces, piece)
	}
	if w.Before == nil {
		return pieces
	}
	if w.Pads {
		pieces = append(pieces, w.paddingMarks(model.StepRange{})...)
	}
	for _, box := range w.WithdrawnParts() {
		pieces = append(pieces, w.mark(box, model.StepRange{}, chunkwriter.Replaced))
	}
	for _, box := range model.Subtract(w.StoredBoxes(), written...) {
		pieces = append(pieces, w.storedPiece(box, 0))
	}
	return pieces
}

// pieces returns the values of a range of steps, and marks where they differ from the stored ones.
func (w *arrayWriter) pieces(steps model.StepRange) (pieces []chunkwriter.Piece) {
	after, before := w.set.After.Timelines[w.Axis], w.set.Before.Timeline(w.Axis)
	for write := range w.writes.within(steps) {
		pieces = append(pieces, w.writtenPiece(write))
	}
	for clear := range w.clears.within(steps) {
		pieces = append(pieces, w.mark(clear.Part, clear.Steps, chunkwriter.Replaced))
	}
	for _, repair := range w.Repairs {
		repair = repair.Intersect(steps)
		if repair.Len() > 0 {
			pieces = append(pieces, w.mark(w.WholeStep(), repair, chunkwriter.Added))
		}
	}
	var staying stays
	for _, stretch := range after.Stretches(steps, before) {
		parts := w.storedParts(stretch)
		for _, part := range parts {
			staying.extend(stay{stretch.StepRange, part, stretch.Shift()})
		}
		pieces = append(pieces, w.gapPieces(stretch)...)
		pieces = append(pieces, w.positionMarks(stretch, parts, stretch.From < before.Len())...)
	}
	pieces = append(pieces, w.stayingPieces(staying, steps)...)
	steps = steps.Intersect(after.Whole())
	if w.Role.IsDerived() && steps.Len() > 0 {
		derived := w.set.After.Derived(w.Array.Array)
		pieces = append(pieces, chunkwriter.Piece{Box: w.Box(w.WholeStep(), steps), Change: w.all, Source: derived})
	}
	return pieces
}

// storedParts returns what the stored array has of a stretch.
func (w *arrayWriter) storedParts(stretch model.Stretch) []ingestor.Region {
	switch {
	case w.Before == nil || stretch.IsNew() || w.Role.IsDerived():
		return nil
	case w.Foreign:
		return []ingestor.Region{w.Before.WholeStep()}
	}
	return model.PartsOf(stretch.Then.Holders(), w.Path)
}

func (w *arrayWriter) gapPieces(stretch model.Stretch) (pieces []chunkwriter.Piece) {
	if !w.FillsGaps() || w.Role.IsDerived() {
		return nil
	}
	for _, gap := range w.GapsIn(stretch.Now) {
		values := w.set.After.GapValues(w.Array.Array)
		pieces = append(pieces, chunkwriter.Piece{Box: w.Box(gap, stretch.StepRange), Change: w.all, Source: values})
	}
	return pieces
}

// paddingMarks marks what an array has gained beside its earlier shape.
func (w *arrayWriter) paddingMarks(steps model.StepRange) (marks []chunkwriter.Piece) {
	for _, part := range model.Subtract([]ingestor.Region{w.WholeStep()}, w.Before.WholeStep()) {
		marks = append(marks, w.mark(part, steps, chunkwriter.Replaced))
	}
	return marks
}

// positionMarks marks what changes because steps are new or have moved.
// published says that readers can see the stretch's positions already.
func (w *arrayWriter) positionMarks(
	stretch model.Stretch, stored []ingestor.Region, published bool,
) (marks []chunkwriter.Piece) {
	moved := stretch.IsNew() || stretch.Shift() != 0
	presenceChanges := w.Role == intake.Presence && stretch.Now.Vacant() != stretch.Then.Vacant()
	switch {
	case w.all != chunkwriter.Kept:
	case published && (moved || presenceChanges):
		marks = append(marks, w.mark(w.WholeStep(), stretch.StepRange, chunkwriter.Replaced))
	case published && w.Pads:
		marks = w.paddingMarks(stretch.StepRange)
	case published:
	case w.Role.IsDerived() || w.FillsGaps():
		marks = append(marks, w.mark(w.WholeStep(), stretch.StepRange, chunkwriter.Added))
	default:
		for _, part := range stored {
			marks = append(marks, w.mark(part, stretch.StepRange, chunkwriter.Added))
		}
	}
	return marks
}
