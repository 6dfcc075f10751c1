package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/engine/source"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage/counting"
	"github.com/firecube/firecube/storage/staged"
)

// session is what the runs of one request share: one run, or a watch's many.
type session struct {
	Request
	budget                *contract.Budget
	product               *host.Abilities
	source                *source.Source
	store                 *counting.Store
	objects, hookFailures atomic.Int64
	manager               *chunkmanager.Manager
	// recalled is set once the request has been completed with the settings that the product remembers.
	recalled bool
	// recalledKeys names those settings.
	recalledKeys []string
	// recalledSelection spells the selection among those settings, if there is one.
	recalledSelection string
	started           bool
	// watching makes a bad item that the log already knows no news, and lets items grow.
	watching bool
	// uploads are those of the latest look at a series.
	uploads *uploads
	// absences are those that have been logged.
	absences map[source.Absence]bool
}

func newSession(request Request) *session {
	s := &session{Request: request.withDefaults(), product: host.AbilitiesOf(request.Product)}
	s.budget = contract.NewBudget(s.Options.Workers, int64(s.Options.MemoryLimit))
	target := s.Store
	if s.WriteMode == Staged {
		target = staged.Wrap(target, s.Options.Workspace)
	}
	s.store = counting.Wrap(target)
	s.store.Observe = func(method, _ string) {
		if method == "Writer.Put" || method == "Writer.Stream" {
			s.objects.Add(1)
		}
	}
	s.source = source.New(s.Storage, s.Options.Workspace)
	// Under labels a copy's equal values are stored once; anywhere else its rows would double.
	s.source.SpareDownloads = s.Template.Labelled()
	return s
}

// updateManager opens the log, or reads on in it.
func (s *session) updateManager(ctx context.Context) (err error) {
	if s.manager != nil {
		if err := s.manager.Revisit(ctx); err != nil {
			return err
		}
		return s.followStoredFormat()
	}
	manager, err := chunkmanager.OpenSlots(ctx, s.store, s.Slots)
	if err != nil {
		return err
	}
	s.manager = manager
	manager.OnWait = func(holder chunkmanager.RunRecord, patience time.Duration) {
		s.Logger.Warn("an earlier run has not ended; waiting to see whether it is alive",
			"run", holder.ID, "host", holder.Owner.Host, "for", patience.Round(time.Second).String())
	}
	return s.followStoredFormat()
}

// followStoredFormat has the template write the variant that the product is stored in.
func (s *session) followStoredFormat() error {
	stored, asked := s.manager.State().Format, s.Template.Format()
	follower, follows := s.Template.(contract.Follower)
	if !follows || stored == asked || contract.PlainFormat(stored) != asked {
		return nil
	}
	if s.FormatGiven {
		return fmt.Errorf("%s holds %s output, and this run asks for %s; give the format %s, or choose another target",
			s.store.URI(), stored, asked, stored)
	}
	follower.Follow(stored)
	return nil
}

// plugins lists those that a run depends on, which leaves out the monitors.
func (s *session) plugins() []*host.Abilities {
	all := append([]*host.Abilities{s.product, host.AbilitiesOf(s.Template), s.Mark, s.MarkStore}, s.Hooks...)
	return slices.DeleteFunc(all, func(plugin *host.Abilities) bool { return plugin == nil })
}

func (s *session) startPlugins(ctx ingestor.Context) error {
	if s.started {
		return nil
	}
	s.started = true
	for _, monitor := range s.Monitors {
		s.excuseMonitor(guard(func() error { return monitor.Start(ctx) }))
	}
	for _, plugin := range s.plugins() {
		if err := guard(func() error { return plugin.Start(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) close() error {
	var faults []error
	for _, plugin := range s.plugins() {
		faults = append(faults, guard(plugin.Close))
	}
	for _, monitor := range s.Monitors {
		s.excuseMonitor(guard(monitor.Close))
	}
	return errors.Join(append(faults, s.source.Close())...)
}

func (s *session) excuseMonitor(err error) {
	if err != nil {
		s.Logger.Warn("a monitor failed; the run goes on", "error", err)
		s.hookFailures.Add(1)
	}
}
