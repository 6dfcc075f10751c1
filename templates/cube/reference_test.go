package cube_test

import (
	"maps"
	"math"
	"slices"
	"testing"
)

// reference is the rules of a cube, written plainly: a value for each variable and time, and who holds it.
type reference struct {
	times map[int]bool
	cells map[place]*content
	// ever has all values that a file offered for a place.
	ever map[place][][]float64
	// versions has the size, which is new in every version, with which each file was last ingested.
	versions map[string]int64
}

type place struct {
	path string
	time int
}

type content struct {
	values []float64
	// holders are the files that have it, unless they have rolled on, which leaves it detached.
	holders  map[string]bool
	detached bool
}

func newReference() *reference {
	return &reference{map[int]bool{}, map[place]*content{}, map[place][][]float64{}, map[string]int64{}}
}

func (r *reference) last() int { return slices.Max(append(slices.Collect(maps.Keys(r.times)), -1)) }

func (r *reference) ingest(files []drawn, policy options) {
	end := r.last()
	files = slices.DeleteFunc(slices.Clone(files), func(f drawn) bool { return policy["on_late"] != "insert" && r.isLate(f, end) })
	slices.SortStableFunc(files, func(a, b drawn) int { return a.first - b.first })
	for _, f := range files {
		r.release(f, policy["force_reingest"] != nil)
	}
	for _, f := range files {
		for time, step := range f.steps {
			r.times[time] = true
			for path, offered := range step {
				r.offer(place{path, time}, offered, f.URI, policy["on_overlap"] == "keep")
			}
		}
	}
}

func (r *reference) isLate(f drawn, end int) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(f.steps)), func(time int) bool { return time < end && !r.times[time] })
}

// release withdraws or detaches what a file's earlier version held.
func (r *reference) release(f drawn, forced bool) {
	endsLater, last := true, slices.Max(slices.Collect(maps.Keys(f.steps)))
	for at, cell := range r.cells {
		endsLater = endsLater && (!cell.holders[f.URI] || at.time < last)
	}
	endsLater = endsLater && r.versions[f.URI] != f.Size
	r.versions[f.URI] = f.Size
	for at, cell := range r.cells {
		switch rolledOn := endsLater && at.time < f.first; {
		case !cell.holders[f.URI]:
		case rolledOn || !forced && f.steps[at.time] == nil:
			delete(cell.holders, f.URI)
			cell.detached = true
		case forced && f.steps[f.first][at.path] != nil:
			if delete(cell.holders, f.URI); len(cell.holders) == 0 && !cell.detached {
				delete(r.cells, at)
			}
		}
	}
}

func (r *reference) offer(at place, offered []float64, uri string, keep bool) {
	r.ever[at] = append(r.ever[at], offered)
	switch cell := r.cells[at]; {
	case cell != nil && sameValues(cell.values, offered):
		cell.holders[uri] = true
	case cell == nil || !keep || !slices.ContainsFunc(cell.values, func(value float64) bool { return !math.IsNaN(value) }):
		r.cells[at] = &content{values: offered, holders: map[string]bool{uri: true}}
	}
}

// everHad reports whether some values were offered for a place, element by element, since a reader may
// meet a step that is half rewritten. A static array has one value for all times.
func (r *reference) everHad(at place, got []float64, static bool) bool {
	var offers [][]float64
	for other, offered := range r.ever {
		if other == at || static && other.path == at.path {
			offers = append(offers, offered...)
		}
	}
	for i, value := range got {
		has := func(offered []float64) bool { return offered[i] == value }
		if !sameValues(got[i:i+1], []float64{nan}) && !slices.ContainsFunc(offers, has) {
			return false
		}
	}
	return true
}

func (r *reference) check(t *testing.T, c opened) {
	t.Helper()
	want := values{"y": {10, 20, 30}}
	for _, time := range slices.Sorted(maps.Keys(r.times)) {
		want["time"] = append(want["time"], float64(time))
		for path, size := range stepSizes {
			step := slices.Repeat([]float64{nan}, size)
			if cell := r.cells[place{path, time}]; cell != nil {
				step = cell.values
			}
			want[path] = append(want[path], step...)
		}
	}
	c.expect(t, values{"time": want["time"]})
	for path := range stepSizes {
		if array, stored := c.arrays[path]; stored && len(array.Shape) > 0 {
			continue
		}
		for _, value := range want[path] {
			if value >= 0 && !slices.Equal(c.arrays[path].values, []float64{value}) {
				t.Fatalf("%s is stored once, as %v, for %v", path, c.arrays[path].values, want[path])
			}
		}
		delete(want, path)
	}
	c.expect(t, want)
}
