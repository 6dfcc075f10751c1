package cube

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// Write stores a batch of the latest plan.
func (t *Template) Write(job *contract.Job, run *chunkmanager.Run, batch contract.Batch) (commit chunkmanager.Commit, err error) {
	w := batch.Work.(work)
	w.job, w.reader.Job = job, job
	defer w.reader.CloseIdle()
	edits, err := w.edits(w.batch)
	if err != nil {
		return commit, err
	}
	c := w.change(edits, w.batch)
	c.after.followCoverage(c.fresh)
	if commit, err = c.write(run); err != nil {
		return commit, explainDamage(err)
	}
	if commit.Items, err = w.records(); err != nil {
		return commit, err
	}
	commit.Add(w.extentOf(w.batch))
	for _, e := range w.batch {
		delete(w.stale, e.Item.URI)
		delete(t.headers, e.Item.URI)
	}
	clear(w.batch) // so that a long run holds less and less of its plan
	w.current, w.target, w.started, w.restart = &stored{cube: c.after}, c.after.layout, true, false
	return commit, nil
}

// change is the step from the current cube to the one with some edits.
func (p *plan) change(edits []timeline.Edits, entries []*entry) *change {
	c := newChange(p.job, p.current.cube, p.target, edits)
	c.entries, c.fresh, c.stale, c.restart = entries, byHolder(entries), p.stale, p.restart
	if !p.started {
		c.statics = map[int][]reference{}
		for id, s := range p.specs {
			c.statics[id] = s.parts
		}
	}
	return c
}

// records returns those of the batch's items, and of the items that lose steps to them.
func (w work) records() ([]chunkmanager.Item, error) {
	records := make([]chunkmanager.Item, 0, len(w.batch))
	evictions := map[string][]eviction{}
	for _, e := range w.batch {
		record, err := w.record(e)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
		for _, evicted := range e.evictions {
			evictions[evicted.uri] = append(evictions[evicted.uri], evicted)
		}
	}
	for _, uri := range slices.Sorted(maps.Keys(evictions)) {
		record := *w.job.State().Items[uri]
		holdings, err := timeline.Holdings(&record)
		if err != nil {
			return nil, err
		}
		for _, holding := range holdings {
			for _, evicted := range evictions[uri] {
				if evicted.axis < len(holding.Steps) {
					holding.Steps[evicted.axis] = holding.Steps[evicted.axis].Without(evicted.times.Has)
				}
			}
		}
		if record.Detail, err = json.Marshal(holdings); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func (p *plan) record(e *entry) (record chunkmanager.Item, err error) {
	record = chunkmanager.Record(e.Item)
	holding := timeline.Holding{Holder: e.holder}
	for x, axis := range p.axes {
		times := e.times(x)
		if e.elsewhere != nil {
			times = timeline.Union(times, e.elsewhere[x])
			record.Missing = append(record.Missing, times.Ranges(axis.Group, e.elsewhere[x].Has)...)
		}
		holding.Steps = append(holding.Steps, times)
	}
	var holdings []timeline.Holding
	if !replaces(p.job) {
		if holdings, err = p.current.held(p.job.State().Items[e.Item.URI]); err != nil {
			return record, err
		}
	}
	holdings = slices.DeleteFunc(holdings, timeline.Holding.IsEmpty)
	if !holding.IsEmpty() || len(holdings) == 0 {
		holdings = append(holdings, holding)
	}
	record.Detail, err = json.Marshal(holdings)
	return record, err
}
