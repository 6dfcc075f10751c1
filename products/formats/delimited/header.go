package delimited

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// The header is the line of words above the first numbers. Lines above it are notes, and those below it are rows,
// so a row can be lost only to a wrong header. Each rule here needs evidence for that reason, and refuses without it.

// maxHeadingRows is how many lines the names, units and statistics of the columns can take.
const maxHeadingRows = 3

// top is where the table begins among the records.
type top struct {
	row      int
	isHeader bool
	// weak is set if no numbers below the header prove it to be one.
	weak bool
}

// findTop finds the header, or else the first row.
func (m *sample) findTop(table storedTable) (top, error) {
	if !slices.Contains(m.typed, true) {
		return m.findTopOfText(table)
	}
	data := m.firstData()
	first := m.startOfRun(data)
	header := m.bestNames(data)
	if header < first && m.takeCommentedHeader(first) {
		return top{row: first, isHeader: true}, nil
	}
	for row, upper := data+1, max(header, first); row < min(len(m.records), data+1+maxHeadingRows); row++ {
		r := m.records[row]
		typed, words := tally(r.values, m.typed)
		if typed == 0 && words > 2 && countNames(r) == m.width && !slices.Equal(r.values, m.records[upper].values) {
			return top{}, fmt.Errorf("lines %d and %d both look like the header; set header_row to one of them",
				m.lineOf(upper), m.lineOf(row))
		}
	}
	if header < 0 {
		return m.findTopOfRows(first)
	}
	if m.hasFlag(header) || slices.ContainsFunc(m.records[min(first, header):header], m.isData) {
		return top{}, m.headerOrRow(header)
	}
	typed, _ := tally(m.records[header].values, m.typed)
	return top{header, true, typed > 0 && !usualName().MatchString(m.records[header].values[0])}, nil
}

// hasFlag reports whether a word in a column of numbers comes again below, as M for missing does.
func (m *sample) hasFlag(row int) bool {
	for column, value := range m.records[row].values {
		if column < m.width && m.typed[column] && isWord(value) && m.recurs(row, column) {
			return true
		}
	}
	return false
}

// isData reports whether a record has a number or time where the table has them, and is no note such as "Height,75".
func (m *sample) isData(r record) bool {
	typed, words := tally(r.values, m.typed)
	if first := r.values[0]; isWord(first) {
		isLabel := m.typed[0] && !hasDigit(first) && (len(first) > 2 || words > 1) // ND and <0.5 are flags.
		isPadded := m.width > 2 && typed == 1 && strings.Join(r.values[min(2, len(r.values)):], "") == ""
		return typed > 0 && m.fits(r) && !isLabel && !isPadded
	}
	return typed > 0 && m.fits(r)
}

// firstData passes over a lone line of data among notes, which has the table's width by chance.
func (m *sample) firstData() int {
	for row, r := range m.records {
		below := m.records[row+1 : min(row+3, len(m.records))]
		leadsOn := len(below) == 0 || m.fits(below[0]) && slices.ContainsFunc(below, m.isData)
		if m.isData(r) && (leadsOn || row > 0 && m.fits(m.records[row-1])) {
			return row
		}
	}
	return len(m.records)
}

// startOfRun goes up from a row while the records have the table's width.
func (m *sample) startOfRun(row int) int {
	for row > 0 && m.fits(m.records[row-1]) {
		row--
	}
	return min(row, len(m.records)-1)
}

// bestNames returns the record above the data that has the most names, or -1.
// Of two with as many, the later one wins only if it is set apart, leads to the data and is plainly names.
func (m *sample) bestNames(data int) int {
	header, most, first := -1, 0, m.startOfRun(data)
	for row, r := range m.records[:data] {
		names := countNames(r)
		_, words := tally(r.values, m.typed)
		namesIndex := r.values[0] == "" && !slices.Contains(m.typed[1:], true)
		switch {
		case !m.fits(r) || m.isData(r) || names == 0 || words == 0 && !namesIndex || row < first && 2*names <= m.width:
		case header >= 0 && row == header+1 && m.isUnits(r):
		case names > most:
			header, most = row, names
		case names == most && data-row <= maxHeadingRows && m.isSetApart(row):
			belowProse := strings.Contains(m.textOf(m.records[header]), " ") && !strings.Contains(m.textOf(r), " ")
			if words > 1 || belowProse || usualName().MatchString(r.values[0]) {
				header = row
			}
		}
	}
	return header
}

// isSetApart reports whether a record follows a note, or a blank line in a file that has none between its rows.
func (m *sample) isSetApart(row int) bool {
	above, below := m.records[row-1], m.records[min(row+1, len(m.records)-1)]
	isNote := !m.fits(above) || anyTyped(above.values) || strings.HasSuffix(above.values[0], ":")
	return isNote || m.records[row].afterBlank && !below.afterBlank
}

// countNames counts a record's different words. An index column often has no name, so it counts too.
func countNames(r record) int {
	names := slices.DeleteFunc(slices.Clone(r.values), func(value string) bool { return value == "" || looksTyped(value) })
	slices.Sort(names)
	return len(slices.Compact(names)) + oneIf(r.values[0] == "" && !slices.Contains(r.values[1:], ""))
}

// takeCommentedHeader makes records of the names, and any units, in the last comments above a row.
func (m *sample) takeCommentedHeader(row int) bool {
	comments := m.commentsAbove(row)
	isHeading := func(i int) bool { return i >= 0 && m.width > 1 && m.fits(comments[i]) && !m.isData(comments[i]) }
	header := len(comments) - 1
	if !isHeading(header) {
		return false
	}
	if isHeading(header-1) && m.isUnits(comments[header]) {
		header--
	}
	m.records = slices.Insert(m.records, row, comments[header:]...)
	return true
}

