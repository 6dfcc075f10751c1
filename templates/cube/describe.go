package cube

import (
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// Description is what the log says that a cube holds. It is safe for concurrent use.
type Description struct {
	// Hierarchy is the metadata that should be stored.
	Hierarchy *zarr.Hierarchy
	Axes      []Axis

	stored *stored
	ids    map[string]int
}

// Axis describes a time axis.
type Axis struct {
	Group, Dim string
	// Array is the path of the array that holds the times, as counts in Units.
	Array string
	Units cf.Units
	// Steps has each step's time and the items that hold it; a vacant one has none.
	Steps timeline.Timeline
}

// Describe reads a cube from the log alone.
func Describe(state *chunkmanager.State) (*Description, error) {
	c, err := load(state)
	if err != nil {
		return nil, err
	}
	return describe(c, state), nil
}

func describe(c *cube, state *chunkmanager.State) *Description {
	d := &Description{Hierarchy: c.hierarchy(hiding{}), stored: &stored{cube: c, state: state}, ids: map[string]int{}}
	for id, a := range c.Arrays {
		d.ids[a.Path] = id
	}
	for x, axis := range c.Axes {
		times := c.Arrays[axis.Array]
		d.Axes = append(d.Axes, Axis{axis.Group, axis.Dim, times.Path, view.StoredForm(times.Zarr).Units, c.steps[x]})
	}
	return d
}

// Expects reports whether the store should have the chunk or shard at a position
// of an array. It should not if no item covers it, or if it holds only fill values.
func (d *Description) Expects(array string, position []int) bool {
	id, known := d.ids[array]
	return known && d.stored.expects(id, position)
}

// Items returns the URIs of the items to ingest again, in one run, to restore the
// chunk or shard at a position of an array.
func (d *Description) Items(array string, position []int) []string {
	id, known := d.ids[array]
	if !known {
		return nil
	}
	a := d.stored.Arrays[id]
	if !a.timed() {
		return d.earliestWith(id)
	}
	object := a.Zarr.ObjectAt(position)
	var uris []string
	for _, step := range d.stored.stepsOf(a, object) {
		for _, holder := range step.Crew.Holders() {
			if a.Role.IsDerived() || a.StandIn || a.holdsWithin(id, holder, object) {
				uris = append(uris, holder.URI)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(uris)))
}

// Times describes the steps that the chunk or shard at a position of an array spans.
func (d *Description) Times(array string, position []int) string {
	a := d.stored.Arrays[d.ids[array]]
	if !a.timed() {
		return ""
	}
	steps, calendar := d.stored.stepsOf(a, a.Zarr.ObjectAt(position)), d.stored.Axes[a.Axis].Calendar
	if len(steps) == 1 {
		return calendar.Format(steps[0].Time)
	}
	return calendar.Format(steps[0].Time) + " to " + calendar.Format(steps[len(steps)-1].Time)
}

// earliestWith returns the first items that have a static array.
func (d *Description) earliestWith(id int) (uris []string) {
	for _, steps := range d.stored.steps {
		for _, step := range steps {
			for _, holder := range step.Crew.Holders() {
				if holder.Arrays.Has(id) {
					uris = append(uris, holder.URI)
				}
			}
			if uris != nil {
				return uris
			}
		}
	}
	if len(d.Axes) == 0 {
		for uri := range d.stored.state.Items {
			uris = append(uris, uri)
		}
	}
	return uris
}
