package plan

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
)

func (p *planner) enterAll() error {
	for _, h := range p.Headers {
		if err := p.skip(p.enter(h)); err != nil {
			return err
		}
	}
	return nil
}

// enter fits an item to the schema, or leaves the schema as it was.
func (p *planner) enter(h *intake.Header) (err error) {
	e := &entry{Header: h, past: noPast, key: p.keyOf(h.Item)}
	if record := p.Records.State.Items[h.Item.URI]; record != nil {
		e.past = &past{record: record, unchanged: !record.Planned && record.Unchanged(*h.Item)}
	}
	if err := p.checkDepth(h); err != nil {
		return e.refuse("%w", err)
	}
	if e.dating, err = p.date(h); err != nil {
		return e.refuse("%w", err)
	}
	if wanted, err := p.workerWants(e); err != nil || !wanted {
		return err
	}
	if err := p.findFit(e); err != nil {
		return err
	}
	if p.liesOutside(h) {
		e.dating = newDating(len(p.axes))
	}
	e.offer = model.Holdings{e.whole()}
	if e.record != nil {
		if e.rolling, err = p.rollingOf(h); err != nil {
			return err
		}
		if err := p.checkRolled(e); err != nil {
			return err
		}
		e.intact = p.findIntact(e)
	}
	if p.Share != nil {
		e.offer = e.offer.Only(p.Share.Has)
	}
	p.entries = append(p.entries, e)
	return nil
}

// date places an item's times on the cube's axes.
func (p *planner) date(h *intake.Header) (_ *dating, err error) {
	if len(h.Axes) > 0 && p.lastAxes == &h.Axes[0] {
		return p.lastDating, nil
	}
	d := newDating(len(p.axes))
	for _, own := range h.Axes {
		axis := p.axisOf(own.Group)
		if d.steps[axis], err = p.place(own, axis); err != nil {
			return nil, err
		}
		d.allTimes[axis] = d.steps[axis].Times
	}
	if len(h.Axes) > 0 {
		p.lastAxes, p.lastDating = &h.Axes[0], d
	}
	return d, nil
}

// labelsKey is the first labels of an item.
type labelsKey [4]*growth.Labels

// rememberedFits is how many kinds of item with the same labels may take turns and still share their fits.
const rememberedFits = 64

func (p *planner) findFit(e *entry) error {
	var key labelsKey
	copy(key[:], e.Labels)
	for _, earlier := range slices.Backward(p.fitted[key]) {
		if earlier.isLike(e.Header) {
			e.fit = earlier.fit
			return nil
		}
	}
	axes := make([]int, len(e.Axes))
	for i, own := range e.Axes {
		axes[i] = p.axisOf(own.Group)
	}
	saved := p.schema
	p.shared = true
	if err := p.conform(e, axes); err != nil {
		p.schema = saved
		return err
	}
	fitted := append(p.fitted[key], e)
	p.fitted[key] = fitted[max(len(fitted)-rememberedFits, 0):]
	return nil
}

// liesOutside reports whether grid_bounds leaves nothing of an item, which then adds no step.
func (p *planner) liesOutside(h *intake.Header) bool {
	return slices.ContainsFunc(h.Labels, func(labels *growth.Labels) bool {
		return labels.Window != nil && len(p.lines[labels.Path].Places[labels].Runs) == 0
	})
}

// isLike reports whether another item needs no check that this one has not passed.
func (e *entry) isLike(h *intake.Header) bool {
	return e.hasSteps() && slices.Equal(h.Labels, e.Labels) &&
		slices.EqualFunc(h.Variables, e.Variables, (*intake.Variable).Equal)
}

func (e *entry) hasSteps() bool {
	return slices.ContainsFunc(e.Axes, func(a intake.Axis) bool { return len(a.Times) > 0 })
}

// checkDepth refuses an item whose steps would grow groups beside a cube at the root, or the reverse.
func (p *planner) checkDepth(h *intake.Header) error {
	if len(h.Axes) == 0 || len(p.entries)+len(p.base.Axes) == 0 {
		return nil
	}
	root := p.axisOf("")
	cubeAtRoot := root >= 0 && (root < len(p.base.Axes) || p.timeSpec(root) != nil)
	switch itemAtRoot := h.Axes[0].Group == ""; {
	case itemAtRoot && !cubeAtRoot:
		return otherDepth("at the root", "in groups")
	case cubeAtRoot && !itemAtRoot:
		return otherDepth("in groups", "at the root")
	}
	return nil
}

func otherDepth(item, cube string) error {
	return fmt.Errorf("its variables lie %s, but the cube's lie %s; "+
		"select the same ones as before, or ingest it into another target", item, cube)
}
