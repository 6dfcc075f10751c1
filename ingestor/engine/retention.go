package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// keepLastDocument has the product's keep_last, as it was given. It also names the cleanups.
const keepLastDocument = "keep_last"

// retention is what keep_last means for one run. The zero value deletes nothing and leaves nothing out.
type retention struct {
	*horizon
	// setting is the one in force, and stored the product's. Either is empty for no limit.
	setting, stored string
	// cutoff is the first time to keep, or nil.
	cutoff *cf.Time
	// doomed is what the product holds before the cutoff.
	doomed chunkmanager.Extent
	// asks says that the run sets or shortens keep_last, and that this deletes data.
	asks bool

	mu sync.Mutex
	// aged has what the template has left out of the items that it read, by URI.
	aged map[string]chunkmanager.Aged
}

func retainerOf(template contract.Template) (contract.Retainer, bool) {
	if wrapper, wraps := template.(contract.Wrapper); wraps {
		template = wrapper.Unwrap()
	}
	retainer, retains := template.(contract.Retainer)
	return retainer, retains
}

// reviewRetention works out the cutoff, before the run has stored anything.
func (r *run) reviewRetention() error {
	k := &retention{aged: map[string]chunkmanager.Aged{}}
	r.retention = k
	if r.Slots != nil { // a worker may change nothing outside its slots
		return nil
	}
	if document := r.state().Documents[keepLastDocument]; document != nil {
		if err := json.Unmarshal(document, &k.stored); err != nil {
			return fmt.Errorf("the log's document %s is damaged: %w", keepLastDocument, err)
		}
	}
	if k.setting = cmp.Or(r.Options.KeepLast, k.stored); k.setting == keepAll {
		k.setting = ""
	}
	if k.setting == "" {
		return nil
	}
	err := r.findCutoff()
	if err != nil || k.cutoff == nil {
		return err
	}
	counted, err := k.Delete(k.job, nil, contract.Deletion{Cutoff: k.cutoff})
	if k.doomed = counted.Extent; err != nil || k.doomed.Rows == 0 || k.setting == k.stored {
		return err
	}
	former, _, err := k.cutoffOf(k.stored)
	k.asks = former == nil || former.Compare(*k.cutoff) < 0
	return err
}

func (r *run) findCutoff() (err error) {
	k := r.retention
	template, retains := retainerOf(r.Template)
	if !retains {
		return fmt.Errorf("data cannot be deleted from %s output; leave out --keep-last", r.Template.Format())
	}
	if k.horizon, err = newHorizon(template, r.job(r.ctx), time.Now()); errors.Is(err, contract.ErrNoTimes) {
		return fmt.Errorf("keep_last=%s: %w; run with --keep-last %s", k.setting, err, keepAll)
	} else if err != nil {
		return err
	}
	var doubted *cf.Time
	if k.cutoff, doubted, err = k.cutoffOf(k.setting); doubted != nil {
		r.ctx.logger.Warn("the newest data lies more than --keep-last after all other data, so it may be misdated; "+
			"it makes nothing old until another item bears it out", "newest", k.calendar.Format(*doubted))
	}
	return err
}

func (k *retention) cutoffOf(setting string) (cutoff, doubted *cf.Time, err error) {
	length, err := parseKeepLast(setting)
	if err != nil {
		return nil, nil, err
	}
	return k.horizon.cutoff(length)
}

// wantsAgain reports whether an item has times that were too old, and are not any more.
func (r *run) wantsAgain(record *chunkmanager.Item) bool {
	k := r.retention
	if record.Aged.Until == "" || r.Slots != nil {
		return false
	}
	if k.cutoff == nil {
		return true
	}
	until, err := k.calendar.Parse(record.Aged.Until)
	return err != nil || until.Compare(*k.cutoff) >= 0
}

// leaveOut is Job.LeaveOut.
func (k *retention) leaveOut(item ingestor.Item, aged chunkmanager.Aged) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.aged[item.URI] = aged
}

// describe says what is before the cutoff.
func (k *retention) describe(unit string) string {
	if k.doomed.Rows != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%d %s from before %s", k.doomed.Rows, unit, k.calendar.Format(*k.cutoff))
}

func (r *run) describeDoomed() string {
	if r.Template.Labelled() {
		return r.retention.describe("time step")
	}
	return r.retention.describe("row")
}

// confirmRetention asks before a new or shorter keep_last deletes anything.
func (r *run) confirmRetention() error {
	k := r.retention
	if !k.asks || r.confirmed {
		return nil
	}
	question := fmt.Sprintf("Delete %s in %s, as --keep-last %s asks?", r.describeDoomed(), r.Store.URI(), k.setting)
	if r.Confirm == nil {
		return fmt.Errorf("%s The request has no Confirm to ask, so nothing was done", question)
	}
	err := r.Confirm(question)
	r.confirmed = err == nil
	return err
}

// retentionWrites reports whether keep_last needs the claim, even if there is no batch.
func (r *run) retentionWrites() bool {
	k := r.retention
	return k.doomed.Rows > 0 || len(k.aged) > 0 || k.setting != k.stored && len(r.state().Items) > 0
}

// rememberRetention logs the setting before anything is stored or deleted by it.
func (r *run) rememberRetention() error {
	k := r.retention
	if r.claim == nil || k.setting == k.stored {
		return nil
	}
	document := json.RawMessage("null")
	if k.setting != "" {
		document, _ = json.Marshal(k.setting) // text only
	}
	return r.note(chunkmanager.Commit{Documents: map[string]json.RawMessage{keepLastDocument: document}})
}

// deleteOld comes after the batches, so that a run that fails deletes nothing.
// unbatched are the items that planning found to be wholly old.
func (r *run) deleteOld(listed, unbatched []ingestor.Item) error {
	k := r.retention
	if k.setting != "" && k.cutoff == nil && r.claim != nil {
		// Only now is it known whether a new product has times. Its cutoff is for the next run.
		template, _ := retainerOf(r.Template)
		if _, _, err := template.Newest(r.job(r.ctx)); errors.Is(err, contract.ErrNoTimes) {
			return fmt.Errorf("the items are stored, but --keep-last %s cannot apply: %w; "+
				"give the next run --keep-last %s", k.setting, err, keepAll)
		}
	}
	if k.cutoff == nil || r.claim == nil {
		return nil
	}
	commit, err := k.Delete(r.job(r.ctx), r.claim, contract.Deletion{Cutoff: k.cutoff})
	if err != nil {
		return err
	}
	if commit.Rows > 0 {
		commit.Cleanup = keepLastDocument
		if err := r.claim.Commit(context.WithoutCancel(r.ctx), commit); err != nil {
			return err
		}
		k.doomed, r.result.Deleted = commit.Extent, commit.Rows
		r.result.Plan.Effects = append(r.result.Plan.Effects, r.deletionEffect())
		r.ctx.logger.Info("deleted old data", "keep_last", k.setting, "rows", commit.Rows,
			"before", k.calendar.Format(*k.cutoff))
	}
	return r.noteOldItems(listed, unbatched, len(commit.Items))
}

func (r *run) deletionEffect() string {
	return fmt.Sprintf("Deletes %s, as --keep-last %s asks.", r.describeDoomed(), r.retention.setting)
}
