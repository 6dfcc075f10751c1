package plan

import (
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
)

// rolling has the first time of a forced item's new version, for each axis on which that ends later than the old one.
type rolling map[int]cf.Time

// isPast reports whether the item has rolled on from a time.
func (r rolling) isPast(axis int, time cf.Time) bool {
	first, rolls := r[axis]
	return rolls && time.Compare(first) < 0
}

func (p *planner) rollingOf(h *intake.Header) (rolling, error) {
	if record := p.Records.State.Items[h.Item.URI]; !p.Force || record == nil || record.Unchanged(*h.Item) {
		return nil, nil
	}
	if p.Cube.Options.IsVirtual() { // the earlier steps have gone with the old file
		return nil, nil
	}
	held, err := p.Records.Held(h.Item.URI)
	_, attached := held.Split(model.Detached)
	firsts := rolling{}
	for axis := range p.axes {
		if times := p.timesOn(h, axis); times.Last().Compare(attached.On(axis).Last()) > 0 {
			firsts[axis] = times[0]
		}
	}
	return firsts, err
}
