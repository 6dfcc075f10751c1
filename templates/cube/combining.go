package cube

import (
	"errors"
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/plan"
)

// CombineOptions say how several values for one cell become one.
type CombineOptions = combine.Options

// applyCombining gives a plan the options time_bin and combine, which are the cube's unless the run has them.
func (t *Template) applyCombining(options *plan.Options, cube *model.Cube) error {
	chosen, stored := t.CombineOptions, cube.Combine
	options.InheritsMethods = !chosen.Combines()
	if options.InheritsMethods {
		chosen.Combine = stored.Combine
	}
	if chosen.TimeBin.IsZero() {
		chosen.TimeBin = stored.TimeBin
	}
	options.Combine, options.Preference = chosen, t.Preference
	isNew := len(cube.Arrays) == 0
	switch step := options.Slots.TimeStep; {
	case !isNew && chosen.TimeBin != stored.TimeBin:
		return fmt.Errorf("time_bin=%s contradicts the cube, whose steps are not such bins; "+
			"leave the option out, or ingest into another target", chosen.TimeBin)
	case !isNew && chosen.Combines() && !stored.Combines():
		return errors.New("--combine contradicts the cube, which was begun without it; " +
			"leave the option out, or ingest into another target")
	case chosen.TimeBin.IsZero():
		return nil
	case !chosen.Combines():
		return errors.New("--time-bin needs to know what becomes of a bin's values; " +
			"add --combine mean, sum, min, max, first or last")
	case !step.IsZero() && step != chosen.TimeBin:
		return fmt.Errorf("time_step=%s contradicts --time-bin %s, which makes the axis regular itself; "+
			"leave --time-step out", step, chosen.TimeBin)
	}
	options.Slots.TimeStep = chosen.TimeBin
	return nil
}

// recaller returns the function that gives the header of a stored item, if the input has it as it was ingested.
func (t *Template) recaller(job *contract.Job) func(uri string) *intake.Header {
	var listed map[string]*ingestor.Item
	return func(uri string) *intake.Header {
		if listed == nil {
			listed = make(map[string]*ingestor.Item, len(job.Listed))
			for i := range job.Listed {
				listed[job.Listed[i].URI] = &job.Listed[i]
			}
		}
		item, record := listed[uri], job.State().Items[uri]
		if item == nil || record == nil || !record.Unchanged(*item) {
			return nil
		}
		header, _ := t.run.reader.Describe(item, false) // one that cannot be read is as good as gone
		return header
	}
}
