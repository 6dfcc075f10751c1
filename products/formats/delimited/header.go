package delimited

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// The header is the line of words above the first numbers. Lines above it are notes, and those below it are rows,
// so a row can be lost only to a wrong header. Each rule here needs evidence for that reason, and refuses without it.

// maxHeadingRows is how many lines the names, units and statistics of the columns can take.
const maxHeadingRows = 3

// top is the record at which the table begins. A weak header is likely but not proven, and gets a warning.
type top struct {
	row            int
	isHeader, weak bool
}

// findTop finds the header, or else the first row.
func (m *sample) findTop() (top, error) {
	if !slices.Contains(m.typed, true) {
		return m.findTopOfText()
	}
	data := m.firstData()
	first := m.startOfRun(data)
	header := m.bestNames(data)
	if header < first && m.takeCommentedHeader(first) {
		return top{row: first, isHeader: true}, nil
	}
	// A small table of notes may lie above the real one.
	upper := max(header, first)
	for row := upper + 1; row < min(len(m.records), data+1+maxHeadingRows); row++ {
		r := m.records[row]
		typed, words := tally(r.values, m.typed)
		isNames := typed == 0 && words > 2 && countNames(r) >= words && !slices.Equal(r.values, m.records[upper].values)
		if isNames && anyTyped(m.records[row-1].values) {
			return top{}, fmt.Errorf("lines %d and %d both look like the header; set --header-row to one of them",
				m.lineOf(upper), m.lineOf(row))
		}
	}
	if header < 0 {
		return m.findTopOfRows(first)
	}
	mayBeRow := func(r record) bool {
		_, words := tally(r.values, m.typed)
		return m.isData(r) || words == 0 && !slices.Contains(r.values, "")
	}
	if m.hasFlag(header) || slices.ContainsFunc(m.records[min(first, header):header], mayBeRow) {
		return top{}, m.headerOrRow(header)
	}
	return m.judgeHeader(header)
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
	first, rest := r.values[0], strings.Join(r.values[min(2, len(r.values)):], "")
	isLabel := m.typed[0] && !hasDigit(first) && (len(first) > 2 || words > 1) // ND and <0.5 are flags.
	isPadded := m.width > 2 && rest == ""
	isNote := (isLabel || isPadded) && isWord(first)
	return typed > 0 && !isNote && m.fits(r)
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
		mayBeNames := m.fits(r) && !m.isData(r) && (words > 0 || namesIndex) && (row >= first || 2*names > m.width)
		switch {
		case !mayBeNames || names == 0 || header >= 0 && row == header+1 && m.isUnits(r):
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
	different := slices.Compact(slices.Sorted(slices.Values(r.values)))
	return count(different, isWord) + oneIf(r.values[0] == "" && !slices.Contains(r.values[1:], ""))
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
	below := m.records[min(first+1, len(m.records)-1)].values
	emptyCorner := values[0] == "" && m.width > 1 && !m.recurs(first, 0) && !slices.Contains(values[1:], "")
	numbered := numberedByPandas().MatchString(strings.Join(values, ","))
	if emptyCorner && numbered || isYears(values) && (first+1 == len(m.records) || !isYears(below)) {
		return m.judgeHeader(first)
	}
	mayBeNames := m.width > 2 && (emptyCorner || numbered)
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

// isYears recognises the header of a table with a column for each year.
func isYears(values []string) bool {
	years := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !looksTyped(value) })
	isYear := func(value string) bool { return len(value) == 4 && value >= "1700" && value <= "2200" }
	return len(years) > 1 && len(years) < len(values) && count(years, isYear) == len(years) && slices.IsSorted(years)
}

