package regrid

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/physical"
)

// This file dates the pixels of a cloud. Its times are seconds since 1970.

const timeName = "time"

// pixelTimes is a variable that counts each pixel's time in steps since an epoch.
type pixelTimes struct {
	*planes
	epoch, step float64
	calendar    cf.Calendar
	// whole is the one time of all of the item, if it has that too.
	whole *ingestor.Variable
}

// findPixelTimes returns nil unless a frame's pixels have times, and the item has no axis of several.
func (it *item) findPixelTimes(g geo.Group, f frame) *pixelTimes {
	candidates := slices.Clone(g.Variables)
	for _, parent := range g.Parents {
		candidates = append(candidates, parent.Variables...)
	}
	var whole *ingestor.Variable
	for _, v := range candidates {
		isAxis := cf.IsCoordinate(v) || v.Name == timeName || v.Name == g.Time
		if isAxis && cf.IsTime(v) && !f.touches(v) && whole == nil {
			whole = v
		}
	}
	if whole != nil && ingestor.Whole(whole.Shape).Len() != 1 {
		return nil
	}
	var best *pixelTimes
	for _, v := range candidates {
		if !geo.IsNumeric(v) || !f.touches(v) {
			continue
		}
		t := &pixelTimes{planes: it.planesOf(v, f), whole: whole}
		if ingestor.Whole(t.outerShape()).Len() == 1 && t.readUnits() && t.rank() > best.rank() {
			best = t
		}
	}
	return best
}

// readUnits reports whether the variable counts time: from an epoch, or from the item's, as GHRSST's sst_dtime.
func (t *pixelTimes) readUnits() bool {
	if units, err := cf.UnitsOf(t.Attrs); cf.IsTime(t.Variable) && err == nil {
		t.epoch, t.step, t.calendar = physical.Seconds(units.Epoch), units.Step.Seconds(), units.Calendar
		return t.step > 0
	}
	if t.whole == nil || !cf.IsTimeOffset(t.Variable) {
		return false
	}
	step, _ := cf.ParseStep(t.Attrs.Text("units"))
	units, err := cf.UnitsOf(t.whole.Attrs)
	if err != nil {
		return false
	}
	times, err := units.ReadTimes(t.whole)
	if err != nil || times[0] == cf.Missing { // the cube reports it
		return false
	}
	t.epoch, t.step, t.calendar = physical.Seconds(times[0]), step.Seconds(), units.Calendar
	return true
}

// rank is greater for a variable that is likelier to hold when the pixels were seen, and 0 for one that does not.
func (t *pixelTimes) rank() int {
	switch {
	case t == nil:
		return 0
	case t.Name == timeName:
		return 3
	case t.Attrs.Text("standard_name") == timeName:
		return 2
	case t.whole != nil && t.dims[0] == "": // in a list of stations, it may be when each was set up
		return 0
	}
	return 1
}

// period is a bin of time, and the earliest pixel in it.
type period struct{ start, end, earliest float64 }

// clock sorts the pixels of a cloud into periods.
type clock struct {
	times   *pixelTimes
	decoder *decoder
	bin     cf.Step
	periods []period
	// current is the period of the last pixel. One that has no time goes with the one before it.
	current int
	numbers []int32
}

func newClock(times *pixelTimes, bin cf.Step) *clock {
	c := &clock{times: times, bin: bin, numbers: make([]int32, stripPixels)}
	if times != nil {
		c.decoder = newDecoder(times.planes)
	}
	return c
}

// sort returns the number of each pixel's period. Pixels with no times at all are in period 0.
func (c *clock) sort(strip image.Rectangle) ([]int32, error) {
	if c.times == nil {
		return c.numbers, nil
	}
	counts, err := c.decoder.decode(nil, strip)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.times.Name, err)
	}
	// A time beyond these is a fill value that the file does not declare.
	const earliest, latest = -1e11, 1e11
	for i, count := range counts {
		if seconds := c.times.epoch + count*c.times.step; earliest < seconds && seconds < latest {
			c.take(seconds)
		}
		c.numbers[i] = int32(c.current)
	}
	return c.numbers, nil
}

