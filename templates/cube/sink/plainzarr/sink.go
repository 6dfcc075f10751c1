package plainzarr

import (
	"encoding/json"
	"io"
	"slices"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/model"
)

// Sink stores one change set. What readers can see is staged, and moved into
// place after the commit. The rest is written in place.
type Sink struct {
	// Forced lets the change set replace objects that are not the log's.
	Forced bool

	before *Stored
	// listed is before, with its unstored objects numbered as after the change. renumbered are its documents that differ.
	listed     *Stored
	renumbered model.Documents
	run        *chunkmanager.Run
	set        *change.Set
	// digests are of objects that encoder wrote.
	digests *DigestList
	encoder string

	// mu guards what the writer's workers report.
	mu       sync.Mutex
	rewrite  chunkmanager.Rewrite
	unstored unstoredChanges
}

// NewSink returns the sink of a change set that starts from a stored cube.
func NewSink(before *Stored, run *chunkmanager.Run) *Sink {
	return &Sink{before: before, run: run, digests: &DigestList{}, encoder: encoderOf(run), unstored: unstoredChanges{}}
}

// Adopt has the commit record the digests of another tool's objects.
func (s *Sink) Adopt(found *DigestList) { s.digests, s.encoder = found, "" }

// Begin logs what will be written in place, so that a recovery can undo it.
func (s *Sink) Begin(set *change.Set) error {
	s.set = set
	if err := s.renumber(); err != nil {
		return err
	}
	declared := intentOf(set)
	if err := s.checkOverwritten(declared); err != nil {
		return err
	}
	document, err := json.Marshal(declared)
	if err != nil {
		return err
	}
	return s.run.Declare(s.before.ctx, document)
}

// Store writes a chunk or shard, or removes one that has nothing left to store.
func (s *Sink) Store(a *change.Array, object chunkwriter.Object, content [][]byte) error {
	key := a.Zarr.Key(a.Path, object.Position)
	if len(content) == 0 {
		return s.omit(a, object, key)
	}
	if hasDigests(a.Array) {
		digest, err := DigestOf(s.before.ctx, a.Array, object.Position, Content(content))
		if err != nil {
			return err
		}
		s.digests.Add(a.Array, object.Position, digest)
	}
	var move []chunkmanager.Move
	if object.Change == chunkwriter.Replaced {
		digest, _ := Content(content).digest() // never fails in memory
		move = []chunkmanager.Move{{From: s.run.StagingKey(), To: key, Digest: digest}}
		key = move[0].From
	}
	s.mu.Lock()
	s.unstored.note(s.listed, a.Array, object.Position, false)
	s.rewrite.Moves = append(s.rewrite.Moves, move...)
	s.mu.Unlock()
	return put(s.before, s.run, key, content)
}

func put(stored *Stored, run *chunkmanager.Run, key string, content [][]byte) error {
	if len(content) == 1 {
		return run.Writer().Put(stored.ctx, key, content[0])
	}
	return run.Writer().Stream(stored.ctx, key, func(w io.Writer) error {
		for _, part := range content {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Sink) omit(a *change.Array, object chunkwriter.Object, key string) error {
	stays := a.Before != nil && !s.set.Rebuilds(a.Path)
	if stays && object.Change != chunkwriter.Replaced && s.before.Expects(a.Before, object.Position) {
		if err := s.run.Writer().Delete(s.before.ctx, key); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unstored.note(s.listed, a.Array, object.Position, object.Covered)
	if stays && object.Change == chunkwriter.Replaced { // even if none is expected, which mends a stray one
		s.rewrite.Deletes = append(s.rewrite.Deletes, key)
	}
	return nil
}

// Finish returns the rewrite, and the documents that say which objects there are.
func (s *Sink) Finish() (commit chunkmanager.Commit, err error) {
	commit.Documents = s.renumbered
	if err := s.unstored.record(s.listed, commit.Documents); err != nil {
		return commit, err
	}
	if err := s.digests.store(s.before.ctx, s.run, s.encoder, commit.Documents); err != nil {
		return commit, err
	}
	if s.run.Slots() == nil {
		if err := model.SetDocument(commit.Documents, s.run.State(), supersededDocument, supersededBy(s.set)); err != nil {
			return commit, err
		}
	}
	s.deleteWhatIsGone()
	hidden := hidingOf(s.set)
	if len(s.rewrite.Moves)+len(s.rewrite.Deletes) == 0 && hidden.isEmpty() {
		return commit, nil
	}
	commit.Rewrite = &s.rewrite
	commit.Rewrite.Hide, err = json.Marshal(hidden)
	return commit, err
}

// deleteWhatIsGone adds what is left of rebuilt arrays, and the groups that no longer exist.
func (s *Sink) deleteWhatIsGone() {
	moved := make(map[string]bool, len(s.rewrite.Moves))
	for _, move := range s.rewrite.Moves {
		moved[move.To] = true
	}
	for _, old := range s.set.Before.Arrays {
		next := s.set.After.Array(old.Path)
		if !s.set.Rebuilds(old.Path) || next != nil && next.LeavesObjectsOf(old) {
			continue
		}
		isRenamed := next == nil && old.Role.IsGrid() && len(s.set.After.Axes) > 0 && len(s.set.Before.Axes) > 0
		if isRenamed && !old.ShowsGaps() { // an open reader would take its absent chunk for zeros
			continue
		}
		for position := range s.before.Positions(old) {
			mayExist := old.Foreign && next != nil || s.before.Expects(old, position)
			if key := old.Zarr.Key(old.Path, position); mayExist && !moved[key] {
				s.rewrite.Deletes = append(s.rewrite.Deletes, key)
			}
		}
	}
	for _, group := range goneGroups(s.set) {
		s.rewrite.Deletes = append(s.rewrite.Deletes, zarr.GroupKeys(s.set.Before.Options.Version(), group)...)
	}
}

func goneGroups(set *change.Set) (gone []string) {
	for group := range set.Before.Groups {
		if _, stays := set.After.Groups[group]; !stays && group != "" {
			gone = append(gone, group)
		}
	}
	slices.Sort(gone)
	return gone
}
