package grib

import (
	"time"

	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// survey is what the first run of a cube learns of all its fields before it names any.
type survey struct {
	clock
	// examples holds the first field of each sort, in the order of the files.
	examples []*gribfile.Field
	sorts    map[sortKey]*periodsSeen
}

// sortKey is the same for fields that get one variable under any naming, but for their periods.
type sortKey struct {
	traits
	name, variant, grid string
}

// periodsSeen is what a sort of statistic is taken over.
type periodsSeen struct {
	ending map[moment]time.Duration
	// restarting are the periods that start after the reference time.
	restarting axis[time.Duration]
	// rivals says that two periods end at one moment.
	rivals bool
}

func newSurvey(c clock) *survey { return &survey{clock: c, sorts: map[sortKey]*periodsSeen{}} }

func (s *survey) add(f *gribfile.Field) {
	key := sortKey{traitsOf(f), f.Parameter.Name, f.Variant, gridName(f.Grid)}
	seen := s.sorts[key]
	if seen == nil {
		seen = &periodsSeen{ending: map[moment]time.Duration{}}
		s.sorts[key], s.examples = seen, append(s.examples, f)
	}
	restarts := f.Period != f.Step
	if f.StepType == "instant" || restarts && (naming{}).hasOwnVariable(f) {
		return
	}
	at := moment{s.time(f), s.step(f)}
	if period, known := seen.ending[at]; known && period != f.Period {
		seen.rivals = true
	}
	seen.ending[at] = f.Period
	if restarts {
		seen.restarting.add(f.Period)
	}
}

// rivalPeriods returns the periods that need variables of their own.
func (s *survey) rivalPeriods() (periods Steps) {
	for _, seen := range s.sorts {
		for period := range seen.restarting.index {
			if seen.rivals {
				periods = append(periods, period)
			}
		}
	}
	return periods
}
