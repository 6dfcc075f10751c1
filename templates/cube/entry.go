package cube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// cachedBytes is the largest variable that is read whole when it is needed in many small parts.
const cachedBytes = 4 << 20

// entry is an item on its way into the cube.
type entry struct {
	*intake.Header
	*fit
	reader *intake.Reader
	holder *timeline.Holder
	// steps are, for each axis of the cube, those that the run stores of the item.
	steps []intake.Steps
	// elsewhere are its times that belong to other slot workers.
	elsewhere []timeline.Times
	// evictions are the steps that it takes from stored items.
	evictions []eviction
}

// fit is where an item's variables go. Items that are alike share one.
type fit struct {
	// supplies are by array.
	supplies map[int][]supply
	arrays   timeline.Numbers
	boxes    map[int][]ingestor.Region
}

// supply is a variable and its place in a step of an array.
type supply struct {
	*intake.Variable
	box     ingestor.Region
	mapping view.Mapping
}

type eviction struct {
	axis  int
	uri   string
	times timeline.Times
}

// byTime orders items by their first time, and then by name.
func byTime(a, b *intake.Header) int {
	return cmp.Or(firstTime(a).Compare(firstTime(b)), strings.Compare(a.Item.Name, b.Item.Name), strings.Compare(a.Item.URI, b.Item.URI))
}

// firstTime is after all others for an item that has none.
func firstTime(h *intake.Header) cf.Time {
	first := cf.Time{Seconds: 1 << 62}
	for _, axis := range h.Axes {
		if len(axis.Times) > 0 && axis.Times[0].Compare(first) < 0 {
			first = axis.Times[0]
		}
	}
	return first
}

func (e *entry) times(axis int) timeline.Times {
	if axis < len(e.steps) {
		return e.steps[axis].Times
	}
	return nil
}

// drop leaves some of the item's times out of the run.
func (e *entry) drop(axis int, unwanted func(cf.Time) bool) {
	old := e.steps[axis]
	if !slices.ContainsFunc(old.Times, unwanted) {
		return
	}
	kept := &e.steps[axis]
	kept.Times, kept.Index = nil, nil
	for i, t := range old.Times {
		if !unwanted(t) {
			kept.Times, kept.Index = append(kept.Times, t), append(kept.Index, old.Source(i))
		}
	}
}

func (e *entry) refuse(format string, args ...any) error {
	return contract.Blame(e.Item, fmt.Errorf(format, args...))
}

// view shows a supply as one step, or as a static array.
func (e *entry) view(s supply) view.View {
	return view.View{Variable: e.reader.Values(e.Header, s.Variable, false), Mapping: s.mapping, From: s.Form}
}

// stretch is a view of a range of steps.
type stretch struct {
	timeline.Span
	view view.View
}

// stretches shows a supply at consecutive steps of a timeline, all of them the item's.
func (e *entry) stretches(s supply, a *array, steps timeline.Timeline, span timeline.Span) []stretch {
	if s.Along == static {
		repeated := e.view(s)
		repeated.Mapping = withTime(s.mapping, a.Along, view.Dim{Source: view.Repeat})
		return []stretch{{span, repeated}}
	}
	own := &e.steps[a.Axis]
	first, _ := slices.BinarySearchFunc(own.Times, steps[span.From].Time, cf.Time.Compare)
	source := func(step int) int { return own.Source(first + step - span.From) }
	var stretches []stretch
	for from := span.From; from < span.To; {
		to, direction := from+1, 1
		if to < span.To && source(to) == source(from)-1 {
			direction = -1
		}
		for to < span.To && source(to) == source(to-1)+direction {
			to++
		}
		time := view.Dim{Source: s.Along, Offset: source(from) - direction*from, Reversed: direction < 0}
		cached := s.Chunks != nil && 4*(to-from) < min(s.Chunks[s.Along], s.Shape[s.Along]) && variableBytes(s.Variable) <= cachedBytes
		shown := view.View{Variable: e.reader.Values(e.Header, s.Variable, cached), Mapping: withTime(s.mapping, a.Along, time), From: s.Form}
		stretches, from = append(stretches, stretch{timeline.Span{From: from, To: to}, shown}), to
	}
	return stretches
}

