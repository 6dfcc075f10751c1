package cube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates"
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
	return templates.Blame(e.Item, fmt.Errorf(format, args...))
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

// itemSource is an item's view as the chunk writer reads it.
type itemSource struct {
	view.View
	item     ingestor.Item
	progress func(int64)
}

func (s itemSource) done(region ingestor.Region, err error) error {
	if err == nil {
		s.progress(int64(region.Len() * chunkwriter.Width(s.From.Type)))
		return nil
	}
	if blamed := templates.Blame(s.item, err); blamed == err {
		return err
	}
	return templates.Blame(s.item, fmt.Errorf("%s: %w", s.Variable.Name, err))
}

func (s itemSource) Read(region ingestor.Region, dst []byte) error {
	return s.done(region, s.View.Read(region, dst))
}

func (s itemSource) ReadPlanes(tile ingestor.Region, dst []byte) (bool, error) {
	if read, err := s.View.ReadPlanes(tile, dst); read || err != nil {
		return read, s.done(tile, err)
	}
	return false, nil
}

func (s itemSource) ReadEncoded(tile ingestor.Region, chain *zarr.Chain, dst []byte) ([]byte, error) {
	if encoded, err := s.View.ReadEncoded(tile, chain, dst); encoded != nil || err != nil {
		return encoded, s.done(tile, err)
	}
	return nil, nil
}
