package write

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/fold"
)

// isFolded reports whether the change set folds values into the array, or into its owner.
func (w *arrayWriter) isFolded() bool { return len(w.Writes) > 0 && w.Writes[0].Fold != nil }

// withCompanions returns the job of an array that is folded into, such that it writes the
// companions too. The items are then read once.
func (w *arrayWriter) withCompanions(job chunkwriter.Job, pyramid *levels) chunkwriter.Job {
	for _, a := range w.set.Arrays {
		if a.Beside == w.Path {
			companion := newArrayWriter(pyramid.job, w.set, a, w.Sources)
			w.companions = append(w.companions, companion)
			job.Companions = append(job.Companions, pyramid.follow(a, companion.chunkJob(pyramid.chunks)))
		}
	}
	return job
}

// joined shows the stored values of the array and its companions. Its step i was the stored step i+shift.
func (w *arrayWriter) joined(shift int) (joined chunkwriter.Joined) {
	for _, member := range append([]*arrayWriter{w}, w.companions...) {
		_, values := member.piece(ingestor.Region{}, member.Before.View(w.Stored, w.Along, shift), false)
		joined = append(joined, chunkwriter.Member{Reader: values, Width: member.Zarr.Type.Size()})
	}
	return joined
}

func (w *arrayWriter) foldedPiece(write change.Write) chunkwriter.Piece {
	reader := &fold.Reader{Fold: write.Fold, Items: w.Items, Stored: w.joined, Progress: w.progress}
	for _, member := range append([]*arrayWriter{w}, w.companions...) {
		reader.Arrays = append(reader.Arrays, member.Array.Array)
	}
	piece := w.mark(write.Part, write.Steps, max(w.all, chunkwriter.Added))
	piece.Source = reader
	piece.Tile, piece.Origin = reader.Tiles(write.Leading, write.Steps)
	return piece
}