func variableBytes(v *intake.Variable) int {
	return ingestor.Region{Shape: v.Shape}.Len() * chunkwriter.Width(v.Form.Type)
}

// bytes is the size of the values that the run stores of the item.
func (e *entry) bytes() int64 {
	var total float64
	for _, v := range e.Variables {
		if v.Timed || len(e.Axes) == 0 {
			total += float64(variableBytes(v))
		}
	}
	own, stored := 0, 0
	for _, axis := range e.Axes {
		own += len(axis.Times)
	}
	for _, axis := range e.steps {
		stored += len(axis.Times)
	}
	if stored < own {
		total *= float64(stored) / float64(own)
	}
	return int64(total)
}

// enter fits an item to the schema, or leaves the schema as it was.
func (p *plan) enter(h *intake.Header) (err error) {
	e := &entry{Header: h, reader: p.reader, steps: make([]intake.Steps, len(p.axes))}
	if err := p.checkDepth(h); err != nil {
		return e.refuse("%w", err)
	}
	axes := make([]int, len(h.Axes))
	for i, own := range h.Axes {
		axes[i] = slices.IndexFunc(p.axes, func(a axis) bool { return a.Group == own.Group })
		if e.steps[axes[i]], err = p.place(own, axes[i]); err != nil {
			return e.refuse("%w", err)
		}
	}
	if wanted, err := p.narrow(e); err != nil || !wanted {
		return err
	}
	if err := p.checkGrown(e); err != nil {
		return err
	}
	if last := len(p.entries) - 1; last >= 0 && slices.EqualFunc(h.Variables, p.entries[last].Variables, (*intake.Variable).Equal) {
		e.fit = p.entries[last].fit
	} else {
		saved := p.schema
		p.shared = true
		if err := p.conform(e, axes); err != nil {
			p.schema = saved
			return err
		}
	}
	e.holder = &timeline.Holder{URI: h.Item.URI, Name: h.Item.Name, Arrays: e.arrays, Boxes: e.boxes}
	p.entries = append(p.entries, e)
	return nil
}

// checkDepth refuses an item whose steps would grow groups beside a cube at the root, or the reverse.
func (p *plan) checkDepth(h *intake.Header) error {
	atRoot := func(a axis) bool { return a.Group == "" && a.Array != static }
	started := slices.ContainsFunc(p.axes, func(a axis) bool { return a.Array != static })
	if !started || slices.ContainsFunc(p.axes, atRoot) == (h.Axes[0].Group == "") {
		return nil
	}
	item, cube := "in groups", "at the root"
	if h.Axes[0].Group == "" {
		item, cube = cube, item
	}
	return fmt.Errorf("its variables lie %s, but the cube's lie %s; select the same ones as before, or ingest it into another target", item, cube)
}

// checkGrown refuses a changed item that has lost stored times, unless the user asked
// for replacement. A watch passes on changed items, since their writer may only have paused.
func (p *plan) checkGrown(e *entry) error {
	if !p.stale[e.Item.URI] || p.job.Force || p.job.OnOverlap == contract.OverlapReplace || p.job.Slots != nil || p.allocating {
		return nil
	}
	holdings, err := p.current.held(p.job.State().Items[e.Item.URI])
	for _, holding := range holdings {
		for x, axis := range p.axes {
			if lost := holding.On(x).Without(e.times(x).Has); len(lost) > 0 {
				return e.refuse("it was replaced by a file without the stored time %s; give each file a name of its own, "+
					"or choose with --option on_overlap=keep or on_overlap=replace", axis.Calendar.Format(lost[0]))
			}
		}
	}
	return err
}
