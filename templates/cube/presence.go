package cube

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// Python Firecube keeps an array that says which steps hold data. Its readers
// select by it, so it is kept up in a cube that was adopted with one.
const (
	presenceName = "firecube_timestamp_state"

	stepPresent = 1
	stepDeleted = 2
	stepFailed  = 3
)

// derived returns the source of an array whose values follow from its timeline.
func (c *cube) derived(a *array) ingestor.Reader {
	times := clock{c.steps[a.Axis], a.form}
	if a.Role == intake.Presence {
		return presence{times}
	}
	return times
}

type presence struct{ clock }

func (p presence) Read(region ingestor.Region, dst []byte) error {
	if p.form.Type != ingestor.Uint8 {
		return fmt.Errorf("an item has its own %s; leave it out with drop_variables", presenceName)
	}
	for i, step := range p.steps[region.Start[0]:][:region.Shape[0]] {
		if dst[i] = stepPresent; step.Crew == nil {
			dst[i] = stepDeleted
		}
	}
	return nil
}

// vacancies returns the times of an axis that its presence array marks as holding no data.
func (f *foreign) vacancies(found layout, axis int, times timeline.Times) (vacant timeline.Times, err error) {
	i := slices.IndexFunc(found.Arrays, func(a *array) bool { return a.Role == intake.Presence && a.Axis == axis })
	if i < 0 {
		return nil, nil
	}
	path, states := found.Arrays[i].Path, make([]byte, len(times))
	reader, err := zarr.NewReader(f.job.Context, f.job.Store, path, f.Arrays[path])
	if err == nil {
		err = reader.Read(ingestor.Whole([]int{len(states)}), states)
	}
	for step, state := range states {
		if state == stepDeleted || state == stepFailed {
			vacant = append(vacant, times[step])
		}
	}
	return vacant, err
}
