package cube

import (
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// deletion is a removal that is being worked out.
type deletion struct {
	*cube
	// within tests the times of each axis.
	within  []func(cf.Time) bool
	edits   []timeline.Edits
	times   [][]timeline.Times
	records []chunkmanager.Item
	removed []string
}

// Delete makes steps read as missing. They stay on the time axis, and their items
// can be ingested again. A step that another item holds too keeps that one's values.
func (t *Template) Delete(job *contract.Job, run *chunkmanager.Run, what contract.Deletion) (commit chunkmanager.Commit, err error) {
	d, err := planDeletion(job.State(), what)
	if err != nil {
		return commit, err
	}
	if run != nil {
		target, emptied := d.layout, len(d.Axes) == 0 && len(d.removed) > 0
		if emptied {
			target = layout{Options: d.Options}
		}
		c := newChange(job, d.cube, target, d.edits)
		c.restart = emptied
		c.after.followCoverage(nil)
		if commit, err = c.write(run); err != nil {
			return commit, explainDamage(err)
		}
	}
	commit.Items, commit.Removed = d.records, d.removed
	for x, axis := range d.Axes {
		commit.Add(extentOf(axis, timeline.Union(d.times[x]...)))
	}
	return commit, nil
}

func planDeletion(state *chunkmanager.State, what contract.Deletion) (*deletion, error) {
	c, err := load(state)
	if err != nil {
		return nil, err
	}
	d := &deletion{cube: c, edits: make([]timeline.Edits, len(c.Axes)), times: make([][]timeline.Times, len(c.Axes))}
	for _, axis := range c.Axes {
		within, err := axis.Calendar.ParseRange(what.From, what.To)
		if err != nil {
			return nil, fmt.Errorf("the time range: %w", err)
		}
		d.within = append(d.within, within.Contains)
	}
	if len(c.Axes) == 0 && what.From+what.To != "" {
		return d, nil
	}
	for _, uri := range slices.Sorted(maps.Keys(state.Items)) {
		record := state.Items[uri]
		if what.Selects(record) && !record.Planned {
			if err := d.take(*record); err != nil {
				return nil, err
			}
		}
	}
	return d, nil
}

// take removes an item's steps that are in range, and the item itself if that is all of them.
func (d *deletion) take(record chunkmanager.Item) error {
	holdings, err := d.held(&record)
	if err != nil {
		return err
	}
	taken, left := 0, 0
	record.Missing = slices.Clone(record.Missing)
	for _, holding := range holdings {
		for x, within := range d.within {
			times := holding.On(x).Without(func(t cf.Time) bool { return !within(t) })
			d.edits[x].Add(timeline.Leave, holding.Holder, times)
			d.edits[x].Add(timeline.Reserve, nil, times)
			d.times[x] = append(d.times[x], times)
			record.Missing = append(record.Missing, holding.On(x).Ranges(d.Axes[x].Group, within)...)
			taken, left = taken+len(times), left+len(holding.On(x))-len(times)
		}
	}
	switch {
	case left == 0 && (taken > 0 || len(d.Axes) == 0):
		d.removed = append(d.removed, record.URI)
	case taken > 0:
		d.records = append(d.records, record)
	}
	return nil
}
