package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/regular"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// The ends of the paths of the arrays that combining adds. The private ones lie in the folder
// of their owner, where no reader looks for an array.
const (
	countSuffix     = "_count"
	remainderSuffix = "/.remainder"
	sourceSuffix    = "/.source"
	boundsSuffix    = "_bnds"
	boundsDim       = "bnds"
)

// outputs are the variables that stand in for those of the items, where values are combined.
type outputs struct {
	// standIns has them by the item's variable, and outputOf describes each.
	standIns map[*intake.Variable][]*intake.Variable
	outputOf map[*intake.Variable]*output
	// unbinned are the paths of the variables that a time bin cannot hold.
	unbinned map[string]bool
}

// output is one array that is made from a variable.
type output struct {
	model.Combining
	private bool
	source  *intake.Variable
	// attrs makes its attributes from those of the source.
	attrs func(ingestor.Attrs) ingestor.Attrs
}

func (o Options) binsTimes() bool { return !o.Combine.TimeBin.IsZero() }

// binned returns the bins that some steps fall into, each with the index of its first step.
func binned(own intake.Steps, bin cf.Step, calendar cf.Calendar) (bins intake.Steps) {
	end := cf.Missing
	for i, time := range own.Times {
		if time.Compare(end) >= 0 {
			time, end = bin.Bin(calendar, time)
			bins.Times, bins.Index = append(bins.Times, time), append(bins.Index, own.Source(i))
		}
	}
	return bins
}

// binnedTimes returns an item's times as the cube would have them, slots aside.
func (o Options) binnedTimes(own intake.Axis) timeline.Times {
	if !o.binsTimes() {
		return own.Times
	}
	return binned(own.Steps, o.Combine.TimeBin, own.Calendar).Times
}

// withOutputs returns an item's variables as the cube is to have them.
func (p *planner) withOutputs(h *intake.Header) (all []*intake.Variable, err error) {
	if !p.Combine.Combines() {
		return h.Variables, nil
	}
	if p.standIns == nil {
		p.standIns, p.outputOf = map[*intake.Variable][]*intake.Variable{}, map[*intake.Variable]*output{}
		p.unbinned = map[string]bool{}
	}
	for _, v := range h.Variables {
		standIns, known := p.standIns[v]
		if !known {
			if standIns, err = p.standInsFor(h, v); err != nil {
				return nil, err
			}
			p.standIns[v] = standIns
		}
		all = append(all, standIns...)
	}
	return all, nil
}

func (p *planner) standInsFor(h *intake.Header, v *intake.Variable) ([]*intake.Variable, error) {
	isTile := len(h.Axes) == 0 && len(h.Labels) > 0 && v.Sparse
	isValue := v.Role == intake.Data && (v.Timed || isTile)
	switch {
	case v.Role == intake.Time && p.binsTimes():
		return []*intake.Variable{v, p.boundsFor(h, v)}, nil
	case v.Role == intake.TimeBounds && p.binsTimes():
		return nil, nil
	case isValue && v.Form.HasMissingNumbers():
		return p.combinedFrom(h, v)
	case isValue && p.binsTimes():
		p.unbinned[v.Path] = true
		return nil, nil
	}
	return []*intake.Variable{v}, nil
}

// boundsFor returns the bounds of the bins of a time coordinate.
func (p *planner) boundsFor(h *intake.Header, times *intake.Variable) *intake.Variable {
	axis := p.axes[p.axisOf(h.Axes[times.Axis].Group)]
	attrs := view.Clock(axis.Calendar, time.Microsecond).Attrs(ingestor.Int64, nil)
	delete(attrs, "_FillValue")
	bounds := *times
	bounds.Path, bounds.Role = zarr.Join(axis.Group, axis.Dim+boundsSuffix), intake.BinBounds
	bounds.Dims, bounds.Shape, bounds.Along = []string{axis.Dim, boundsDim}, []int{1, 2}, 0
	bounds.Chunks, bounds.ChunkOffset, bounds.Suggested, bounds.Gains = nil, nil, nil, nil
	described := &output{source: times, attrs: func(ingestor.Attrs) ingestor.Attrs { return attrs }}
	return p.standIn(bounds, ingestor.Int64, attrs, described)
}

// standIn gives a variable the type and the attributes of an output.
func (p *planner) standIn(v intake.Variable, kind ingestor.DataType, attrs ingestor.Attrs, o *output) *intake.Variable {
	attrs = o.attrs(attrs)
	v.Form = view.FormOf(kind, attrs)
	v.Meaning, v.Deflated, v.Versioned = meaning.Of(v.Form, attrs), false, false
	v.Bounded = v.Bounded && o.Method != ""
	p.outputOf[&v] = o
	return &v
}

