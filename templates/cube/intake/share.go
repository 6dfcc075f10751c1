package intake

import (
	"reflect"
	"slices"
	"sync"

	"github.com/firecube/firecube/ingestor/cf"
)

// A run holds the headers of all its items at once, so those that are alike share what they can.

// maxSharedAxes is how many different times are remembered, in case other items have them too.
const maxSharedAxes = 1 << 16

// spareVariables are those that sharing has freed, which in a series of small files is nearly all.
var spareVariables = sync.Pool{New: func() any { return new(Variable) }}

// share replaces what a header has in common with earlier ones by theirs.
func (r *Reader) share(h *Header) {
	h.Axes = r.sharedAxes(h.Axes)
	if last := r.last.Load(); last != nil {
		h.shareVariables(last.Structure)
		if slices.Equal(h.Groups, last.Groups) {
			h.Groups = last.Groups
		}
		if slices.Equal(h.Labels, last.Labels) {
			h.Labels = last.Labels
		}
		if h.isSameAs(last.Structure) {
			h.Structure = last.Structure
		}
	}
	r.last.Store(h)
}

func (s *Structure) shareVariables(last *Structure) {
	for i := range min(len(s.Variables), len(last.Variables)) {
		v, previous := *s.Variables[i], last.Variables[i]
		// What differs between items is dropped anyway, and need not be kept for each.
		narrowed, alike := v.Meaning.Narrowed(previous.Meaning)
		v.Meaning = previous.Meaning
		if !alike || !v.Equal(previous) {
			continue
		}
		if narrowed.Equal(previous.Meaning) {
			spareVariables.Put(s.Variables[i])
			s.Variables[i] = previous
		} else {
			s.Variables[i].Meaning = narrowed
		}
	}
	if slices.Equal(s.Variables, last.Variables) {
		s.Variables = last.Variables
	}
}

// isSameAs is cheap for two structures that already share their lists.
func (s *Structure) isSameAs(other *Structure) bool {
	return slices.Equal(s.Variables, other.Variables) && reflect.DeepEqual(s, other)
}

// sharedAxes returns the axes of an earlier item that has the same, as members and tiles do.
func (r *Reader) sharedAxes(axes []Axis) []Axis {
	if len(axes[0].Times) == 0 {
		return axes
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	first := axes[0].Times[0]
	if earlier := r.axes[first]; slices.EqualFunc(axes, earlier, Axis.equal) {
		return earlier
	}
	if r.axes == nil {
		r.axes = map[cf.Time][]Axis{}
	}
	if len(r.axes) < maxSharedAxes {
		r.axes[first] = axes
	}
	return axes
}

func (a Axis) equal(b Axis) bool {
	sameSteps := slices.Equal(a.Times, b.Times) && slices.Equal(a.Index, b.Index)
	return a.Group == b.Group && a.Dim == b.Dim && a.Calendar == b.Calendar && sameSteps
}

// Finder returns a function that finds a header by its item's URI, or gives nil.
// Its index takes no memory until it is first called, which most runs never do.
func Finder(headers []*Header) func(uri string) *Header {
	index := sync.OnceValue(func() map[string]*Header {
		byURI := make(map[string]*Header, len(headers))
		for _, h := range headers {
			byURI[h.Item.URI] = h
		}
		return byURI
	})
	return func(uri string) *Header { return index()[uri] }
}
