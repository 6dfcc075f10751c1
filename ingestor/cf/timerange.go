package cf

import (
	"errors"
	"math"
	"strings"
	"time"
)

// TimeRange is the times from First to Last, both included.
type TimeRange struct{ First, Last Time }

// Contains is false for Missing.
func (r TimeRange) Contains(t Time) bool {
	return t != Missing && r.First.Compare(t) <= 0 && t.Compare(r.Last) <= 0
}

// ParseRange reads a range's ends, of which an empty one is open. A last day, month or year counts whole.
func (c Calendar) ParseRange(from, to string) (r TimeRange, err error) {
	r = TimeRange{Missing, Time{Seconds: math.MaxInt64}}
	if from != "" {
		if r.First, err = c.Parse(from); err != nil {
			return r, err
		}
	}
	if to != "" {
		if r.Last, err = c.Parse(to); err != nil {
			return r, err
		}
		r.Last = c.endOf(r.Last, strings.TrimSuffix(strings.Trim(to, padding), "Z"))
	}
	if r.First.Compare(r.Last) > 0 {
		err = errors.New("the range ends before it starts")
	}
	return r, err
}

// endOf returns the last moment of the day, month or year that a text names, which begins at start.
func (c Calendar) endOf(start Time, text string) Time {
	s := scanner{rest: text}
	if s.date(); s.rest != "" {
		return start
	}
	months := 0
	switch fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("-/:. ", r) }); {
	case len(fields) == 1 && len(fields[0]) <= 4:
		months = 12
	case len(fields) == 2 && len(fields[1]) <= 2:
		months = 1
	}
	if next, err := (Units{Epoch: start, Calendar: c}).addMonths(int64(months)); months > 0 && err == nil {
		return next.Add(-1)
	}
	return start.Add(Day - 1)
}

// SplitRange cuts FROM:TO at the colon that is in neither time: the one before a year, or
// at the end. Either time may be missing, and "/", ".." or "," may stand for the colon.
func SplitRange(text string) (from, to string, found bool) {
	text = strings.NewReplacer("/", ":", "..", ":", ",", ":").Replace(strings.TrimSpace(text))
	startsWithYear := func(text string) bool {
		return len(text) >= 4 && strings.Trim(text[:4], "0123456789") == ""
	}
	for i := range len(text) {
		from, to = strings.TrimSpace(text[:i]), strings.TrimSpace(text[i+1:])
		if text[i] != ':' || from+to == "" {
			continue
		}
		lastDay := to[:min(len(to), len(time.DateOnly))]
		isStart := from == "" || startsWithYear(from)
		isEnd := to == "" || startsWithYear(to) && !strings.Contains(lastDay, ":")
		if isStart && isEnd {
			return from, to, true
		}
	}
	return "", "", false
}
