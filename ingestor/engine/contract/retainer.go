package contract

import (
	"errors"

	"github.com/firecube/firecube/ingestor/cf"
)

// ErrNoTimes says that a product holds data, and has no times by which that could grow old.
var ErrNoTimes = errors.New("the product has no time axis or time column")

// Retainer is a Deleter that can keep only the latest data. Its Plan and Write leave out
// what is before Job.Cutoff, and its Delete heeds Deletion.Cutoff.
type Retainer interface {
	Deleter
	// Newest returns the last time that holds data, or cf.Missing, and the calendar of the product's times.
	Newest(job *Job) (cf.Time, cf.Calendar, error)
	// Around says how the data lies around a period.
	Around(job *Job, period cf.TimeRange) (*Surroundings, error)
}

// Wrapper is a template that adds to another, whose other abilities stay as they are.
type Wrapper interface {
	Unwrap() Template
}

// Surroundings say how a product's data lies around a period.
type Surroundings struct {
	Period cf.TimeRange
	// Before is the last time before the period, and Next the first that is not. Either may be cf.Missing.
	Before, Next cf.Time
	// Items counts those that have data within the period.
	Items int
}

// NewSurroundings returns those of a product with no data.
func NewSurroundings(period cf.TimeRange) *Surroundings {
	return &Surroundings{Period: period, Before: cf.Missing, Next: cf.Missing}
}

// Add notes a time that holds data, and reports whether it is within the period.
func (s *Surroundings) Add(time cf.Time) bool {
	if time.Compare(s.Period.First) < 0 {
		s.Before = Later(s.Before, time)
		return false
	}
	if s.Next == cf.Missing || time.Compare(s.Next) < 0 {
		s.Next = time
	}
	return s.Period.Contains(time)
}

// Later returns the later of two times.
func Later(a, b cf.Time) cf.Time {
	if a.Compare(b) > 0 {
		return a
	}
	return b
}

// Range returns the times that a deletion selects.
func (d Deletion) Range(calendar cf.Calendar) (cf.TimeRange, error) {
	if d.Cutoff != nil {
		return cf.TimeRange{First: cf.Missing, Last: d.Cutoff.Add(-1)}, nil
	}
	return calendar.ParseRange(d.From, d.To)
}
