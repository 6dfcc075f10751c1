package cube

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
)

// admitTimeless leaves out the items that have no time axis and no other place in the cube. Such items share a
// cube only with each other, and only if labels or their variables tell them apart.
func (t *Template) admitTimeless(
	job *contract.Job, records *model.Records, cube *model.Cube, headers []*intake.Header, wantsSlots bool,
) (admitted []*intake.Header, err error) {
	isTimed := func(h *intake.Header) bool { return len(h.Axes) > 0 }
	if len(cube.Axes) == 0 && len(cube.Arrays) > 0 {
		if err := checkJoining(records, headers); err != nil {
			return nil, err
		}
	}
	timed := len(cube.Axes) > 0 || slices.ContainsFunc(headers, isTimed) || wantsSlots
	bringers := map[string]int{}
	if !timed {
		for _, h := range headers {
			for _, path := range dataOf(h) {
				bringers[path]++
			}
		}
	}
	isShared := func(path string) bool { return bringers[path] > 1 }
	for _, h := range headers {
		if isTimed(h) || !timed && (len(h.Labels) > 0 || !slices.ContainsFunc(dataOf(h), isShared)) {
			admitted = append(admitted, h)
			continue
		}
		unplaced := fmt.Errorf("it has no time axis to place it in the cube; %s", adviseTimeFrom(h))
		if err := t.skipUnread(job, *h.Item, unplaced); err != nil {
			return nil, err
		}
	}
	return admitted, nil
}

func dataOf(h *intake.Header) (paths []string) {
	for _, v := range h.Variables {
		if v.Role == intake.Data {
			paths = append(paths, v.Path)
		}
	}
	return paths
}

// checkJoining refuses a new item that has no place of its own in a cube with no time axis.
func checkJoining(records *model.Records, headers []*intake.Header) error {
	for uri, record := range records.State.Items {
		var holdings model.Holdings
		for _, h := range headers {
			if h.Item.URI == uri || len(h.Labels) > 0 && len(h.Axes) == 0 {
				continue
			}
			var err error
			if holdings == nil {
				holdings, err = records.Holdings(uri)
			}
			if err != nil {
				return err
			}
			if len(h.Axes) > 0 || slices.ContainsFunc(dataOf(h), holdings.Has) {
				return fmt.Errorf("%s cannot join the cube, which has %s as it is and no time axis; ingest it into another "+
					"target, add --grid-bounds union if both are tiles of one grid, "+
					"or first ingest %[2]s alone with --force-reingest and --time-from", h.Item.Name, record.Name)
			}
		}
	}
	return nil
}

func adviseTimeFrom(h *intake.Header) string {
	if h.Suggestion != "" {
		return "take its time from elsewhere, as with --time-from " + h.Suggestion
	}
	return "say where its time is with --time-from variable:NAME, attribute:NAME or filename:PATTERN, " +
		"place tiles of one grid with --grid-bounds union, or ingest it alone into a target of its own"
}
