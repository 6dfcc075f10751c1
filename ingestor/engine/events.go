package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/firecube/firecube/ingestor"
)

// notify runs the hooks and then tells the monitors. It returns the items that the hooks kept.
func (r *run) notify(ctx *pluginContext, event ingestor.Event) ([]ingestor.Item, error) {
	event.Time, event.Run = time.Now().UTC(), ctx.Run()
	for _, hook := range r.Hooks {
		var kept []ingestor.Item
		err := guard(func() (err error) {
			own := event
			own.Items = slices.Clone(event.Items)
			kept, err = hook.Hook(ctx, own)
			return err
		})
		if err != nil {
			r.hookFailures.Add(1)
			return nil, fmt.Errorf("a hook stopped the run at %s: %w", event.Stage, err)
		}
		if event.Stage == ingestor.AfterDiscovery || event.Stage == ingestor.BeforeBatch {
			event.Items = among(event.Items, kept)
		}
	}
	for _, monitor := range r.Monitors {
		if !r.Options.DryRun { // a monitor writes or sends, which a dry run never does
			r.excuseMonitor(guard(func() error { return monitor.Notify(ctx, event) }))
		}
	}
	return event.Items, nil
}

// among returns the items that a hook kept, as they were: it cannot add or alter any.
func among(items, kept []ingestor.Item) []ingestor.Item {
	uris := make(map[string]bool, len(kept))
	for _, item := range kept {
		uris[item.URI] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item ingestor.Item) bool { return !uris[item.URI] })
}
