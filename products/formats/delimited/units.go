package delimited

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

var (
	knownUnit = pattern(`^[\[(].*[\])]$|[°%/²³µ^]|(?i:^deg|^yyyy|^hh:?mm)|` +
		`^[kmcdhnuMG]?(m|s|g|K|C|F|Pa|W|Wh|J|V|A|Hz|l|L|bar|mol|S|t|h)[23]?([ .].*)?$|` +
		`(?i:^(utc|gmt|count|percent|celsius|kelvin|feet|cfs|psu|pp[mbt]v?|dbar|(unit|met(er|re)|volt|knot)s?)$)|` +
		`^((?i:second|minute|hour|day)s?|ft|in|mb|kt|mph|min|yr|mo|dy|hr|mn|dBZ?|NTU|rad|ITS-90|PSS-78|TS|RN|EUR|USD)$`)
	// A pure number has a unit such as 1e-3.
	scaleUnit = pattern(`^(1|0\.001|1[eE]-\d+)$`)
	// These lines are joined by commas. They are dashes, the field formats of USGS RDB, and a logger's statistics.
	decoration = pattern(`^[-=+|:, ]*$|^(\d+[sdn],?){2,}$|^(,(Smp|Avg|Min|Max|Tot|Std|WVc|TM[nx]|SMM|Hst|Cov|Med)?)+$`)
)

// readHeading takes the header at a row, and the lines below it that belong to it.
func (m *sample) readHeading(l *layout, header int) error {
	r := m.records[header]
	l.names, l.start, l.headerText = r.values, r.next, m.textOf(r)
	if !m.fits(r) {
		l.width = len(r.values) // The first row that differs will be reported.
	}
	for row := header + 1; row < min(len(m.records), header+maxHeadingRows); row++ {
		r := m.records[row]
		if given := m.file.Options.UnitsRow; given != nil && row == header+1 {
			if !*given {
				return nil
			}
		} else if isHeading, err := m.isHeading(row, l); !isHeading {
			return err
		}
		l.start = r.next
		if l.names[0] == "" && m.namesIndex(r) {
			l.names = slices.Concat(r.values[:1], l.names[1:])
		} else if row == header+1 {
			l.unitsText = m.textOf(r)
			// Blanks cannot mark a column with no unit, so a shorter line has units of unknown columns.
			isStatistics := m.file.metadata.isTOA5() && m.lineOf(row) == toa5HeadingLines
			if (m.gap == 0 || m.fits(r)) && !isStatistics && !decoration().MatchString(strings.Join(r.values, ",")) {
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
func (m *sample) isHeading(row int, l *layout) (bool, error) {
	r, first := m.records[row], m.records[row].values[0]
	if decoration().MatchString(strings.Join(r.values, ",")) || l.names[0] == "" && m.namesIndex(r) {
		return true, nil
	}
	if m.file.metadata.isTOA5() && m.lineOf(row) <= toa5HeadingLines && m.fits(r) && !anyTyped(r.values) {
		return true, nil
	}
	if !m.fits(r) {
		return m.gap > 0 && len(r.values) > 1 && len(r.values) < m.width && m.isUnits(r) && !anyTyped(r.values), nil
	}
	bare := make([]string, len(r.values))
	for column, value := range r.values {
		bare[column] = scaleUnit().ReplaceAllString(trimBrackets(value), "")
	}
	numbers, words := tally(bare, m.typed)
	// Codes are short or have digits, and a flag such as ND may fill several columns.
	isCode := func(value string) bool { return hasDigit(value) || len(value) <= 2 && isWord(value) }
	isTerse := (words < 2 || countNames(r) < 3) && slices.ContainsFunc(r.values, isCode) &&
		!slices.ContainsFunc(r.values, usualName().MatchString)
	switch {
	case numbers > 0 || m.hasFlag(row):
		return false, nil
	case !slices.Contains(m.typed, true): // With no rows below, units must be plain to see.
		isPlain := row+1 == len(m.records) && (first == "" || len(first) > 1 && knownUnit().MatchString(first))
		return m.width > 1 && m.isUnits(r) && !anyTyped(bare) && (isPlain || first == "TS"), nil
	case words > 0 && (m.isUnits(r) || m.file.hasColumns(l.names, r.values)):
		return true, nil
	case words > 1 && words == count(bare, isWord) && (l.unitsText != "" || isMissing(first)):
		l.remark = fmt.Sprintf("line %d has no value of data, and is taken for part of the header", m.lineOf(row))
		return true, nil
	case words == 0 || isTerse || m.width == 1 || l.unitsText != "" || m.isCommented(m.text[r.start:]):
		return false, nil
	}
	return false, fmt.Errorf("line %d has words where numbers follow; add --header-row %[1]d if they name the "+
		"columns, --units-row if they are units, or --units-row=false if they are data", m.lineOf(row))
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
	if c.units == "UTC" {
		c.zone = time.UTC
	}
}
