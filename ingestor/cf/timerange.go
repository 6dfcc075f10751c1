package cf

import (
	"errors"
	"math"
	"strings"
)

// TimeRange is the times from First to Last, both included.
type TimeRange struct{ First, Last Time }

// Contains is false for Missing.
func (r TimeRange) Contains(t Time) bool {
	return t != Missing && r.First.Compare(t) <= 0 && t.Compare(r.Last) <= 0
}

// ParseRange reads a range's ends, of which an empty one is open. A last day with no time of day counts whole.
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
		s := scanner{rest: strings.Trim(to, padding)}
		if s.date(); s.rest == "" || s.rest == "Z" {
			r.Last = r.Last.Add(Day - 1)
		}
	}
	if r.First.Compare(r.Last) > 0 {
		err = errors.New("the range ends before it starts")
	}
	return r, err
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
		if text[i] == ':' && from+to != "" && (from == "" || startsWithYear(from)) && (to == "" || startsWithYear(to) && !strings.Contains(to[:min(len(to), 10)], ":")) {
			return from, to, true
		}
	}
	return "", "", false
}
