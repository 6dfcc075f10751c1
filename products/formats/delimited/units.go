package delimited

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// isHeading reports whether a row below the header belongs to it: a rule, units, or
// the further row in which data loggers name each column's statistic.
func (m *sample) isHeading(row, below int, s *settings) (bool, error) {
	r := m.records[row]
	if below > 0 && m.fits(r) && isStatistics(r) {
		return true, nil
	}
	if s.UnitsRow != nil {
		return *s.UnitsRow && below == 0, nil
	}
	if below == 0 && strings.Trim(strings.Join(r.values, ""), "-=+|: ") == "" {
		return true, nil // or dashes, for columns with no unit
	}
	if below == 0 && len(r.values) > 1 && m.fits(r) && m.isPlainlyUnits(row) {
		return true, nil
	}
	if m.gap > 0 && !m.fits(r) { // blanks cannot mark a column with no unit
		return below == 0 && len(r.values) < m.width && len(r.values) > 1 && m.isUnits(r) && !slices.ContainsFunc(r.values, looksTyped), nil
	}
	typed, labels := m.tally(r)
	if !m.fits(r) || labels == 0 || typed > count(r.values, isScale) {
		return false, nil
	}
	named := false
	for column, value := range r.values[:min(len(r.values), m.width)] {
		named = named || !m.typed[column] && !isMissing(value)
		if m.typed[column] && (strings.HasPrefix(value, "<") || strings.HasPrefix(value, ">")) && strings.ContainsAny(value, "0123456789") {
			return false, nil // a limit of detection
		}
		if m.typed[column] && vote(value) < 0 && slices.ContainsFunc(m.records[row+1:], func(other record) bool {
			return column < len(other.values) && other.values[column] == value && slices.ContainsFunc(other.values, looksTyped)
		}) {
			return false, nil // a word for missing, such as M
		}
	}
	terse := labels < 2 || distinctNames(r.values) < 3
	switch {
	case below > 0:
		return typed == 0 && !named && (r.values[0] == "" || labels > 1), nil
	case m.isUnits(r):
		return true, nil
	case typed > 0 || terse && !m.isUnlikeRows(row):
		return false, nil
	case named || terse:
		return false, fmt.Errorf("line %d has words where numbers follow; set units_row=true if they are units, units_row=false if they are data, or header_row=%[1]d", m.lineOf(row))
	}
	return true, nil
}

var unitPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\[(].*[\])]$|[°%/²³µ^]|(?i:^deg|^(utc|gmt|units?|count|percent|celsius|kelvin|met(er|re)s?|seconds?|minutes?|hours?|days?|knots|yyyy.*|hh:?mm.*)$)|` +
		`^[kmcdhnuMG]?(m|s|g|K|C|F|Pa|W|Wh|J|V|A|Hz|l|L|bar|mol|S|t|h)[23]?([ .].*)?$|^(ppm|ppb|psu|PSU|ft|in|mb|kt|mph|min|yr|mo|dy|hr|mn|dB|dBZ|NTU|rad|dbar|DBAR|ITS-90|PSS-78|TS|RN|EUR|USD|\d+[sdn])$`)
})

// isUnits reports whether at least half of a row's values are known units.
func (m *sample) isUnits(r record) bool {
	filled := count(r.values, func(value string) bool { return !isMissing(value) })
	return filled > 0 && 2*count(r.values, func(value string) bool { return !isMissing(value) && unitPattern().MatchString(value) }) >= filled+oneIf(filled == 2)
}

// isUnlikeRows reports whether every cell of a row could be a name, and none is like those below it.
func (m *sample) isUnlikeRows(row int) bool {
	values := m.records[row].values
	for column, value := range values[:min(len(values), m.width)] {
		if m.typed[column] && !m.isOnlyWord(row, column) || strings.ContainsAny(value, "0123456789") || value != "" && m.recurs(column, value) {
			return false
		}
	}
	return m.width > 1
}

// isPlainlyUnits recognises a row of units with no help from numbers below it, which
// a file with no rows lacks. Single letters do not count, since they are codes too.
func (m *sample) isPlainlyUnits(row int) bool {
	r := m.records[row]
	known := func(value string) bool { return unitPattern().MatchString(value) }
	if m.delimiter == '\t' && isFieldFormats(r) || r.values[0] == "TS" && r.values[1] == "RN" {
		return true
	}
	return row+1 == len(m.records) && m.isUnits(r) && (r.values[0] == "" || known(r.values[0])) &&
		!slices.ContainsFunc(r.values, func(value string) bool { return looksTyped(value) && !isScale(value) }) &&
		slices.ContainsFunc(r.values, func(value string) bool { return len(value) > 1 && !isDigit(value[0]) && known(value) })
}

// isStatistics recognises the row in which a data logger says how it made each column.
func isStatistics(r record) bool {
	words := []string{"", "Smp", "Avg", "Min", "Max", "Tot", "Std", "WVc", "TMn", "TMx", "SMM", "Hst", "Cov", "Med"}
	return r.values[0] == "" && !slices.ContainsFunc(r.values, func(value string) bool { return !slices.Contains(words, value) })
}

// isScale reports whether a value is the unit of a pure number, as 1e-3 is of salinity.
func isScale(value string) bool {
	return value == "1" || value == "0.001" || strings.HasPrefix(strings.ToLower(value), "1e-")
}

// isFieldFormats recognises the widths and types below the header of a USGS RDB file, such as 15s.
func isFieldFormats(r record) bool {
	return !slices.ContainsFunc(r.values, func(value string) bool {
		letter := strings.TrimLeft(value, "0123456789")
		return letter == value || letter != "s" && letter != "d" && letter != "n"
	})
}

// unitsIn returns a heading's units, unless it holds none or their columns are unknown.
func (m *sample) unitsIn(r record) []string {
	if m.gap > 0 && !m.fits(r) || isFieldFormats(r) {
		return nil
	}
	return r.values
}

// namesIndex reports whether a row only names the first column, as pandas does below several levels of names.
func (m *sample) namesIndex(row int) bool {
	r := m.records[row]
	return m.width > 2 && m.fits(r) && strings.Join(r.values[1:], "") == "" && m.isOnlyWord(row, 0)
}
