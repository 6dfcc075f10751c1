package intake

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// givenName names the dimension and the variable of a time from time_from.
const givenName = "time"

// Axis is one time axis of an item. It serves its group and those below that have none.
type Axis struct {
	Group string
	// Dim is what a new cube calls the dimension.
	Dim      string
	Calendar cf.Calendar
	Steps
}

// Steps are an item's times on an axis.
type Steps struct {
	Times timeline.Times
	// Index is where each time is in the item. It is nil if they are all there, in order.
	Index []int
}

// Source is the item's index of the ith time.
func (s *Steps) Source(i int) int {
	if s.Index == nil {
		return i
	}
	return s.Index[i]
}

// scope is an axis as the item has it.
type scope struct {
	number int
	// dim is the item's own name of the dimension, or "" if it has none.
	dim    string
	length int
	// variable is the number of the one that becomes the time coordinate, or -1.
	variable int
	given    bool
}

// UnusableAxisError is a time axis that a cube cannot grow along. An item on its
// own can still be converted as it is.
type UnusableAxisError struct{ error }

func (e UnusableAxisError) Unwrap() error { return e.error }

// findAxes adds the item's axes to h, and returns the one that serves each group.
func (r *Reader) findAxes(c *contents, h *Header) ([]*scope, error) {
	scopes := make([]*scope, len(c.groups))
	for g, group := range c.groups {
		if group.parent >= 0 {
			scopes[g] = scopes[group.parent]
		}
		options := r.Options
		if g > 0 {
			options.TimeFrom = ""
		}
		found, err := options.FindAxis(group.Dataset, h.Item.Name)
		switch inherited := scopes[g]; {
		case err != nil && inherited != nil:
			continue // any fault of the file itself shows when the variable is copied
		case err != nil && options == cf.TimeOptions{}:
			return nil, UnusableAxisError{err}
		case err != nil:
			return nil, err
		case found == nil, inherited != nil && !overrides(found, inherited):
			continue
		case inherited != nil && inherited.given && c.sharesDim(group.path, found.Dim):
			continue
		}
		axis, scope := newAxis(group, found)
		scope.number = len(h.Axes)
		h.Axes, scopes[g] = append(h.Axes, axis), scope
	}
	return scopes, nil
}

// overrides reports whether a group's own times are an axis beside that of its parent.
func overrides(own *cf.Axis, inherited *scope) bool {
	if inherited.given && len(own.Times) == 1 {
		return false
	}
	return own.Dim != "" && (own.Dim != inherited.dim || own.Dim == own.Variable.Name)
}

// sharesDim reports whether a group elsewhere has a dimension and no times of its own
// along it, as the measurements of a swath do with the times of its scan lines.
func (c *contents) sharesDim(at, dim string) bool {
	along := func(v *ingestor.Variable) bool { return slices.Contains(v.Dims, dim) }
	dates := func(v *ingestor.Variable) bool { return along(v) && cf.IsTime(v) }
	return slices.ContainsFunc(c.groups, func(g group) bool {
		elsewhere := !strings.HasPrefix(g.path+"/", at+"/")
		return elsewhere && slices.ContainsFunc(g.Variables, along) && !slices.ContainsFunc(g.Variables, dates)
	})
}

func newAxis(g group, found *cf.Axis) (Axis, *scope) {
	axis := Axis{Group: g.path, Dim: givenName, Calendar: found.Calendar, Steps: Steps{Times: found.Times}}
	s := &scope{dim: found.Dim, length: len(found.Times), variable: -1, given: found.Given}
	v := found.Variable
	if v == nil {
		return axis, s
	}
	form := view.FormOf(v.Type, v.Attrs)
	for i, t := range axis.Times {
		axis.Times[i] = form.Round(t)
	}
	if i := slices.Index(g.Variables, v); i >= 0 && (!found.Given || v.Name == givenName) {
		s.variable, axis.Dim = g.first+i, v.Name
	}
	if found.Dim != "" && !found.Given {
		axis.Dim = found.Dim
	}
	return axis, s
}

// along returns the dimension of a variable that is the axis, or -1.
func (s *scope) along(v *ingestor.Variable) int {
	for d, dim := range v.Dims {
		if v.Shape[d] == s.length && (dim == s.dim || s.given && s.dim == "" && dim == givenName) {
			return d
		}
	}
	return -1
}

// order sorts the times of an axis, and makes one step of a time that is repeated.
func (r *Reader) order(c *contents, h *Header, number int) error {
	axis := &h.Axes[number]
	times := axis.Times
	if i := slices.IndexFunc(times, func(t cf.Time) bool { return !timeline.Countable(t) }); i >= 0 {
		return UnusableAxisError{fmt.Errorf("its time %s is more than 140,000 years from 1970; "+
			"add --time-from to take it from elsewhere", axis.Calendar.Format(times[i]))}
	}
	ascending := true
	for i := 1; i < len(times); i++ {
		ascending = ascending && times[i-1].Compare(times[i]) < 0
	}
	if ascending {
		return nil
	}
	sorted := make([]int, len(times))
	for i := range sorted {
		sorted[i] = i
	}
	slices.SortStableFunc(sorted, func(i, j int) int { return times[i].Compare(times[j]) })
	axis.Times = nil
	for _, i := range sorted {
		last := len(axis.Times) - 1
		switch {
		case last < 0 || axis.Times[last] != times[i]:
			axis.Times, axis.Index = append(axis.Times, times[i]), append(axis.Index, i)
		case r.Job.OnOverlap == contract.OverlapReplace:
			axis.Index[last] = i
		case r.Job.OnOverlap != contract.OverlapKeep:
			if err := sameSteps(c, h, number, axis.Index[last], i); err != nil {
				return fmt.Errorf("it holds %s twice, %w", axis.Calendar.Format(times[i]), err)
			}
		}
	}
	return nil
}

func sameSteps(c *contents, h *Header, axis, first, second int) error {
	for _, v := range h.Variables {
		if v.Axis != axis || v.Along < 0 || v.Role == Time {
			continue
		}
		a, b := view.Of(c.variable(v), v.Form), view.Of(c.variable(v), v.Form)
		step := ingestor.Whole(v.Shape)
		a.Mapping[v.Along].Offset, b.Mapping[v.Along].Offset, step.Shape[v.Along] = first, second, 1
		differences, err := view.Differences(a, b, step, -1, false)
		if err != nil {
			return fmt.Errorf("and %s cannot be compared: %w", v.Path, err)
		}
		if len(differences) > 0 {
			return UnusableAxisError{fmt.Errorf("with different values of %s; "+
				"choose with --on-overlap keep or --on-overlap replace", v.Path)}
		}
	}
	return nil
}
