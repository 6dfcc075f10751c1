package plan

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/labels"
)

// collision refuses an item that disagrees with another on an array at a time, so that the engine can
// look for what tells them apart.
func (j *judgement) collision(o *overlap, array string, time cf.Time, cause error) error {
	own, other := o.entry.Item, ingestor.Item{URI: o.other.URI, Name: o.other.Name}
	if o.rival != nil {
		other = *o.rival.Item
	}
	rivals := func(yield func(ingestor.Item) bool) {
		if !yield(*own) || !yield(other) {
			return
		}
		for _, e := range j.entries {
			_, supplies := e.supplyOf(array)
			isThird := e.Item.URI != own.URI && e.Item.URI != other.URI
			if supplies && isThird && e.hasTime(j.axis, time) && !yield(*e.Item) {
				return
			}
		}
	}
	all := func(yield func(ingestor.Item) bool) {
		for _, h := range j.Headers {
			if !yield(*h.Item) {
				return
			}
		}
	}
	stored := len(j.Cube.Axes) > 0
	return contract.Blame(*own, &labels.Collision{Err: cause, Variable: array, Rivals: rivals, All: all, Stored: stored})
}
