// Package period is a range of data times that a user gives before the product's calendar is known.
package period

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// Period includes both ends. Its zero value is all time.
type Period struct {
	// from and to are as typed, and "" for an open end.
	from, to string
	// first and last are as the log spells times, so that they compare with those as text.
	first, last string
}

// New reads two ends, of which an empty one is open. A last day, month or year counts whole.
func New(from, to string) (Period, error) {
	first, _, early := span(from)
	_, last, late := span(to)
	if err := cmp.Or(early, late); err != nil {
		return Period{}, err
	}
	if last != "" && first > last {
		return Period{}, errors.New("the range ends before it starts")
	}
	return Period{from, to, first, last}, nil
}

// Parse reads FROM:TO.
func Parse(text string) (Period, error) {
	from, to, found := cf.SplitRange(text)
	if !found {
		return Period{}, errors.New("want a range of times, as in 2024-01-01:2024-01-31T12:00")
	}
	return New(from, to)
}

// span returns the first and last moment that a text names, in whichever calendar has more of them.
func span(text string) (first, last string, err error) {
	if text == "" {
		return "", "", nil
	}
	if len(text) < 4 || strings.Trim(text[:4], "0123456789") != "" {
		return "", "", fmt.Errorf("'%s' is not a time such as 2024-01-31 or 2024-01-31T06:30", text)
	}
	for _, calendar := range []cf.Calendar{cf.ProlepticGregorian, cf.Day360} {
		r, refusal := calendar.ParseRange(text, text)
		if err = cmp.Or(err, refusal); refusal == nil && (first == "" || r.First != r.Last) {
			first, last = cmp.Or(first, calendar.Format(r.First)), max(last, calendar.Format(r.Last))
		}
	}
	if first != "" {
		err = nil
	}
	return first, last, err
}

// String is FROM:TO as typed.
func (p Period) String() string {
	if p.IsAll() {
		return ""
	}
	return p.from + ":" + p.to
}

// IsAll reports whether both ends are open.
func (p Period) IsAll() bool { return p == Period{} }

// Contains reports whether a time, as the log spells it, lies in the period.
func (p Period) Contains(time string) bool {
	return p.Touches(chunkmanager.Extent{TimeMin: time, TimeMax: time})
}

// Touches reports whether some of an extent's times lie in the period.
func (p Period) Touches(e chunkmanager.Extent) bool {
	return p.IsAll() || e.TimeMin != "" && e.TimeMax >= p.first && (p.last == "" || e.TimeMin <= p.last)
}

// In returns the period's times in a calendar.
func (p Period) In(calendar cf.Calendar) (cf.TimeRange, error) {
	return calendar.ParseRange(p.from, p.to)
}

// Deletion selects the period's data. The template reads the ends in its own calendar.
func (p Period) Deletion() contract.Deletion { return contract.Deletion{From: p.from, To: p.to} }
