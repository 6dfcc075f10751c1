package delimited

import (
	"fmt"
	"slices"
	"strings"
)

var (
	knownUnit = pattern(`^[\[(].*[\])]$|[°%/²³µ^]|^[kmcdhnuMG]?(m|s|g|K|C|F|Pa|W|Wh|J|V|A|Hz|l|L|bar|mol|S|t|h)[23]?([ .].*)?$|` +
		`(?i:^deg|^(utc|gmt|units?|count|percent|celsius|kelvin|met(er|re)s?|seconds?|minutes?|hours?|days?|knots)$)|` +
		`(?i:^(yyyy.*|hh:?mm.*|pp[mbt]v?|psu|dbar|volts?|feet|cfs|inch(es)?)$)|` +
		`^(ft|in|mb|kt|mph|min|yr|mo|dy|hr|mn|dB|dBZ|NTU|rad|ITS-90|PSS-78|TS|RN|EUR|USD)$`)
	// A pure number has a unit such as 1e-3.
	scaleUnit = pattern(`^(1|0\.001|1[eE]-\d+)$`)
	// These lines are joined by commas. They are dashes, the field formats of USGS RDB, and a logger's statistics.
	decoration = pattern(`^[-=+|:, ]*$|^\d+[sdn](,\d+[sdn])+$|^(,(Smp|Avg|Min|Max|Tot|Std|WVc|TMn|TMx|SMM|Hst|Cov|Med)?)+$`)
)

// readHeading takes the header at a row, and the lines below it that belong to it.
func (m *sample) readHeading(l *layout, header int, f *file) error {
	r := m.records[header]
	l.names, l.start, l.headerText = r.values, r.next, m.textOf(r)
	if !m.fits(r) {
		l.width = len(r.values) // The first row that differs will be reported.
	}
	for row := header + 1; row < min(len(m.records), header+maxHeadingRows); row++ {
		r, isUnits := m.records[row], f.Options.UnitsRow
		if isUnits == nil || row > header+1 {
			found, err := m.isHeading(row, l, f.table())
			if err != nil {
				return err
			}
			isUnits = &found
		}
		if !*isUnits {
			return nil
		}
		l.start = r.next
		if l.names[0] == "" && m.namesIndex(r) {
			l.names = slices.Concat(r.values[:1], l.names[1:])
		} else if row == header+1 {
			l.unitsText = m.textOf(r)
			// Blanks cannot mark a column with no unit, so a shorter line has units of unknown columns.
			if (m.gap == 0 || m.fits(r)) && !decoration().MatchString(strings.Join(r.values, ",")) {
				l.units = r.values
			}
		}
	}
	return nil
}

// namesIndex reports whether a record only names the first column, as pandas does below several levels of names.
func (m *sample) namesIndex(r record) bool {
	return m.width > 2 && m.typed[0] && isWord(r.values[0]) && strings.Join(r.values[1:], "") == ""
}

// isHeading reports whether a record below the header is no row. Words that may be units, names or data are an error.
func (m *sample) isHeading(row int, l *layout, table storedTable) (bool, error) {
	r := m.records[row]
	if decoration().MatchString(strings.Join(r.values, ",")) || l.names[0] == "" && m.namesIndex(r) {
		return true, nil
	}
	if !m.fits(r) {
		return m.gap > 0 && len(r.values) > 1 && len(r.values) < m.width && m.isUnits(r) && !anyTyped(r.values), nil
	}
	var words []string
	hasText := false
	for column, value := range r.values[:min(len(r.values), m.width)] {
		isNumber := looksTyped(trimBrackets(value)) && !scaleUnit().MatchString(trimBrackets(value))
		switch {
		case !m.typed[column]:
			hasText = hasText || !isMissing(value)
		case isNumber || isWord(value) && m.recurs(row, column):
			return false, nil
		case isWord(value) && !slices.Contains(words, value):
			words = append(words, value)
		}
	}
	switch {
	case len(words) == 0:
		// A file with no rows has no numbers to go by. Single letters do not count there, since they are codes too.
		isLong := func(value string) bool {
			return len(value) > 1 && !hasDigit(value[:1]) && knownUnit().MatchString(value)
		}
		return !slices.Contains(m.typed, true) && m.width > 1 && m.isUnits(r) && slices.ContainsFunc(r.values, isLong) &&
			(r.values[0] == "TS" || row+1 == len(m.records) && (r.values[0] == "" || isLong(r.values[0]))), nil
	case m.isUnits(r) || table.hasUnits(l.names, r.values):
		return true, nil
	case len(words) > 1 && !hasText && (l.unitsText != "" || isMissing(r.values[0])):
		return true, nil
	case anyTyped(r.values) || m.width == 1 || l.unitsText != "" || m.isCommented(m.text[r.start:r.next]):
		return false, nil
	case len(words) == 1 && (len(words[0]) <= 2 || slices.ContainsFunc(r.values, hasDigit)):
		return false, nil
	}
	return false, fmt.Errorf("line %d has words where numbers follow; set header_row=%[1]d if they name the columns, "+
		"units_row=true if they are units, or units_row=false if they are data", m.lineOf(row))
}

// isUnits reports whether at least half of a record's values are known units, and both if it has two.
func (m *sample) isUnits(r record) bool {
	filled, known := 0, 0
	for column, value := range r.values {
		isText := m.fits(r) && column < m.width && !m.typed[column] && slices.Contains(m.typed, true)
		mayBeCode := isText && len(value) == 1 && value != "%"
		filled += oneIf(!isMissing(value))
		known += oneIf(!isMissing(value) && !mayBeCode && knownUnit().MatchString(value))
	}
	return known > 0 && 2*known >= filled+oneIf(filled == 2)
}

func trimBrackets(units string) string {
	if n := len(units); n > 2 && (units[0] == '[' || units[0] == '(') && strings.IndexAny(units, "])") == n-1 {
		return units[1 : n-1]
	}
	return units
}

func (c *column) setUnits(units string) {
	if !isMissing(units) && strings.Trim(units, "-=+:") != "" {
		c.units = trimBrackets(units)
	}
}
