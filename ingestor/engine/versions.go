package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// history is a command's handle on the versions of a product.
type history struct {
	contract.Versioner
	job *contract.Job
	// run is nil in a dry run.
	run      *chunkmanager.Run
	versions []contract.Version
}

// withHistory lists the versions and calls work. Unless it is a dry run, the product is claimed first.
func withHistory(ctx context.Context, request Request, work func(*history) error) error {
	return withHistoryUnder(ctx, request, (*Maintenance).Begin, work)
}

// claimAsItIs does not compare the product with its log, since a rollback is the way to undo another tool's change.
func claimAsItIs(m *Maintenance) (*chunkmanager.Run, error) {
	err := m.run.acquire()
	return m.run.claim, err
}

func withHistoryUnder(
	ctx context.Context, request Request,
	claim func(*Maintenance) (*chunkmanager.Run, error), work func(*history) error,
) error {
	versioner, keeps := request.Template.(contract.Versioner)
	err := contract.ErrNoVersions
	if keeps {
		err = Maintain(ctx, request, func(m *Maintenance) (err error) {
			h := &history{Versioner: versioner, job: m.Job}
			// This comes before the claim too, so that a refusal leaves no trace.
			if h.versions, err = h.Versions(m.Job); err != nil {
				return err
			}
			if request.Options.DryRun {
				return work(h)
			}
			if h.run, err = claim(m); err != nil {
				return err
			}
			if h.versions, err = h.Versions(m.Job); err != nil {
				return err
			}
			return work(h)
		})
	}
	if errors.Is(err, contract.ErrNoVersions) {
		return fmt.Errorf("%s holds %s output, and %w; for versions, ingest into a new target with --output-format "+
			"icechunk (a cube) or delta (a table); `firecube chunks delete-span` removes a run from any product",
			request.Store.URI(), request.Template.Format(), err)
	}
	return err
}

// find returns the version that has an ID or a tag. No name stands for the current one.
func (h *history) find(name string) (contract.Version, error) {
	for _, version := range slices.Backward(h.versions) {
		if name == "" || version.ID == name || slices.Contains(version.Tags, name) {
			return version, nil
		}
	}
	return contract.Version{}, fmt.Errorf("%s has no version or tag '%s'; `firecube versions list` shows those it has",
		h.job.Store.URI(), name)
}

// Versions lists a product's versions, oldest first.
func Versions(ctx context.Context, request Request) (versions []contract.Version, _ error) {
	request.Options.DryRun = true
	err := withHistory(ctx, request, func(h *history) error {
		versions = h.versions
		return nil
	})
	return versions, err
}

// tagName begins with a letter, so that a tag is never taken for the number of a version.
const tagName = `^[A-Za-z][A-Za-z0-9._-]{0,99}$`

// Tag names a version, by default the current one, which keeps it from expiring.
func Tag(ctx context.Context, request Request, name, id string) (version contract.Version, _ error) {
	if !regexp.MustCompile(tagName).MatchString(name) {
		return version, fmt.Errorf("'%s' is no name for a tag; begin with a letter, "+
			"and use up to 100 letters, digits, dots, hyphens and underscores", name)
	}
	err := withHistory(ctx, request, func(h *history) (err error) {
		if version, err = h.find(id); err != nil || slices.Contains(version.Tags, name) {
			return err
		}
		if other, err := h.find(name); err == nil {
			return fmt.Errorf("'%s' already names version %s; choose another name", name, other.ID)
		}
		if h.run == nil {
			return nil
		}
		return h.Tag(h.job, h.run, name, &version)
	})
	return version, err
}

// Untag removes a tag, and returns the version that had it.
func Untag(ctx context.Context, request Request, name string) (version contract.Version, _ error) {
	err := withHistory(ctx, request, func(h *history) (err error) {
		if version, err = h.find(name); err != nil {
			return err
		}
		if !slices.Contains(version.Tags, name) {
			return fmt.Errorf("'%s' is no tag; `firecube versions list` shows the tags", name)
		}
		if h.run == nil {
			return nil
		}
		return h.Tag(h.job, h.run, name, nil)
	})
	return version, err
}

// Reversal says what a rollback does.
type Reversal struct {
	To contract.Version `json:"to"`
	// Current says that the product is at that version already.
	Current bool `json:"current"`
	// Items counts the items of that version.
	Items int `json:"-"`
	// Removed counts the items that were ingested since, and Restored those that were changed or deleted since.
	Removed  int `json:"items_removed"`
	Restored int `json:"items_restored"`
}

// Rollback makes a new version that equals an earlier one. A resume then takes the later items again.
func Rollback(ctx context.Context, request Request, id string) (reversal Reversal, _ error) {
	err := withHistoryUnder(ctx, request, claimAsItIs, func(h *history) error {
		version, err := h.find(id)
		if err != nil {
			return err
		}
		reversal = Reversal{To: version, Current: version.ID == h.versions[len(h.versions)-1].ID}
		if reversal.Current && version.Commit == 0 {
			return nil
		}
		earlier, err := h.stateAt(version)
		if err != nil {
			return err
		}
		now := h.job.State()
		commit := now.Revert(earlier)
		commit.Cleanup = "rollback to " + version.ID
		reversal.Items, reversal.Removed = len(earlier.Items), len(commit.Removed)
		for _, record := range commit.Items {
			if !hasOnlyMoved(record, now.Items[record.URI]) {
				reversal.Restored++
			}
		}
		// If another tool has taken the later versions away, the log must still go back.
		if reversal.Current = reversal.Current && len(commit.Removed)+len(commit.Items) == 0; reversal.Current {
			return nil
		}
		if err := h.Restore(h.job, h.run, version, &commit); err != nil || h.run == nil {
			return err
		}
		return h.run.Commit(context.WithoutCancel(ctx), commit)
	})
	return reversal, err
}

// hasOnlyMoved reports whether an item's record differs from its earlier one only in where the data lies,
// as when a late item has been put before it.
func hasOnlyMoved(earlier chunkmanager.Item, now *chunkmanager.Item) bool {
	if now == nil {
		return false
	}
	earlier.Detail = now.Detail
	return reflect.DeepEqual(&earlier, now)
}

// stateAt returns the log as it was at a version.
func (h *history) stateAt(version contract.Version) (*chunkmanager.State, error) {
	if version.Commit == 0 {
		return nil, fmt.Errorf("version %s is empty, or another tool or a slot worker made it, "+
			"so the log does not say which items it holds; choose another", version.ID)
	}
	earlier, err := chunkmanager.StateAt(h.job.Context, h.job.Store, version.Commit)
	if err != nil {
		return nil, fmt.Errorf("cannot go back to version %s: %w", version.ID, err)
	}
	return earlier, nil
}

// Expiry says what Expire does.
type Expiry struct {
	Versions []contract.Version `json:"versions"`
	contract.Freed
}

// Expire gives up the versions that had been replaced by the cutoff, unless a tag or a branch names them.
// So whoever opened the product after the cutoff can go on reading.
func Expire(ctx context.Context, request Request, cutoff time.Time) (expiry Expiry, _ error) {
	err := withHistory(ctx, request, func(h *history) (err error) {
		expiry.Versions = []contract.Version{}
		for i := 1; i < len(h.versions) && !h.versions[i].Time.After(cutoff); i++ {
			if replaced := h.versions[i-1]; len(replaced.Tags)+len(replaced.Branches) == 0 {
				expiry.Versions = append(expiry.Versions, replaced)
			}
		}
		expiry.Freed, err = h.Expire(h.job, h.run, expiry.Versions, cutoff)
		return err
	})
	return expiry, err
}
