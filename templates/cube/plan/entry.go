package plan

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// entry is an item on its way into the cube.
type entry struct {
	*intake.Header
	*fit
	*dating
	*past
	// key is that of its holders.
	key uint64
	// offer is what the item is to hold within the run's share. It shrinks where the item yields to another.
	offer model.Holdings
	// takes are the boxes that stored items lose to it, its own earlier version among them.
	takes []taking
}

// past is what the cube already knows of an item.
type past struct {
	// record is what the log has of the item, or nil.
	record *chunkmanager.Item
	// unchanged says that the cube has this very version, so that the item can only add to what it holds.
	unchanged bool
	// rolling says which times a forced item has rolled on from.
	rolling rolling
	// intact has, by array, the boxes in which a changed item is known to be as the cube has it.
	intact map[string][]intactBox
}

// noPast is shared by all items that the log does not know, and is never changed.
var noPast = &past{}

// dating is where an item's times go. Items that have the same share one.
type dating struct {
	// steps are all of the item's, for each axis of the cube, and allTimes are their times.
	steps    []intake.Steps
	allTimes []timeline.Times
}

func newDating(axes int) *dating {
	return &dating{make([]intake.Steps, axes), make([]timeline.Times, axes)}
}

// fit is where an item's variables go. Items that are alike share one.
type fit struct {
	supplies  []supply
	footprint *model.Footprint
	// cropped counts the values that lie outside grid_bounds.
	cropped int
}

// supply is a variable and its place in a step of an array.
type supply struct {
	*intake.Variable
	// array is the path of that array.
	array   string
	part    ingestor.Region
	mapping view.Mapping
}

// taking is a cut in the holdings of a stored item.
type taking struct {
	uri      string
	detached bool
	model.Cut
}

// supplyOf returns the first variable that goes into an array.
func (f *fit) supplyOf(array string) (supply, bool) {
	if i := slices.IndexFunc(f.supplies, func(s supply) bool { return s.array == array }); i >= 0 {
		return f.supplies[i], true
	}
	return supply{}, false
}

// times are all of the item's on an axis.
func (e *entry) times(axis int) timeline.Times { return e.steps[axis].Times }

func (e *entry) hasTime(axis int, time cf.Time) bool { return e.times(axis).Has(time) }

// whole is the holding of all that the item has.
func (e *entry) whole() model.Holding {
	holder := &model.Holder{URI: e.Item.URI, Name: e.Item.Name, Key: e.key, Footprint: e.footprint}
	return model.Holding{Holder: holder, Times: e.allTimes}
}

// grew reports whether the item is a group that has gained files and changed in no other way.
func (e *entry) grew() bool { return e.record != nil && e.record.GrewInto(*e.Item) }

func (e *entry) refuse(format string, args ...any) error {
	return contract.Blame(*e.Item, fmt.Errorf(format, args...))
}

// source is where the values of a supply come from.
func (e *entry) source(s supply) *change.Source {
	return &change.Source{Header: e.Header, Variable: s.Variable, Mapping: s.mapping}
}

// once shows a supply as one step, or as a static array.
func (e *entry) once(s supply, items Reader) view.View {
	return change.Write{Source: e.source(s)}.View(items, model.Static)
}

// writes places a part of a supply at consecutive steps of an axis, all of them the item's.
// There is more than one write where the item has those steps in another order.
func (e *entry) writes(s supply, part ingestor.Region, axis int, line model.Timeline, steps model.StepRange) []change.Write {
	source := e.source(s)
	if s.Along == model.Static {
		return []change.Write{{Steps: steps, Part: part, Source: source, Time: view.Dim{Source: view.Repeat}}}
	}
	own := &e.steps[axis]
	first, _ := own.Times.Find(line.At(steps.From).Time)
	indexAt := func(step int) int {
		i := first + step - steps.From
		if time := line.At(step).Time; i >= len(own.Times) || own.Times[i] != time {
			i, _ = own.Times.Find(time)
		}
		return own.Source(i)
	}
	var writes []change.Write
	for from := steps.From; from < steps.To; {
		to, direction := from+1, 1
		if to < steps.To && indexAt(to) == indexAt(from)-1 {
			direction = -1
		}
		for to < steps.To && indexAt(to) == indexAt(to-1)+direction {
			to++
		}
		time := view.Dim{Source: s.Along, Offset: indexAt(from) - direction*from, Reversed: direction < 0}
		writes = append(writes, change.Write{Steps: model.StepRange{From: from, To: to}, Part: part, Source: source, Time: time})
		from = to
	}
	return writes
}

// bytes is about the size of the values that the run stores of the item.
func (e *entry) bytes() int64 {
	var total float64
	for _, v := range e.Variables {
		if v.Timed || len(e.Axes) == 0 {
			total += float64(change.BytesOf(v))
		}
	}
	own, offered := 0, 0
	for axis := range e.steps {
		own, offered = own+len(e.times(axis)), offered+len(e.offer.On(axis))
	}
	if offered < own {
		total *= float64(offered) / float64(own)
	}
	return int64(total)
}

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
