package series

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor/cf"
)

// Options give the times of the inputs that are patterns.
type Options struct {
	SeriesStart string  `option:"series_start" help:"The first time of an input with a {time:%Y%m%d} field, such as 2024-01-01T06. With a minus sign it is that long ago, as in -2d."`
	SeriesEnd   string  `option:"series_end" help:"The last time of such an input, inclusive. The default is now."`
	SeriesStep  cf.Step `option:"series_step" help:"The distance between its times: 15min, 6h, 1d, 1mo, 1y. The default is the smallest unit that the pattern shows."`
}

// times returns the values of the field time.
func (o Options) times(p Pattern, now time.Time) (times []time.Time, _ error) {
	step := cmp.Or(o.SeriesStep, p.smallestUnit())
	first, err := o.start(step, now)
	if err != nil {
		return nil, fmt.Errorf("series_start: %w", err)
	}
	last := now
	if o.SeriesEnd != "" {
		until, err := cf.Standard.ParseRange("", o.SeriesEnd)
		if err != nil {
			return nil, fmt.Errorf("series_end: %w", err)
		}
		last = until.Last.Go()
	}
	if first.After(last) {
		return nil, errors.New("--series-start is after --series-end, which by default is now; give an earlier start")
	}
	for next := first; !next.After(last); {
		if times = append(times, next); len(times) > MaxFiles {
			return nil, errTooMany
		}
		if next = next.Add(time.Duration(step.Length)); step.Months > 0 {
			next = addMonths(first, len(times)*step.Months)
		}
	}
	return times, nil
}

// start rounds a time that is given by its age down to a whole step, so that each run finds the same files.
func (o Options) start(step cf.Step, now time.Time) (time.Time, error) {
	if o.SeriesStart == "" {
		return now, errors.New("an input with a {time} field needs it, as in --series-start 2024-01-01")
	}
	text, isAge := strings.CutPrefix(o.SeriesStart, "-")
	if !isAge {
		first, err := cf.Standard.Parse(text)
		return first.Go(), err
	}
	var age cf.Step
	if err := age.UnmarshalText([]byte(text)); err != nil {
		return now, err
	}
	then := addMonths(now, -age.Months).Add(-time.Duration(age.Length))
	first, _ := step.Bin(cf.Standard, cf.Time{Seconds: then.Unix()})
	return first.Go(), nil
}

// addMonths goes to the end of a month that lacks the day.
func addMonths(t time.Time, months int) time.Time {
	moved := t.AddDate(0, months, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

func (p Pattern) smallestUnit() cf.Step {
	shows := func(letters string) bool {
		for _, own := range p.parts {
			isTime := own.name == timeField || own.name == validField
			for _, letter := range letters {
				if isTime && strings.Contains(own.format, "%"+string(letter)) {
					return true
				}
			}
		}
		return false
	}
	switch {
	case shows("Ss"):
		return cf.Step{Length: cf.Duration(time.Second)}
	case shows("M"):
		return cf.Step{Length: cf.Duration(time.Minute)}
	case shows("H"):
		return cf.Step{Length: cf.Duration(time.Hour)}
	case shows("dj"):
		return cf.Step{Length: cf.Duration(cf.Day)}
	case shows("mbB"):
		return cf.Step{Months: 1}
	}
	return cf.Step{Months: 12}
}
