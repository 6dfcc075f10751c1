package timeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
)

// Holding is a holder and its times on each axis. An item's Detail in the log is
// a list of them: one, unless steps of an earlier version of the item were kept.
type Holding struct {
	*Holder
	Steps []Times `json:"steps"`
}

// Holdings reads an item's Detail, which includes the steps that are Missing.
func Holdings(record *chunkmanager.Item) ([]Holding, error) {
	var holdings []Holding
	if len(record.Detail) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(record.Detail, &holdings); err != nil {
		return nil, fmt.Errorf("the log's record of %s is damaged: %w", record.Name, err)
	}
	holdings = slices.DeleteFunc(holdings, func(h Holding) bool { return h.Holder == nil })
	for _, holding := range holdings {
		holding.URI, holding.Name = record.URI, record.Name
	}
	return holdings, nil
}

// On returns the times on one axis.
func (h Holding) On(axis int) Times {
	if axis < len(h.Steps) {
		return h.Steps[axis]
	}
	return nil
}

// IsEmpty reports whether there is no time on any axis.
func (h Holding) IsEmpty() bool {
	return !slices.ContainsFunc(h.Steps, func(times Times) bool { return len(times) > 0 })
}

// Countable reports whether a time is within 140,000 years of 1970, which leaves Micros room for arithmetic.
func Countable(t cf.Time) bool { return max(t.Seconds, -t.Seconds) < 1<<62/1_000_000 }

// Micros is a time in the units of an item's Missing ranges.
func Micros(t cf.Time) int64 { return t.Seconds*1e6 + int64(t.Nanos)/1e3 }

// Lacks reports whether ranges of an item's Missing include a time of a group's axis.
func Lacks(missing []chunkmanager.Range, group string, t cf.Time) bool {
	at := Micros(t)
	return slices.ContainsFunc(missing, func(r chunkmanager.Range) bool { return r.Group == group && r.Start <= at && at < r.End })
}

// Times are times in ascending order. In JSON each evenly spaced run of them is
// [seconds, nanoseconds, count, spacing in nanoseconds].
type Times []cf.Time

// Has reports whether a time is among them.
func (t Times) Has(time cf.Time) bool {
	_, found := slices.BinarySearchFunc(t, time, cf.Time.Compare)
	return found
}

// Union returns the times that are in any of several lists, and may be one of them.
func Union(lists ...Times) Times {
	if lists = slices.DeleteFunc(lists, func(t Times) bool { return len(t) == 0 }); len(lists) == 1 {
		return lists[0]
	}
	all := slices.Concat(lists...)
	slices.SortFunc(all, cf.Time.Compare)
	return slices.Compact(all)
}

// Without returns the times that fail a test.
func (t Times) Without(drop func(cf.Time) bool) Times {
	if !slices.ContainsFunc(t, drop) {
		return t
	}
	return slices.DeleteFunc(slices.Clone(t), drop)
}

// Ranges returns ranges for an item's Missing that hold just the times that pass a test.
func (t Times) Ranges(group string, missing func(cf.Time) bool) []chunkmanager.Range {
	var ranges []chunkmanager.Range
	open := false
	for _, time := range t {
		switch lacking := missing(time); {
		case lacking && open:
			ranges[len(ranges)-1].End = Micros(time) + 1
		case lacking:
			ranges, open = append(ranges, chunkmanager.Range{Group: group, Start: Micros(time), End: Micros(time) + 1}), true
		default:
			open = false
		}
	}
	return ranges
}

// longestSpacing is in seconds, and well within a time.Duration.
const longestSpacing = 1 << 32

// MarshalJSON writes the runs.
func (t Times) MarshalJSON() ([]byte, error) {
	runs := [][]int64{}
	for len(t) > 0 {
		run, count := []int64{t[0].Seconds, int64(t[0].Nanos)}, 1
		if len(t) > 1 && t[1].Seconds-t[0].Seconds < longestSpacing {
			spacing := time.Duration(t[1].Seconds-t[0].Seconds)*time.Second + time.Duration(t[1].Nanos-t[0].Nanos)
			for count < len(t) && t[count-1].Add(spacing) == t[count] {
				count++
			}
			run = append(run, int64(count), int64(spacing))
		}
		runs, t = append(runs, run), t[count:]
	}
	return json.Marshal(runs)
}

var errRun = errors.New("a run of steps or arrays is out of range")

// UnmarshalJSON is the reverse of MarshalJSON.
func (t *Times) UnmarshalJSON(text []byte) error {
	var runs [][4]int64
	if err := json.Unmarshal(text, &runs); err != nil {
		return err
	}
	for _, run := range runs {
		count := max(run[2], 1)
		if run[1] < 0 || run[1] >= 1e9 || count > MaxSteps-int64(len(*t)) || count > 1 && run[3] <= 0 {
			return errRun
		}
		at := cf.Time{Seconds: run[0], Nanos: int32(run[1])}
		if len(*t) > 0 && at.Compare((*t)[len(*t)-1]) <= 0 {
			return errRun
		}
		for *t = slices.Grow(*t, int(count)); count > 0; count-- {
			*t, at = append(*t, at), at.Add(time.Duration(run[3]))
		}
	}
	return nil
}

// Numbers is a set of numbers, kept as the bounds of half-open ranges in ascending order.
type Numbers []int

// NumbersOf returns the set of some numbers, which it sorts.
func NumbersOf(numbers []int) Numbers {
	slices.Sort(numbers)
	set := Numbers{}
	for _, n := range numbers {
		if last := len(set) - 1; last >= 0 && set[last] >= n {
			set[last] = n + 1
		} else {
			set = append(set, n, n+1)
		}
	}
	return set
}

// Has reports whether a number is in the set.
func (s Numbers) Has(n int) bool {
	bounds, _ := slices.BinarySearch(s, n+1)
	return bounds%2 == 1
}

// With returns the set with some numbers put in (true) or taken out (false).
func (s Numbers) With(changes map[int]bool) Numbers {
	var members []int
	for i := 0; i+1 < len(s); i += 2 {
		for n := s[i]; n < s[i+1]; n++ {
			if _, changed := changes[n]; !changed {
				members = append(members, n)
			}
		}
	}
	for n, member := range changes {
		if member {
			members = append(members, n)
		}
	}
	return NumbersOf(members)
}
