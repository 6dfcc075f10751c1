package table

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/table/delta"
)

// A Delta table is published by one Delta commit that makes its files and columns those of our log. That commit
// carries the number of ours as a transaction, by which a repeated call sees that it is done.

const (
	// application is our name in a Delta log.
	application = "firecube"

	undoAdvice = "`firecube parquet repair` makes a version that has the ingested rows again, " +
		"and the present one stays readable until it expires"
	rebuildAdvice = "restore the whole table from a copy; or move " + delta.Folder + " away and run " +
		"`firecube parquet repair`, which starts the versions again from the ingested rows"
)

// The operations that Delta's readers show in a table's history.
const (
	writeOperation    = "WRITE"
	deleteOperation   = "DELETE"
	optimizeOperation = "OPTIMIZE"
	restoreOperation  = "RESTORE"
)

// publication is what our log says of the latest Delta commit.
type publication struct {
	// Commit is the State.Version that it shows.
	Commit    int64  `json:"commit"`
	Operation string `json:"operation"`
	Message   string `json:"message"`
	// Before is the digest of the contents that it replaces. Any other is the work of another writer.
	Before chunkmanager.Digest `json:"before"`
}

func (t *Template) isDelta() bool { return t.asDelta.Load() }

// Follow makes the template write the Delta table that it has found.
func (t *Template) Follow(string) { t.asDelta.Store(true) }

// Overrule lets a repair publish over what another writer has done to a Delta table.
func (t *Template) Overrule() { t.overrules = true }

func (c *contents) forDelta() delta.Contents {
	files := make([]delta.File, len(c.parts))
	for i, p := range c.parts {
		files[i] = delta.File{Key: p.Key, Size: p.Bytes, Stats: string(p.Stats)}
	}
	return delta.Contents{Fields: c.schema.Fields, Files: files, Bounded: c.layout.searchedColumns(c.schema)}
}

// announce returns the document of the commit that is about to replace these contents.
func (c *contents) announce(state *chunkmanager.State, operation, message string) publication {
	return publication{state.Version + 1, operation, message, chunkmanager.Digest(c.forDelta().Digest())}
}

func openDelta(ctx context.Context, store storage.Store) (*delta.Log, error) {
	log, err := delta.Open(ctx, store)
	if errors.Is(err, delta.ErrUnusable) {
		return nil, fmt.Errorf("%w; %s", err, rebuildAdvice)
	}
	return log, err
}

// disagreement is a Delta table whose rows are not those that were ingested.
type disagreement struct{ uri, reason string }

func (d *disagreement) Error() string {
	return fmt.Sprintf("the Delta table %s is not as firecube left it: %s; %s", d.uri, d.reason, undoAdvice)
}

// compare reports whether the Delta log shows the contents. It refuses one that is neither
// that nor, while a commit may be underway, what the contents replace.
func (c *contents) compare(store storage.Store, log *delta.Log, underway bool) (published bool, _ error) {
	shown, contents := log.Transactions[application], c.forDelta()
	switch digest := log.Digest(); {
	case shown > c.publication.Commit:
		return false, fmt.Errorf("%s/%s is ahead of %s; if a run is writing, try again; otherwise %s",
			store.URI(), delta.Folder, chunkmanager.Folder, rebuildAdvice)
	case digest == contents.Digest() && (shown == c.publication.Commit || log.Metadata == nil):
		return true, nil // A table with no columns yet needs no log.
	case underway && shown < c.publication.Commit && digest == uint64(c.publication.Before):
		return false, nil
	case underway && shown < c.publication.Commit && c.publication.Operation == restoreOperation:
		return false, nil // The user has asked for these contents, whatever they replace.
	case shown < c.publication.Commit && !underway:
		return false, &disagreement{store.URI(), "its latest commits are missing"}
	}
	reason := fmt.Sprintf("another tool has changed it, and at version %d %s",
		log.Version, log.DifferenceFrom(contents))
	return false, &disagreement{store.URI(), reason}
}

