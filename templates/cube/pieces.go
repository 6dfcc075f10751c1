package cube

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// source says where each value of one array comes from, and which of them change.
type source struct {
	*change
	*array
	id    int
	whole ingestor.Region
	texts *chunkwriter.Texts
	// all is the change of every value of a new or rebuilt array, and otherwise Kept.
	all chunkwriter.Change
	// keeps says that an item's deflated chunks can be stored as they are.
	keeps bool
}

func (c *change) source(id int) *source {
	a := c.after.Arrays[id]
	s := &source{change: c, array: a, id: id, whole: a.step(), texts: &chunkwriter.Texts{}}
	s.keeps = c.after.Options.Keeps() && zarr.SameCompression(a.Zarr.Codecs, c.after.Options.CodecsFor(a.Zarr.Type, true))
	switch {
	case c.restart || c.old(id) != nil && c.rebuilds(id):
		s.all = chunkwriter.Replaced
	case c.old(id) == nil:
		s.all = chunkwriter.Added
	}
	return s
}

func (s *source) writing() chunkwriter.Job {
	job := chunkwriter.Job{
		Array: s.after.shaped(s.array), Along: s.Along, Texts: s.texts, Pieces: s.staticPieces,
		// In version 2 readers may not rely on a fill value of zero.
		Sparse: !s.Role.IsDerived() && s.showsGaps() && (len(s.Zarr.Fill) > 0 || s.after.Options.Version() == 3),
		Key:    func(o chunkwriter.Object) string { return s.place(s.array, o) },
		Omit:   func(o chunkwriter.Object) error { return s.omit(s.id, o) },
	}
	if s.timed() {
		if job.From, job.To, job.Pieces = s.spans[s.Axis].From, s.spans[s.Axis].To, s.pieces; s.all != chunkwriter.Kept {
			job.From, job.To = 0, s.after.Lengths[s.Axis]
		}
	}
	return job
}

func (s *source) piece(box ingestor.Region, v view.View, from *entry) chunkwriter.Piece {
	v.To, v.Texts = s.form, s.texts
	p := chunkwriter.Piece{Box: box, Change: s.all, Streamed: v.Variable.Streamed}
	p.Tile, p.Origin = v.Tiles()
	if from == nil {
		v.Verbatim = s.all == chunkwriter.Kept
		p.Source = v
		return p
	}
	v.Verbatim = s.keeps
	p.Change, p.Source = max(s.all, chunkwriter.Added), itemSource{v, from.Item, s.job.Progress}
	return p
}

func (s *source) staticPieces(_, _ int) (pieces []chunkwriter.Piece) {
	references := s.statics[s.id]
	if references == nil {
		for _, stored := range s.Parts {
			references = append(references, reference{part: stored})
		}
	}
	for _, r := range references {
		if r.entry == nil {
			pieces = append(pieces, s.piece(r.Box, s.before.view(s.id, static, 0), nil))
			continue
		}
		piece := s.piece(r.Box, r.entry.view(r.supply), r.entry)
		if s.all == chunkwriter.Kept && !r.stored {
			piece.Change = chunkwriter.Replaced
			s.hiding.Arrays = append(s.hiding.Arrays, s.Path)
		}
		pieces = append(pieces, piece)
	}
	return pieces
}

// pieces returns the values of a range of steps, and marks where they differ from the stored ones.
func (s *source) pieces(from, to int) (pieces []chunkwriter.Piece) {
	steps, before := s.after.steps[s.Axis], s.before.line(s.Axis)
	var kept []keptRun
	for _, run := range steps.Runs(timeline.Span{From: from, To: to}, before) {
		if !s.Role.IsDerived() {
			var fresh []chunkwriter.Piece
			kept, fresh = s.values(run, kept)
			pieces = append(pieces, fresh...)
		}
		pieces = append(pieces, s.marks(run)...)
	}
	for _, k := range kept {
		pieces = append(pieces, s.piece(s.across(k.box, k.From, k.To), s.before.view(s.id, s.Along, k.shift), nil))
	}
	if end := min(to, len(steps)); s.Role.IsDerived() && from < end {
		pieces = append(pieces, chunkwriter.Piece{Box: s.across(s.whole, from, end), Change: s.all, Source: s.after.derived(s.array)})
	}
	if from, to := max(from, len(steps)), min(to, len(before)); from < to && s.all == chunkwriter.Kept {
		pieces = append(pieces, s.replace(s.whole, timeline.Span{From: from, To: to}))
	}
	if from, to := max(from, s.spans[s.Axis].From), min(to, s.spans[s.Axis].To); s.redo && from < to {
		pieces = append(pieces, chunkwriter.Piece{Box: s.across(s.whole, from, to), Change: chunkwriter.Added})
	}
	return pieces
}

// keptRun is stored values that stay. Its step i was the stored step i+shift.
type keptRun struct {
	timeline.Span
	box   ingestor.Region
	shift int
}