var (
	numberedByPandas = pattern(`^,?0(,1(,2(,.*)?)?)?$`)
	usualName        = pattern(`(?i)^(\w+_|(first|last|full|file) ?)?(id|key|name|code|type|kind|class|label|title|` +
		`value|text|note|comment|description|status|category|group|unit|source|url|path|file|email|address|` +
		`sample|model|method|column|variable|parameter|sensor|product|item|` +
		`station|site|place|location|city|state|region|country|species|colou?r|date|time|timestamp|day|year|depth)s?$`)
)

// findTopOfText deals with a table that has no numbers. Its first row is the header only if it has usual names
// of columns, or lacks in every column the digits or the capitals that all values below it have, if any.
func (m *sample) findTopOfText() (top, error) {
	isFull := func(r record) bool { return m.fits(r) && 2*count(r.values, isMissing) < m.width }
	row := max(slices.IndexFunc(m.records, isFull), slices.IndexFunc(m.records, m.fits))
	r := m.records[row]
	isRepeat := func(other record) bool { return len(other.values) != m.width || slices.Equal(other.values, r.values) }
	below := slices.DeleteFunc(slices.Clone(m.records[row+1:]), isRepeat)
	belowMisfit := row > 0 && len(m.records[row-1].values) > 1 && !m.fits(m.records[row-1])
	if !r.afterBlank && (belowMisfit || row > max(1, len(below))) {
		return top{}, m.widthsDiffer(row)
	}
	usual, unlike, firstIsUsual := 0, 0, false
	for column, name := range r.values[:min(len(r.values), m.width)] {
		isUsual := func(r record) bool { return usualName().MatchString(r.values[column]) }
		hasMore := func(r record) bool {
			return hasDigit(r.values[column]) || !hasUpper(name) && hasUpper(r.values[column])
		}
		if isUsual(r) && !slices.ContainsFunc(below, isUsual) {
			usual, firstIsUsual = usual+1, firstIsUsual || column == 0
		} else if len(below) == 0 || !hasDigit(name) && count(below, hasMore) == len(below) {
			unlike++
		}
	}
	certain := 2*usual > m.width || m.file.hasColumns(r.values, nil) || m.file.metadata.length > 0
	// In a table of one column, a line that comes again is as likely a value as the header of a joined file.
	isLoneValue := m.width == 1 && slices.Contains(m.columnBelow(row, 0), r.values[0])
	isLikely := (firstIsUsual || usual+unlike >= m.width) && !isLoneValue
	if !certain && !isLikely || m.tableHasNoNames(r.values) {
		return top{}, m.headerOrRow(row)
	}
	return top{row: row, isHeader: true, weak: !certain}, nil
}

// nameRowNames completes the header of R's write.table, which quotes its names and has none for the first column.
// That column has the names of the rows, which are quoted and unique.
func (m *sample) nameRowNames() {
	allQuoted := func(r record) bool { return strings.Count(m.textOf(r), `"`) >= 2*len(r.values) }
	header := &m.records[0]
	if len(m.records) < 2 || len(header.values) != m.width-1 || !allQuoted(*header) || m.fits(*header) {
		return
	}
	for row, r := range m.records[1:] {
		if len(r.values) != m.width || m.text[r.start] != '"' || m.recurs(row+1, 0) {
			return
		}
	}
	// A quoted title has a header below it, whose fields are all quoted.
	if second := m.records[1]; !allQuoted(second) || second.values[0] == "1" {
		header.values = slices.Insert(header.values, 0, "")
	}
}

func (m *sample) headerOrRow(row int) error {
	return fmt.Errorf("line %d may be the header or a row; add --header-row %[1]d, or --header-row 0 if there is none",
		m.lineOf(row))
}

func (m *sample) widthsDiffer(row int) error {
	return fmt.Errorf("line %d has %s, but line %d has %d; mend the file, or add --skip-rows %d "+
		"if all above line %[3]d is notes, or --delimiter if the fields are cut wrongly", m.lineOf(row-1),
		english.Plural(len(m.records[row-1].values), "field", ""), m.lineOf(row), len(m.records[row].values),
		m.lineOf(row)-1)
}
