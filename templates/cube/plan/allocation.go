package plan

import (
	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
)

// Allocation returns the change set of a plan that was made to Preallocate. It creates the
// whole cube but for the values of its steps, and records where each new item will go.
func (p *Plan) Allocation(before *model.Cube, stored model.Values) *change.Set {
	all := p.Batches[0]
	empty := &Batch{course: all.course, first: true, last: true}
	d, _ := empty.draft(before, nil) // with no item it reads no record
	after, changed := d.cube(all.layout)
	after.Start, after.End = all.start, all.end
	d.provideForGaps(after, changed, all.items, stored)
	after.Awaited, _ = empty.awaitedAfter(after)
	set := d.set(after, changed)
	empty.addStatics(set)
	for _, e := range all.entries {
		if e.record != nil && !e.record.Planned {
			continue
		}
		planned := change.Item{Record: chunkmanager.Record(*e.Item), Holdings: e.offer}
		planned.Record.Planned = true
		for number, axis := range all.axes {
			missing := axis.Missing(e.offer.On(number), func(cf.Time) bool { return true })
			planned.Record.Missing = append(planned.Record.Missing, missing...)
		}
		set.Items = append(set.Items, planned)
	}
	return set
}
