package cf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// TimeOptions say where an item's time is, when the conventions do not.
type TimeOptions struct {
	TimeDim  string `option:"time_dim" help:"The dimension to append along. By default it is found by the CF conventions."`
	TimeFrom string `option:"time_from" shapes:"hint" help:"Where each file's time is: variable:NAME, attribute:NAME, or filename:PATTERN with strftime fields, such as filename:%Y%m%d. Join the parts of a time with +, as in variable:year+month+day."`
}

// Axis is the times that a dataset holds, in the source's order. None is Missing.
type Axis struct {
	// Variable holds the times. It is nil if they come from an attribute or the item's name.
	Variable *ingestor.Variable
	// Dim is the source's dimension that the times lie along, or "" for a single time without one.
	Dim      string
	Calendar Calendar
	Times    []Time
	// Given reports that time_from supplied the times.
	Given bool
}

// MaxTimes is the longest Axis.
const MaxTimes = 1 << 25

// ErrMissingTime is returned for a time axis that has a missing value.
var ErrMissingTime = errors.New("a time is missing")

// FindAxis returns the time axis of a dataset or of one of its groups, or nil if
// it has none. name is the item's. An attribute that time_from names is also
// looked for in the parents, which are the groups that enclose this one.
func (o TimeOptions) FindAxis(group *ingestor.Dataset, name string, parents ...*ingestor.Dataset) (*Axis, error) {
	if o.TimeFrom != "" {
		return o.givenAxis(group, name, parents)
	}
	if v := group.Variable(group.Time); v != nil && (o.TimeDim == "" || slices.Contains(v.Dims, o.TimeDim)) {
		return axisOf(v)
	}
	for _, v := range o.candidates(group) {
		axis, err := axisOf(v)
		if IsCoordinate(v) || o.TimeDim != "" {
			return axis, err
		}
		// The times of scattered observations are data, not an axis.
		if err == nil && increasing(axis.Times) {
			return axis, nil
		}
		if unreadable := new(readError); errors.As(err, unreadable) {
			return nil, err
		}
	}
	if o.TimeDim != "" && hasDim(group, o.TimeDim) {
		return nil, fmt.Errorf("time_dim=%s: no variable along it has units such as \"days since 2000-01-01\"; "+
			"add --time-from too", o.TimeDim)
	}
	return nil, nil
}

// candidates lists the variables that could be the time axis, the likeliest first.
func (o TimeOptions) candidates(group *ingestor.Dataset) []*ingestor.Variable {
	var found []*ingestor.Variable
	for _, v := range group.Variables {
		if len(v.Dims) > 1 || !IsTime(v) {
			continue
		}
		switch {
		case o.TimeDim != "":
			if slices.Contains(v.Dims, o.TimeDim) || v.Name == o.TimeDim {
				found = append(found, v)
			}
		case likelihood(v) > 0:
			found = append(found, v)
		}
	}
	if len(found) > 1 || len(found) == 1 && !IsCoordinate(found[0]) {
		for _, v := range group.Variables {
			bounds := cmp.Or(v.Attrs.Text("bounds"), v.Attrs.Text("climatology"))
			found = slices.DeleteFunc(found, func(other *ingestor.Variable) bool { return other.Name == bounds })
		}
	}
	slices.SortStableFunc(found, func(a, b *ingestor.Variable) int { return likelihood(b) - likelihood(a) })
	return found
}

func likelihood(v *ingestor.Variable) int {
	name, score := strings.ToLower(v.Name), 0
	add := func(points int, evidence bool) {
		if evidence {
			score += points
		}
	}
	add(32, IsCoordinate(v))
	add(16, name == "time")
	add(6, strings.EqualFold(v.Attrs.Text("axis"), "T"))
	add(6, v.Attrs.Text("standard_name") == "time")
	add(2, strings.Contains(name, "time"))
	add(1, len(v.Dims) == 0)
	add(-3, aboutTheFile(name))
	return score
}

// aboutTheFile reports whether a lower-case name dates the file rather than its data.
func aboutTheFile(name string) bool {
	stems := []string{"creat", "process", "production", "modif", "updat", "issued", "history", "generat", "file"}
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(name, stem) })
}

// IsCoordinate reports whether a variable labels the dimension of its own name.
func IsCoordinate(v *ingestor.Variable) bool { return len(v.Dims) == 1 && v.Dims[0] == v.Name }

func hasDim(group *ingestor.Dataset, dim string) bool {
	return slices.ContainsFunc(group.Variables, func(v *ingestor.Variable) bool { return slices.Contains(v.Dims, dim) })
}

func increasing(times []Time) bool {
	for i := 1; i < len(times); i++ {
		if times[i-1].Compare(times[i]) >= 0 {
			return false
		}
	}
	return true
}

// readError is a failure of the source, as opposed to values that are not times.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

func axisOf(v *ingestor.Variable) (*Axis, error) {
	axis := &Axis{Variable: v}
	switch {
	case len(v.Dims) > 1:
		return nil, fmt.Errorf("%s has %d dimensions, and a time axis has one", v.Name, len(v.Dims))
	case len(v.Dims) == 1 && v.Shape[0] > MaxTimes:
		return nil, fmt.Errorf("%s has %d times, and the limit is %d", v.Name, v.Shape[0], MaxTimes)
	case len(v.Dims) == 1:
		axis.Dim = v.Dims[0]
	}
	read := axis.readDates
	if IsTime(v) {
		read = axis.readCounts
	}
	if err := read(v); err != nil {
		return nil, err
	}
	if i := slices.Index(axis.Times, Missing); i >= 0 {
		return nil, fmt.Errorf("%s: %w, at index %d; add --time-from to take it from elsewhere",
			v.Name, ErrMissingTime, i)
	}
	return axis, nil
}

func (a *Axis) readCounts(v *ingestor.Variable) error {
	units, err := UnitsOf(v.Attrs)
	if err != nil {
		return fmt.Errorf("%s: %w", v.Name, err)
	}
	raw, err := ReadRaw(v)
	if err != nil {
		return readError{err}
	}
	a.Calendar, a.Times = units.Calendar, make([]Time, len(raw)/v.Type.Size())
	if err := units.Decode(a.Times, raw, EncodingOf(v.Type, WithDefaultFill(v.Type, v.Attrs))); err != nil {
		return fmt.Errorf("%s: %w", v.Name, err)
	}
	return nil
}
