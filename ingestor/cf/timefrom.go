package cf

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// CheckTimeFrom refuses a malformed time_from. A template calls it from its Validate.
func (o TimeOptions) CheckTimeFrom() error {
	source, argument, _ := strings.Cut(o.TimeFrom, ":")
	switch {
	case o.TimeFrom == "":
		return nil
	case source == "filename":
		if err := CheckTimePattern(argument); err != nil {
			return fmt.Errorf("time_from: %w", err)
		}
		return nil
	case (source == "variable" || source == "attribute") && argument != "":
		return nil
	}
	return fmt.Errorf("time_from=%s: want variable:NAME, attribute:NAME or filename:PATTERN", o.TimeFrom)
}

func (o TimeOptions) givenAxis(group *ingestor.Dataset, name string, parents []*ingestor.Dataset) (*Axis, error) {
	if err := o.CheckTimeFrom(); err != nil {
		return nil, err
	}
	scopes := append([]*ingestor.Dataset{group}, parents...)
	axis, err := &Axis{Calendar: Standard, Times: make([]Time, 1)}, error(nil)
	switch source, argument, _ := strings.Cut(o.TimeFrom, ":"); source {
	case "variable":
		axis, err = variablesAxis(scopes, argument)
	case "attribute":
		axis.Times[0], err = attributeTime(scopes, argument)
	default:
		var found bool
		if axis.Times[0], found = FindTime(name, argument); !found {
			err = fmt.Errorf("the name holds no such date%s", trySuggestion(group, name))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("time_from=%s: %w", o.TimeFrom, err)
	}
	if axis.Dim == "" {
		axis.Dim = o.singleStepDim(group)
	}
	axis.Given = true
	return axis, nil
}

// singleStepDim finds the time dimension of length one that a file with no time of its own may still have.
func (o TimeOptions) singleStepDim(group *ingestor.Dataset) string {
	for _, v := range group.Variables {
		for d, dim := range v.Dims {
			if v.Shape[d] == 1 && (dim == o.TimeDim || o.TimeDim == "" && strings.EqualFold(dim, "time")) {
				return dim
			}
		}
	}
	return ""
}

func trySuggestion(group *ingestor.Dataset, name string) string {
	if suggestion := SuggestTimeFrom(group, name); suggestion != "" {
		return "; try --time-from " + suggestion
	}
	return ""
}

// descend follows the groups that start a slash-separated path, and returns the rest of it.
func descend(group *ingestor.Dataset, path string) (*ingestor.Dataset, string) {
	head, rest, nested := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	for _, child := range group.Groups {
		if nested && child.Name == head {
			return descend(child, rest)
		}
	}
	return group, strings.TrimPrefix(path, "/")
}

// variablesAxis reads the times of one variable, or of several that + joins.
func variablesAxis(scopes []*ingestor.Dataset, paths string) (*Axis, error) {
	if v, err := findVariable(scopes, paths); err == nil && !isPacked(v) {
		return axisOf(v)
	}
	var parts []timePart
	for term := range strings.SplitSeq(paths, "+") {
		path, pattern, _ := strings.Cut(term, "=")
		v, err := findVariable(scopes, path)
		if err != nil {
			return nil, err
		}
		own, err := partsOf(v, pattern)
		if err != nil {
			return nil, err
		}
		parts = append(parts, own...)
	}
	return joinParts(parts)
}

// partPaths returns what a time_from may name: all of its argument, or each part without its pattern.
func partPaths(argument string) []string {
	paths := []string{argument}
	for term := range strings.SplitSeq(argument, "+") {
		path, _, _ := strings.Cut(term, "=")
		paths = append(paths, path)
	}
	return slices.Compact(paths)
}

func findVariable(scopes []*ingestor.Dataset, path string) (*ingestor.Variable, error) {
	var names []string
	for _, scope := range scopes {
		group, name := descend(scope, path)
		if v := group.Variable(name); v != nil {
			return v, nil
		}
		for _, v := range group.Variables {
			names = append(names, v.Name)
		}
	}
	return nil, fmt.Errorf("there is no variable %s%s", path, ingestor.DidYouMean(path, names))
}

// readDates takes times from text, or from numbers such as 20240131.
func (a *Axis) readDates(v *ingestor.Variable) (err error) {
	if a.Calendar, err = ParseCalendar(v.Attrs.Text("calendar")); err != nil {
		return fmt.Errorf("%s: %w", v.Name, err)
	}
	texts, err := dateTexts(v)
	if err != nil {
		return err
	}
	a.Times = make([]Time, len(texts))
	for i, text := range texts {
		if a.Times[i], err = a.Calendar.Parse(text); err != nil {
			return fmt.Errorf("%s: %w", v.Name, err)
		}
	}
	return nil
}

func dateTexts(v *ingestor.Variable) ([]string, error) {
	if v.Type == ingestor.String {
		return ReadText(v)
	}
	values, err := ReadFloats(v)
	texts := make([]string, len(values))
	absolute := strings.HasPrefix(v.Attrs.Text("units"), "day as %Y%m%d") // CDO's, with the fraction of a day
	for i, value := range values {
		if day, fraction := math.Modf(value); absolute && day > 0 {
			seconds := int(math.Round(fraction * secondsPerDay))
			texts[i] = fmt.Sprintf("%08.0f %02d:%02d:%02d", day, seconds/3600, seconds/60%60, seconds%60)
			continue
		}
		if value < 1000 || value != math.Trunc(value) {
			return nil, fmt.Errorf("%s has no units such as \"days since 2000-01-01\", "+
				"and %v is not a date such as 20240131", v.Name, value)
		}
		texts[i] = strconv.FormatFloat(value, 'f', 0, 64)
	}
	return texts, err
}

// attributeTime reads NAME, GROUP/NAME or VARIABLE/NAME, or several of these that + joins.
func attributeTime(scopes []*ingestor.Dataset, paths string) (Time, error) {
	var parts []timePart
	var texts []string
	for term := range strings.SplitSeq(paths, "+") {
		path, pattern, _ := strings.Cut(term, "=")
		text, err := attributeText(scopes, path)
		if err != nil {
			return Time{}, err
		}
		texts = append(texts, text)
		parts = append(parts, timePart{name: path, pattern: pattern, texts: []string{text}})
	}
	// The usual case is a whole time, or a date and a time of day as people write them.
	t, err := Standard.Parse(strings.Join(texts, " "))
	isPlain := !strings.Contains(paths, "=") && !slices.ContainsFunc(parts[1:], timePart.isOneField)
	if err == nil && isPlain {
		return t, nil
	}
	axis, err := joinParts(parts)
	if err != nil {
		return Time{}, err
	}
	return axis.Times[0], nil
}

func attributeText(scopes []*ingestor.Dataset, path string) (string, error) {
	var names []string
	for _, scope := range scopes {
		group, name := descend(scope, path)
		attrs := group.Attrs
		if owner, rest, nested := strings.Cut(name, "/"); nested && group.Variable(owner) != nil {
			attrs, name = group.Variable(owner).Attrs, rest
		}
		if number, ok := Number(attrs, name); ok {
			return strconv.FormatFloat(number, 'f', -1, 64), nil
		}
		if value, ok := attrs[name]; ok {
			return strings.Trim(fmt.Sprint(value), "[]"+padding), nil
		}
		names = slices.AppendSeq(names, maps.Keys(attrs))
	}
	slices.Sort(names)
	return "", fmt.Errorf("there is no attribute %s%s", path, ingestor.DidYouMean(path, names))
}