// values shares out a run's steps. A stored item keeps its values against a fresh one,
// which was found to agree with it, unless it is itself about to be replaced.
func (s *source) values(run timeline.Run, kept []keptRun) (_ []keptRun, fresh []chunkwriter.Piece) {
	var taken []ingestor.Region
	claim := func(box ingestor.Region) []ingestor.Region {
		free := []ingestor.Region{box}
		for _, other := range taken {
			free = subtract(free, other)
		}
		taken = append(taken, box)
		return free
	}
	keep := func(stale bool) {
		for _, holder := range run.Crew.Holders() {
			if s.fresh[holder] == nil && s.stale[holder.URI] == stale {
				for _, part := range holder.Parts(s.id, s.whole) {
					for _, box := range claim(part) {
						kept = extendKept(kept, keptRun{run.Span, box, run.Was - run.From})
					}
				}
			}
		}
	}
	keep(false)
	for _, holder := range run.Crew.Holders() {
		if e := s.fresh[holder]; e != nil {
			for _, supply := range e.supplies[s.id] {
				for _, box := range claim(supply.box) {
					for _, stretch := range e.stretches(supply, s.array, s.after.steps[s.Axis], run.Span) {
						fresh = append(fresh, s.piece(s.across(box, stretch.From, stretch.To), stretch.view, e))
					}
				}
			}
		}
	}
	keep(true)
	if s.StandIn {
		for _, box := range claim(s.whole) {
			fresh = append(fresh, chunkwriter.Piece{Box: s.across(box, run.From, run.To), Change: s.all, Source: standIn{s.array, s.after.steps[s.Axis]}})
		}
	}
	return kept, fresh
}

// extendKept joins runs, so that a stored chunk is decoded once, or not at all.
func extendKept(kept []keptRun, next keptRun) []keptRun {
	for i := len(kept) - 1; i >= 0 && kept[i].To >= next.From; i-- {
		if k := &kept[i]; k.To == next.From && k.shift == next.shift && k.box.Equal(next.box) {
			k.To = next.To
			return kept
		}
	}
	return append(kept, next)
}

// marks returns the changes of a run, beyond those that fresh values mark themselves.
func (s *source) marks(run timeline.Run) (marks []chunkwriter.Piece) {
	holders := run.Crew.Holders()
	added := func(box ingestor.Region) {
		marks = append(marks, chunkwriter.Piece{Box: s.across(box, run.From, run.To), Change: chunkwriter.Added})
	}
	switch visible := run.From < len(s.before.line(s.Axis)); {
	case s.all != chunkwriter.Kept:
	case visible && (run.Was != run.From || s.Role == intake.Presence && (run.Crew == nil) != (run.Former == nil)):
		marks = append(marks, s.replace(s.whole, run.Span))
	case s.Role.IsDerived():
		repairs := s.job.Force && s.run.Slots() == nil && slices.ContainsFunc(holders, func(h *timeline.Holder) bool { return s.fresh[h] != nil })
		if !visible || repairs {
			added(s.whole)
		}
	case !visible && s.StandIn:
		added(s.whole)
	case !visible:
		for _, holder := range holders {
			for _, box := range holder.Parts(s.id, s.whole) {
				added(box)
			}
		}
	case run.Crew != run.Former:
		for _, former := range run.Former.Holders() {
			for _, box := range former.Parts(s.id, s.whole) {
				if !slices.Contains(holders, former) || s.stale[former.URI] && s.overwrites(holders, box) {
					marks = append(marks, s.replace(box, run.Span))
				}
			}
		}
	}
	return marks
}

// overwrites reports whether a fresh holder has values within a box.
func (s *source) overwrites(holders []*timeline.Holder, box ingestor.Region) bool {
	touches := func(part ingestor.Region) bool { return part.Intersect(box).Len() > 0 }
	return slices.ContainsFunc(holders, func(h *timeline.Holder) bool {
		return s.fresh[h] != nil && slices.ContainsFunc(h.Parts(s.id, s.whole), touches)
	})
}

// replace marks values that readers can see, and hides their steps for the rewrite.
func (s *source) replace(box ingestor.Region, span timeline.Span) chunkwriter.Piece {
	s.hiding.shorten(s.Axis, span.From)
	return chunkwriter.Piece{Box: s.across(box, span.From, span.To), Change: chunkwriter.Replaced}
}

// itemSource is an item's view as the chunk writer reads it.
type itemSource struct {
	view.View
	item     ingestor.Item
	progress func(int64)
}

func (s itemSource) done(region ingestor.Region, err error) error {
	if err == nil {
		s.progress(int64(region.Len() * chunkwriter.Width(s.From.Type)))
		return nil
	}
	if blamed := contract.Blame(s.item, err); blamed == err {
		return err
	}
	return contract.Blame(s.item, fmt.Errorf("%s: %w", s.Variable.Name, err))
}

func (s itemSource) Read(region ingestor.Region, dst []byte) error {
	return s.done(region, s.View.Read(region, dst))
}

func (s itemSource) ReadTile(request chunkwriter.TileRequest, dst []byte) ([]byte, error) {
	if tile, err := s.View.ReadTile(request, dst); tile != nil || err != nil {
		return tile, s.done(request.Tile, err)
	}
	return nil, nil
}