// checkDelta reads the Delta log afresh, and compares it with ours.
func (t *Template) checkDelta(ctx context.Context, store storage.Store, state *chunkmanager.State) error {
	stored, err := load(state)
	if err != nil {
		return err
	}
	if t.deltaLog, err = openDelta(ctx, store); err != nil {
		return err
	}
	hasCommitted := func(run chunkmanager.RunRecord) bool { return run.Commits > 0 }
	underway := slices.ContainsFunc(append(state.Claims(), state.Unsettled()...), hasCommitted)
	_, err = stored.compare(store, t.deltaLog, underway)
	return err
}

// unlessOverruled passes over a disagreement that a repair has come to end.
func (t *Template) unlessOverruled(err error) error {
	if _, disagrees := errors.AsType[*disagreement](err); disagrees && t.overrules {
		return nil
	}
	return err
}

// Reconcile refuses a Delta table whose rows or columns another tool has changed. Its other edits stay.
func (t *Template) Reconcile(job *contract.Job) (*chunkmanager.Commit, error) {
	_, err := t.CheckBeforeRecovery(job.Context, job.Store, job.State())
	return nil, err
}

// CheckBeforeRecovery is the check of Reconcile.
func (t *Template) CheckBeforeRecovery(
	ctx context.Context, store storage.Store, state *chunkmanager.State,
) (map[string]json.RawMessage, error) {
	if !t.isDelta() {
		return nil, nil
	}
	return nil, t.unlessOverruled(t.checkDelta(ctx, store, state))
}

// CheckBeforePublishing has nothing to check, since the log has looked for every part that it moves.
func (*Template) CheckBeforePublishing(context.Context, storage.Store, *chunkmanager.State) error {
	return nil
}

// Restoring says how to bring back parts that were lost from staging.
func (*Template) Restoring(*chunkmanager.State, []string) string {
	return "run `firecube parquet repair`, and then ingest its inputs with --resume"
}

func (t *Template) publishDelta(ctx context.Context, run *chunkmanager.Run) error {
	stored, err := load(run.State())
	if err != nil || stored.publication.Commit == 0 {
		return err
	}
	for {
		if t.deltaLog == nil {
			if t.deltaLog, err = openDelta(ctx, run.Store()); err != nil {
				return err
			}
		}
		if err = t.commitDelta(ctx, run.Store(), stored); err != nil {
			t.deltaLog = nil
		}
		// The winner of the version may have changed no rows, or be our own request whose reply was lost.
		if !errors.Is(err, storage.ErrExists) {
			return err
		}
	}
}

func (t *Template) commitDelta(ctx context.Context, store storage.Store, stored *contents) error {
	published, refusal := stored.compare(store, t.deltaLog, true)
	if err := t.unlessOverruled(refusal); published || err != nil {
		return err
	}
	now, p := time.Now(), stored.publication
	if refusal != nil && t.deltaLog.Transactions[application] == p.Commit {
		return nil // The repair's own commit follows.
	}
	info := &delta.Info{
		Timestamp: now.UnixMilli(), Operation: p.Operation, Parameters: map[string]string{},
		Engine: application, Message: p.Message,
	}
	transaction := &delta.Transaction{Application: application, Version: p.Commit}
	actions := []delta.Action{{Info: info}, {Transaction: transaction}}
	sameRows := p.Operation == optimizeOperation && refusal == nil
	return t.deltaLog.Commit(ctx, append(actions, t.deltaLog.ActionsTo(stored.forDelta(), sameRows, now)...))
}

// checkRemovable refuses to replace parts of a Delta table whose owner has forbidden that.
func (t *Template) checkRemovable(operation string) error {
	if t.deltaLog != nil && t.deltaLog.AppendOnly() && operation != optimizeOperation {
		return errors.New("this would replace parts of a Delta table that has the property delta.appendOnly; " +
			"set that to false with the tool that set it")
	}
	return nil
}

// deltaDamage returns what a validation says of a Delta log that disagrees with ours.
func (t *Template) deltaDamage(job *contract.Job) ([]Damage, error) {
	err := t.checkDelta(job.Context, job.Store, job.State())
	if d, disagrees := errors.AsType[*disagreement](err); disagrees {
		return []Damage{{Path: delta.Folder, Reason: d.reason}}, nil
	}
	return nil, err
}
