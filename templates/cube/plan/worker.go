package plan

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/templates/cube/model"
)

// workerWants reports whether an item concerns the run. For a slot worker it must have slots.
func (p *planner) workerWants(e *entry) (bool, error) {
	if p.Share == nil {
		return true, nil
	}
	wanted := e.record != nil
	for axis := range e.steps {
		for _, time := range e.times(axis) {
			if !p.Cube.Timeline(axis).Has(time) {
				return false, e.refuse("its time %s is not one of the cube's slots; %s",
					p.axes[axis].Calendar.Format(time), model.PreallocateAgain)
			}
			wanted = wanted || p.Share.Has(axis, time)
		}
	}
	return wanted, nil
}

// checkWorker refuses a slot worker's plan that would change the metadata.
func (p *planner) checkWorker(final *model.Cube) error {
	if p.Share == nil {
		return nil
	}
	for _, a := range final.Arrays {
		if verb := p.changeOf(a); verb != "" {
			return fmt.Errorf("these items would %s the variable %s, which a slot worker cannot do; %s",
				verb, a.Path, model.PreallocateAgain)
		}
		// Which gaps remain for a while depends on where batches end, and only a wider type could show them.
		p.atomic = p.atomic || a.Timed() && !a.CoversEveryStep() && !a.ShowsGaps()
	}
	return nil
}

// changeOf says in a verb what the plan does to an array's metadata, or is empty.
func (p *planner) changeOf(a *model.Array) string {
	stored, s := p.Cube.Array(a.Path), p.specs[a.Path]
	switch {
	case stored == nil:
		return "add"
	case a.Outgrows(stored):
		return "extend"
	case a.Axis != stored.Axis:
		return "change"
	case !a.KeepsObjectsOf(stored):
		return "widen"
	case a.Timed() && !s.meaning.StatedBy(stored.Meaning()):
		return "change"
	case slices.ContainsFunc(s.parts, staticPart.isWritten):
		return "change"
	}
	return ""
}