// combinedFrom returns the results of combining a variable, and their companions.
func (p *planner) combinedFrom(h *intake.Header, v *intake.Variable) ([]*intake.Variable, error) {
	attrs, _, err := p.Items.Attrs(h, v)
	if err != nil {
		return nil, err
	}
	method := p.Combine.MethodFor(p.outsideHome(v.Path), attrs)
	if stored := p.Cube.Array(v.Path); stored != nil && stored.Beside == "" && p.InheritsMethods {
		method = stored.Method
	}
	if method == "" && p.binsTimes() {
		return nil, fmt.Errorf("--combine has no method for %s; give it one, or all others with --combine mean, "+
			"or leave it out with --drop-variables %[1]s", v.Path)
	}
	if method == "" {
		return []*intake.Variable{v}, nil
	}
	step := *v
	if v.Along != model.Static { // chunks are chosen as for items of one step
		step.Shape = model.WithTime(model.WithoutTime(v.Shape, v.Along), v.Along, 1)
	}
	if v.Along != model.Static && v.Chunks != nil {
		step.Chunks = model.WithTime(model.WithoutTime(v.Chunks, v.Along), v.Along, 1)
	}
	companion := func(suffix string, kind ingestor.DataType, own func(ingestor.Attrs) ingestor.Attrs) *intake.Variable {
		named := step
		named.Path += suffix
		return p.standIn(named, kind, attrs, &output{model.Combining{Beside: v.Path}, suffix != countSuffix, v, own})
	}
	result := resultOf(v, method, attrs)
	if p.binsTimes() && v.Timed {
		result.timeDim = p.axes[p.axisOf(h.Axes[v.Axis].Group)].Dim
	}
	published := &output{Combining: model.Combining{Method: method}, source: v, attrs: result.attrs}
	all := []*intake.Variable{p.standIn(step, result.kind, attrs, published)}
	if method.Picks() {
		return append(all, companion(sourceSuffix, ingestor.Uint16, filledWith(uint16(0)))), nil
	}
	all = append(all, companion(countSuffix, ingestor.Uint32, result.countAttrs))
	if method.Adds() {
		all = append(all, companion(remainderSuffix, ingestor.Float64, filledWith(0.0)))
	}
	return all, nil
}

func filledWith(fill any) func(ingestor.Attrs) ingestor.Attrs {
	return func(ingestor.Attrs) ingestor.Attrs { return ingestor.Attrs{"_FillValue": fill} }
}

// attrsIn returns the attributes of an item's variable, or of one that stands in for it, and their type.
func (p *planner) attrsIn(h *intake.Header, v *intake.Variable) (ingestor.Attrs, ingestor.DataType, error) {
	o := p.outputOf[v]
	if o == nil {
		return p.Items.Attrs(h, v)
	}
	attrs, _, err := p.Items.Attrs(h, o.source)
	return o.attrs(attrs), v.Form.Type, err
}

// sourceVariable returns the item's own variable for one that may stand in for it.
func (p *planner) sourceVariable(v *intake.Variable) *intake.Variable {
	if o := p.outputOf[v]; o != nil {
		return o.source
	}
	return v
}

// combiningOf says what part a variable's array is to play, and whether it is private.
func (p *planner) combiningOf(v *intake.Variable) (_ model.Combining, private bool) {
	o := cmp.Or(p.outputOf[v], &output{})
	return o.Combining, o.private
}

// checkCombining refuses a variable that is combined otherwise than its array.
func (p *planner) checkCombining(s *spec, v *intake.Variable) error {
	own, _ := p.combiningOf(v)
	switch {
	case own == s.Combining && (s.role == intake.BinBounds) == (v.Role == intake.BinBounds):
		return nil
	case own.Method == "" && s.Method == "" || own.Beside != "" || s.Beside != "":
		return fmt.Errorf("%s is the name of both a variable and an array that --combine adds; rename the variable "+
			"with --transform rename, or leave it out with --drop-variables %[1]s", v.Path)
	}
	spell := func(method combine.Method) string { return "--combine " + string(cmp.Or(method, "none")) }
	return fmt.Errorf("%s would have %s, but the cube's has %s; %s",
		v.Path, spell(own.Method), spell(s.Method), anotherTarget)
}

// withBinBounds returns the attributes of a time coordinate whose steps are bins.
func (p *planner) withBinBounds(s *spec, attrs ingestor.Attrs) ingestor.Attrs {
	if s.role != intake.Time || !p.binsTimes() {
		return attrs
	}
	attrs = maps.Clone(attrs)
	delete(attrs, "climatology")
	attrs["bounds"] = p.axes[s.axis].Dim + boundsSuffix
	return attrs
}

// holdPart notes that a static array of combined values has a part, which a fold will write.
func (p *planner) holdPart(s supply) {
	edited := p.edit(s.array)
	known := make([]ingestor.Region, len(edited.parts))
	for i, part := range edited.parts {
		known[i] = part.Box
	}
	edited.parts = slices.Clip(edited.parts)
	for _, box := range model.Subtract([]ingestor.Region{s.part}, known...) {
		edited.parts = append(edited.parts, staticPart{Part: model.Part{Box: box}})
	}
}

// slotsIn returns the options of a regular axis. A time_start within a bin stands for that bin.
func (o Options) slotsIn(calendar cf.Calendar) regular.Options {
	if start, err := calendar.Parse(o.Slots.TimeStart); err == nil && o.binsTimes() && timeline.Countable(start) {
		start, _ = o.Combine.TimeBin.Bin(calendar, start)
		o.Slots.TimeStart = calendar.Format(start)
	}
	return o.Slots
}
