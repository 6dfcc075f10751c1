package cf

import (
	"path"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// This file lets other options name their sources as time_from does.

// MatchTime returns where a pattern with no * ends, if it fits a text from start on.
// The pattern may be only a part of a time, such as %m%d.
func MatchTime(text string, start int, pattern string) (end int, ok bool) {
	const leapYear = 2000
	for _, unpadded := range []bool{false, true} {
		m := newMatch(text[start:], Standard)
		m.date.Year, m.unpadded = leapYear, unpadded
		if !m.consume(pattern) {
			continue
		}
		end = len(text) - len(m.rest)
		return end, !unpadded || cutsNumber(text, start)+cutsNumber(text, end) == 0
	}
	return 0, false
}

// ParseTime reads a text that a pattern fits from its start to its end.
func ParseTime(text, pattern string) (Time, bool) {
	t, end, ok := matchAt(text, 0, pattern, true)
	return t, ok && end == len(text)
}

// FindVariable returns the variable of a path such as NAME or GROUP/NAME.
func FindVariable(root *ingestor.Dataset, at string) (*ingestor.Variable, error) {
	return findVariable([]*ingestor.Dataset{root}, at)
}

// FindAttribute returns the attribute of a path such as NAME, GROUP/NAME or VARIABLE/NAME.
// Text comes without the padding that writers leave around it.
func FindAttribute(root *ingestor.Dataset, at string) (any, error) {
	if _, err := attributeText([]*ingestor.Dataset{root}, at); err != nil {
		return nil, err
	}
	group, name := descend(root, at)
	value := group.Attrs[name]
	if owner := group.Variable(path.Dir(name)); owner != nil {
		value = owner.Attrs[path.Base(name)]
	}
	if text, isText := value.(string); isText {
		return strings.Trim(text, padding), nil
	}
	return value, nil
}
