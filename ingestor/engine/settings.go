package engine

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/settings"
)

// recallSettings gives the request the settings that the product remembers and it leaves out.
// Files are listed while the log is read, so the product has been started as the user gave
// it. If it lacks settings, another takes its place before any item is looked at.
func (r *run) recallSettings() error {
	if r.Settings == nil || r.recalled {
		return nil
	}
	if err := r.readLog(r.ctx); err != nil {
		return err
	}
	memory, err := settings.Recall(r.state())
	if err != nil {
		return err
	}
	completion, err := memory.Complete(r.ownSettings())
	if err == nil && len(completion.Values) > 0 {
		err = r.amend(completion)
	}
	if err != nil {
		return err
	}
	r.Settings.Input, r.recalled = completion.Input, true
	r.review, r.reviewedAt = memory.Review(r.ownSettings()), r.state().Version
	return nil
}

func (r *run) ownSettings() settings.Run {
	own := *r.Settings
	own.ByVariable, own.Forced, own.Forgets = r.Template.Labelled(), r.Options.Force, r.Options.Forget
	return own
}

func (r *run) amend(completion settings.Completion) error {
	all := completion.Spell(func(host.Shapes) bool { return true })
	amended, err := r.Amend(completion)
	if err != nil {
		return fmt.Errorf("the product remembers %s: %w", all, err)
	}
	// Someone who writes items again may have left a setting out in order to be rid of it.
	level := slog.LevelInfo
	if r.Options.Force {
		level = slog.LevelWarn
	}
	r.ctx.logger.Log(r.ctx, level,
		"using the settings that the product remembers; --forget-settings does without them", "settings", all)

	r.recalledKeys = slices.Collect(maps.Keys(completion.Values))
	r.recalledSelection = completion.Spell(settings.Selects)

	// The template and the marks hold this pointer too.
	closed := r.product.Close()
	*r.product, r.Values, r.Settings.Set = *amended.Product, amended.Values, amended.Settings
	return errors.Join(closed, r.product.Start(r.ctx))
}

// reviewSettings compares the run's settings with the product as it now is.
func (r *run) reviewSettings() error {
	if r.Settings == nil || r.review != nil && r.reviewedAt == r.state().Version {
		return nil
	}
	memory, err := settings.Recall(r.state())
	if err == nil {
		r.review, r.reviewedAt = memory.Review(r.ownSettings()), r.state().Version
	}
	return err
}

// inferSettings adds to the run's settings those that its transforms take from its items.
func (r *run) inferSettings(items []ingestor.Item) error {
	if r.product.Infer == nil {
		return nil
	}
	settled, err := r.product.Infer(r.ctx, items)
	if err != nil || r.Settings == nil {
		return err
	}
	added := settings.Completion{Values: map[string]settings.Setting{}}
	for _, one := range settled {
		if _, isSet := r.Settings.Values[one.Name]; !isSet {
			shapes := cmp.Or(one.Shapes, host.ShapesValues)
			added.Values[one.Name] = settings.Setting{Shapes: shapes, Value: one.Normalize(one.Value)}
		}
	}
	if len(added.Values) == 0 {
		return nil
	}
	r.ctx.logger.Info("these settings follow from the others and the inputs, and the product remembers them",
		"settings", added.Spell(func(host.Shapes) bool { return true }))
	maps.Copy(r.Settings.Values, added.Values)
	r.review = nil
	return r.reviewSettings()
}

func (r *run) checkSettings(listed, written []ingestor.Item) error {
	if err := r.inferSettings(listed); err != nil {
		return err
	}
	if r.review == nil {
		return nil
	}
	return r.review.Check(r.state(), listed, written)
}

func (r *run) asksForMore() bool { return r.review != nil && r.review.AsksForMore() }

// adoptSettings records settings for those of the items that are stored with none, as all of format 1 are.
func (r *run) adoptSettings(items []ingestor.Item) error {
	if r.review == nil || r.Slots != nil || len(r.review.Adopt(r.state(), items).Items) == 0 {
		return nil
	}
	if err := r.acquire(); err != nil {
		return err
	}
	// Another run may have changed the records before the claim.
	return r.note(r.review.Adopt(r.state(), items))
}