// findTopOfRows deals with a table that has no words above its numbers. Its names may still be numbers.
func (m *sample) findTopOfRows(first int) (top, error) {
	values := m.records[first].values
	// A line of about the table's width may be its header or a broken row.
	if first > 0 && (!m.areNotes(first) || 2*len(m.records[first-1].values) >= m.width) {
		return top{}, m.widthsDiffer(first)
	}
	emptyCorner := values[0] == "" && m.width > 1 && !m.recurs(first, 0) && !slices.Contains(values[1:], "")
	if isYears(values) || emptyCorner && countsFromZero(values[1:]) {
		return top{row: first, isHeader: true}, nil
	}
	mayBeNames := m.width > 2 && (emptyCorner || countsFromZero(values))
	below := m.records[min(first+1, len(m.records)-1)].values
	for column, value := range values {
		isCode := column < len(below) && hasDigit(value) && hasDigit(below[column]) && isWord(below[column])
		mayBeNames = mayBeNames || isWord(value) && !isCode && !m.recurs(first, column)
	}
	if mayBeNames {
		return top{}, m.headerOrRow(first)
	}
	return top{row: first}, nil
}

// areNotes reports whether none of the records above a row can be a row, whole or cut short.
func (m *sample) areNotes(row int) bool {
	mayBeRow := func(r record) bool { return m.isData(r) || !slices.ContainsFunc(r.values, isWord) }
	return !slices.ContainsFunc(m.records[:row], mayBeRow)
}

func countsFromZero(values []string) bool {
	next := -1
	return count(values, func(value string) bool { next++; return value == strconv.Itoa(next) }) == len(values)
}

// isYears recognises the header of a table with a column for each year.
func isYears(values []string) bool {
	years := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !looksTyped(value) })
	isYear := func(value string) bool { return len(value) == 4 && value >= "1700" && value <= "2200" }
	return len(years) > 1 && len(years) < len(values) && count(years, isYear) == len(years) && slices.IsSorted(years)
}

var usualName = pattern(`(?i)^(\w+_|(first|last|full|file) ?)?(id|key|name|code|type|kind|class|label|title|value|` +
	`text|note|comment|description|status|category|group|unit|source|url|path|file|email|address|station|site|` +
	`place|location|city|state|region|country|species|colou?r|date|time|timestamp|day|year|depth|variable)s?$`)

// findTopOfText deals with a table that has no numbers. Its first row is the header only if enough of
// its values are usual names of columns, or are written unlike all the values below them.
func (m *sample) findTopOfText(table storedTable) (top, error) {
	isFull := func(r record) bool { return m.fits(r) && 2*count(r.values, isFilled) > m.width }
	row := slices.IndexFunc(m.records, isFull)
	if row < 0 {
		row = slices.IndexFunc(m.records, m.fits)
	}
	r, below := m.records[row], m.records[row+1:]
	if row > 0 && !r.afterBlank && (row > max(1, len(below)) || len(m.records[row-1].values) > 1 && !m.fits(m.records[row-1])) {
		return top{}, m.widthsDiffer(row)
	}
	usual, unlike := 0, 0
	for column, value := range r.values[:min(len(r.values), m.width)] {
		anyBelow := func(test func(string) bool) bool {
			return slices.ContainsFunc(below, func(other record) bool {
				return column < len(other.values) && !slices.Equal(other.values, r.values) && test(other.values[column])
			})
		}
		usual += oneIf(usualName().MatchString(value) && !anyBelow(usualName().MatchString))
		unlike += oneIf(!anyBelow(func(other string) bool { return outline(other) == outline(value) }))
	}
	switch {
	case table.hasColumns(r.values) || 3*usual >= m.width:
		return top{row: row, isHeader: true}, nil
	case usual > 0 && 2*unlike >= m.width || unlike == m.width:
		return top{row: row, isHeader: true, weak: usual == 0}, nil
	}
	return top{}, m.headerOrRow(row)
}

// outline is how a value is written: with digits, or else with capitals, small letters or underscores.
func outline(value string) [4]bool {
	if hasDigit(value) {
		return [4]bool{true}
	}
	return [4]bool{false, value != strings.ToLower(value), value != strings.ToUpper(value), strings.Contains(value, "_")}
}

// nameRowNames completes the header of R's write.table, which quotes its names and has none for the first column.
// That column has the names of the rows, which are quoted and unique.
func (m *sample) nameRowNames() {
	allQuoted := func(r record) bool { return strings.Count(m.textOf(r), `"`) >= 2*len(r.values) }
	if len(m.records) < 2 || len(m.records[0].values) != m.width-1 || !allQuoted(m.records[0]) || m.fits(m.records[0]) {
		return
	}
	for row, r := range m.records[1:] {
		if len(r.values) != m.width || m.text[r.start] != '"' || m.recurs(row+1, 0) {
			return
		}
	}
	// A quoted title has a header below it, whose fields are all quoted.
	if second := m.records[1]; !allQuoted(second) || second.values[0] == "1" {
		m.records[0].values = slices.Insert(m.records[0].values, 0, "")
	}
}

func (m *sample) headerOrRow(row int) error {
	return fmt.Errorf("line %d may be the header or a row; set header_row=%[1]d, or header_row=0 if there is none",
		m.lineOf(row))
}

func (m *sample) widthsDiffer(row int) error {
	return fmt.Errorf("line %d has %s, but line %d has %d; mend the file, or set skip_rows=%d if all above line %[3]d "+
		"is notes, or delimiter if the fields are cut wrongly", m.lineOf(row-1),
		english.Plural(len(m.records[row-1].values), "field", ""), m.lineOf(row), m.width, m.lineOf(row)-1)
}
