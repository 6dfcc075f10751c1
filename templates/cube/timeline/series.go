package timeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/firecube/firecube/ingestor/cf"
)

// longestSpacing is in seconds, and well within a time.Duration.
const longestSpacing = 1 << 32

// series is evenly spaced times.
type series struct {
	first, last cf.Time
	count       int64
	spacing     time.Duration
}

// extend adds a later time, unless that would break the spacing.
func (s *series) extend(next cf.Time) bool {
	seconds := next.Seconds - s.last.Seconds
	switch {
	case s.count == 0:
		s.first = next
	case s.count == 1 && seconds < longestSpacing:
		s.spacing = time.Duration(seconds)*time.Second + time.Duration(next.Nanos-s.last.Nanos)
	case s.count == 1 || s.last.Add(s.spacing) != next:
		return false
	}
	s.last = next
	s.count++
	return true
}

func (s *series) appendTo(text []byte) []byte {
	numbers := []int64{int64(s.first.Nanos), s.count, int64(s.spacing)}
	if s.count == 1 {
		numbers = numbers[:1]
	}
	text = strconv.AppendInt(append(text, '['), s.first.Seconds, 10)
	for _, number := range numbers {
		text = strconv.AppendInt(append(text, ','), number, 10)
	}
	return append(text, ']')
}

// Spell writes ascending times as the JSON of Times, with no need for a list of them.
func Spell(times iter.Seq[cf.Time]) json.RawMessage {
	text := []byte{'['}
	var current series
	for next := range times {
		if !current.extend(next) {
			text = append(current.appendTo(text), ',')
			current = series{first: next, last: next, count: 1}
		}
	}
	if current.count > 0 {
		text = current.appendTo(text)
	}
	return append(text, ']')
}

// MarshalJSON writes the evenly spaced series.
func (t Times) MarshalJSON() ([]byte, error) { return Spell(slices.Values(t)), nil }

var errSeries = errors.New("a series of times is out of range or out of order")

// UnmarshalJSON is the reverse of MarshalJSON.
func (t *Times) UnmarshalJSON(text []byte) error {
	// Both lists are allocated once, since growing them would leave several times their size as garbage.
	all := make([][4]int64, 0, bytes.Count(text, []byte("],"))+1)
	if err := json.Unmarshal(text, &all); err != nil {
		return err
	}
	var total int64
	for _, numbers := range all {
		count := max(numbers[2], 1)
		if count > MaxSteps-total {
			return errSeries
		}
		total += count
	}
	times := slices.Grow(Times(nil), int(total))
	for _, numbers := range all {
		seconds, nanos, count, spacing := numbers[0], numbers[1], max(numbers[2], 1), numbers[3]
		at := cf.Time{Seconds: seconds, Nanos: int32(nanos)}
		ascends := (count == 1 || spacing > 0) && (len(times) == 0 || at.Compare(times.Last()) > 0)
		if nanos < 0 || nanos >= 1e9 || !ascends {
			return errSeries
		}
		for range count {
			times = append(times, at)
			at = at.Add(time.Duration(spacing))
		}
	}
	*t = times
	return nil
}