func (c *clock) take(seconds float64) {
	holds := func(p period) bool { return p.start <= seconds && seconds < p.end }
	if len(c.periods) == 0 || !holds(c.periods[c.current]) {
		c.current = slices.IndexFunc(c.periods, holds)
	}
	if c.current < 0 {
		next := period{math.Inf(-1), math.Inf(1), seconds}
		if !c.bin.IsZero() {
			start, end := c.bin.Bin(c.times.calendar, timeAt(seconds))
			next.start, next.end = physical.Seconds(start), physical.Seconds(end)
		}
		c.current, c.periods = len(c.periods), append(c.periods, next)
	}
	if p := &c.periods[c.current]; seconds < p.earliest {
		p.earliest = seconds
	}
}

func timeAt(seconds float64) cf.Time {
	whole := math.Floor(seconds)
	return cf.Time{Seconds: int64(whole)}.Add(time.Duration((seconds - whole) * float64(time.Second)))
}

// steps are the times that an item has from its pixels: one for each period.
type steps struct {
	periods  []period
	calendar cf.Calendar
	// whole is the one time that the item had, or nil.
	whole *ingestor.Variable
}

// findSteps dates the item by its pixels if they are binned, or if it has no other time.
func (it *item) findSteps() error {
	byStart := map[float64]period{}
	var dated *pixelTimes
	for _, l := range it.layers {
		if l.cloud == nil || l.cloud.times == nil || l.bins == nil && l.cloud.times.whole != nil {
			continue
		}
		periods, err := l.periods()
		if err != nil {
			return err
		}
		if len(periods) == 0 && l.cloud.times.whole == nil && area(l.cloud.pixels()) > 0 {
			return errors.New("none of its pixels has a time in " + l.cloud.times.Name + "; date it with --time-from")
		}
		for _, p := range periods {
			if other, found := byStart[p.start]; found {
				p.earliest = min(p.earliest, other.earliest)
			}
			byStart[p.start], dated = p, l.cloud.times
		}
	}
	if dated != nil {
		byTime := func(a, b period) int { return cmp.Compare(a.start, b.start) }
		it.steps = &steps{slices.SortedFunc(maps.Values(byStart), byTime), dated.calendar, dated.whole}
	}
	return nil
}

func (l *layer) periods() ([]period, error) {
	if l.bins != nil {
		return l.bins.periods, nil
	}
	c := newClock(l.cloud.times, cf.Step{})
	for strip := range strips(l.cloud.pixels(), stripPixels) {
		if _, err := c.sort(strip); err != nil {
			return nil, err
		}
	}
	return c.periods, nil
}

// variable returns the time coordinate. It is a scalar unless the item's variables have a dimension of steps.
func (s *steps) variable(isDimension bool) *ingestor.Variable {
	var micros []int64
	for _, p := range s.periods {
		// Seconds are rounded down, which keeps them within their period.
		micros = append(micros, int64(math.Floor(p.earliest*1e6)))
	}
	attrs := ingestor.Attrs{
		"standard_name": timeName, "units": "microseconds since 1970-01-01", "calendar": string(s.calendar),
	}
	if !isDimension {
		return ingestor.NewVariable(timeName, nil, nil, micros, attrs)
	}
	return ingestor.NewVariable(timeName, []string{timeName}, []int{len(micros)}, micros, attrs)
}

// replaces reports whether the steps take the place of a variable, which is on a layer or on none.
func (s *steps) replaces(v *ingestor.Variable, l *layer) bool {
	switch {
	case l != nil && l.bins != nil && l.cloud.times != nil && l.cloud.times.Variable == v:
		return true // even with no steps, so that an item with no valid pixel has the variables of the others
	case s == nil:
		return false
	case l != nil:
		return l.bins != nil && cf.IsTime(v)
	}
	return s.whole != nil && (v == s.whole || slices.ContainsFunc(v.Dims, s.replacesDim))
}

func (s *steps) replacesDim(dim string) bool {
	return s.whole != nil && slices.Contains(s.whole.Dims, dim)
}
