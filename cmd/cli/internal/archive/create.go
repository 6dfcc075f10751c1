// Package archive packs a product into one zip file, and restores it. It copies
// objects as they are, and learns from the log alone whether they belong together.
package archive

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/templates/cube"
)

const (
	// freeRounds is how often the copy tries to catch up with other runs before it holds them off.
	freeRounds = 3
	pause      = 250 * time.Millisecond
)

// Summary is what an archive holds.
type Summary struct {
	Objects int
	Bytes   int64
}

// Source is a product to pack.
type Source struct {
	Manager *chunkmanager.Manager
	// Publisher finishes or undoes the work of a run that died.
	Publisher chunkmanager.Publisher
	// Wait is how long a run that is writing is waited for.
	Wait time.Duration
	// AllowGap packs a product whose log lacks entries, with a warning.
	AllowGap bool
	// Memory is the limit on buffers, in bytes.
	Memory int64
	Logger *slog.Logger
}

// roomIn returns the room for objects on their way. The rest of a memory limit is for garbage and the stores' buffers.
func roomIn(memory int64) storage.Room { return storage.NewRoom(memory / 3) }

// Create writes the product, as it stood between two runs, to a file that appears only once it is whole.
func Create(ctx context.Context, source Source, file File) (Summary, error) {
	if err := source.checkLog(ctx); err != nil {
		return Summary{}, err
	}
	packed, err := newPack(file.scratchFolder())
	if err != nil {
		return Summary{}, fmt.Errorf("cannot write %s: %w", file.Location.URI(), err)
	}
	defer packed.discard()
	packed.ahead = roomIn(source.Memory)
	if source.Manager.State().Format == cube.IcechunkFormat {
		packed.index = icechunk.RepoKey
	}
	if err := source.copyTo(ctx, packed); err != nil {
		return Summary{}, err
	}
	if err := packed.finish(ctx); err != nil {
		return Summary{}, err
	}
	return packed.summary(), file.place(ctx, packed.file)
}

// checkLog keeps a damaged product from passing for a backup, and from replacing a sound one.
func (s Source) checkLog(ctx context.Context) error {
	err := chunkmanager.CheckLog(ctx, s.Manager.Store())
	gap, isGap := errors.AsType[*chunkmanager.GapError](err)
	if !isGap {
		return err
	}
	if err := s.awaitRest(ctx); err != nil {
		return err
	}
	switch {
	case !s.Manager.State().AtRest():
		// The run may only seem unfinished, and a recovery would delete what the later entries stored.
		return ExplainGap(err)
	case !s.AllowGap:
		return fmt.Errorf("the log has a gap: %w, "+
			"or add --allow-log-gap to pack the product as it is, and keep your earlier archives", err)
	}
	s.Logger.Warn("the log has a gap, and so will the archive", "missing", gap.File)
	return nil
}

// ExplainGap says how to save a product whose log cannot be read to its end. It returns other errors as they are.
func ExplainGap(err error) error {
	if _, isGap := errors.AsType[*chunkmanager.GapError](err); !isGap {
		return err
	}
	return fmt.Errorf("the log has a gap: %w, or save the product as it is by copying its whole folder, with %s",
		err, chunkmanager.Folder)
}

// copyTo takes no claim if it can help it, so that the product may be read-only and no
// ingest is refused. A copy is consistent if the log did not grow while it was listed and read.
func (s Source) copyTo(ctx context.Context, packed *pack) error {
	m := s.Manager
	for round := 1; ; round++ {
		if err := s.awaitRest(ctx); err != nil {
			return err
		}
		died := !m.State().AtRest()
		if died || round > freeRounds {
			err := s.underClaim(ctx, packed, !died)
			if _, beaten := errors.AsType[*chunkmanager.ClaimError](err); beaten || died && err == nil {
				continue
			}
			return err
		}
		main, lanes := m.Length()
		failure := packed.update(ctx, m.Store())
		if err := m.Refresh(ctx); err != nil {
			return err
		}
		if mainNow, lanesNow := m.Length(); mainNow == main && lanesNow == lanes {
			return failure
		}
		if failure != nil && !vanished(failure) {
			return failure
		}
		s.Logger.Info("a run has changed the product meanwhile; copying the changes")
	}
}

// awaitRest returns once no living run holds a claim.
func (s Source) awaitRest(ctx context.Context) error {
	for start, told := time.Now(), false; ; told = true {
		if err := s.Manager.Refresh(ctx); err != nil {
			return err
		}
		err := s.Manager.CheckClaims(ctx, true)
		busy, isBusy := errors.AsType[*chunkmanager.ClaimError](err)
		if !isBusy {
			return err
		}
		if time.Since(start) >= s.Wait {
			return fmt.Errorf("run %s is still writing the product after %s; "+
				"try again once it has ended, or with a longer --wait", busy.Holder.ID, s.Wait)
		}
		if !told {
			s.Logger.Info("waiting for a run to end", "run_id", busy.Holder.ID)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// underClaim claims the product, which recovers from dead runs, and with copying set brings the copy up to date.
func (s Source) underClaim(ctx context.Context, packed *pack, copying bool) error {
	m, claim := s.Manager, chunkmanager.Claim{Plugin: "archive", Format: s.Manager.State().Format}
	run, err := m.Begin(ctx, chunkmanager.NewRunID(claim.Plugin), claim, s.Publisher, true)
	if err != nil {
		return fmt.Errorf("another run has died or keeps changing the product, "+
			"so archiving it needs leave to write there: %w", err)
	}
	if !copying {
		return run.End(ctx, nil)
	}
	copied, _ := m.Length()
	if err := errors.Join(packed.update(ctx, m.Store()), run.End(ctx, nil)); err != nil {
		return err
	}
	// Without its end, the copy would hold this claim for ever.
	return packed.addKeys(ctx, m.Store(), m.MainLogKeys(copied))
}
