package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// keepAll is the value of keep_last under which nothing is deleted.
const keepAll = "all"

// parseKeepLast returns the zero step for no limit.
func parseKeepLast(text string) (length cf.Step, err error) {
	if text == "" || text == keepAll {
		return length, nil
	}
	if err = length.UnmarshalText([]byte(text)); err == nil && length.IsZero() {
		err = errors.New("want a length of more than 0")
	}
	if err != nil {
		return length, fmt.Errorf("keep_last=%s: %w; --keep-last %s sets no limit", text, err, keepAll)
	}
	return length, nil
}

// horizon works out cutoffs from what a product holds.
type horizon struct {
	contract.Retainer
	job         *contract.Job
	calendar    cf.Calendar
	newest, now cf.Time
}

func newHorizon(template contract.Retainer, job *contract.Job, now time.Time) (*horizon, error) {
	newest, calendar, err := template.Newest(job)
	if err != nil || newest == cf.Missing {
		return &horizon{newest: cf.Missing}, err
	}
	// Not every calendar has today's date, so the time is counted from the start of the month.
	year, month, _ := now.UTC().Date()
	start, _ := calendar.Time(cf.Date{Year: year, Month: int(month), Day: 1})
	today := start.Add(now.Sub(time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)))
	return &horizon{Retainer: template, job: job, calendar: calendar, newest: newest, now: today}, nil
}

// cutoff returns the first time to keep, or nil if all is kept.
//
// One misdated item must not make all the others old. So data does not count while it lies past a gap that is
// longer than the length, and no second item has data between that gap and now. doubted is where such data begins.
func (h *horizon) cutoff(length cf.Step) (cutoff, doubted *cf.Time, err error) {
	if length.IsZero() || h.newest == cf.Missing {
		return nil, nil, nil
	}
	end := h.newest
	if h.now.Compare(end) < 0 {
		end = h.now
	}
	for {
		kept := cf.TimeRange{First: h.earlier(end, length), Last: end}
		data, err := h.Around(h.job, kept)
		if err != nil {
			return nil, nil, err
		}
		followsGap := data.Before != cf.Missing && data.Before.Compare(h.earlier(data.Next, length)) < 0
		if !followsGap || data.Items > 1 {
			return &kept.First, doubted, nil
		}
		end, doubted = data.Before, &data.Next
		// In a sparse series each item follows such a gap, so only one is doubted beside those in the future.
		if data.Items == 1 {
			return new(h.earlier(end, length)), doubted, nil
		}
	}
}

// earlier goes back by a length. A day that the earlier month lacks becomes the end of that month.
func (h *horizon) earlier(from cf.Time, length cf.Step) cf.Time {
	if length.Months == 0 {
		return from.Add(-time.Duration(length.Length))
	}
	month := h.calendar.Month(from)
	from.Seconds += h.calendar.StartOfMonth(month-length.Months).Seconds - h.calendar.StartOfMonth(month).Seconds
	if end := h.calendar.StartOfMonth(month - length.Months + 1); end.Compare(from) < 0 {
		return end
	}
	return from
}
