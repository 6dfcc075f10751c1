package delimited

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
)

// maxTitleRows is how many rows that look like data may still lie above a header.
const maxTitleRows = 40

func (m *sample) firstRow() int {
	return slices.IndexFunc(m.records, func(r record) bool { return !r.comment })
}

func (m *sample) lineOf(record int) int { return 1 + countLines(m.text[:m.records[record].start]) }

// findHeader returns the index of the header, or -1 if there is none. It is the
// row with the most different names above the first row of data.
func (m *sample) findHeader() (int, error) {
	header, names, data := -1, 0, -1
	for i, r := range m.records {
		if !m.fits(r) || r.comment {
			continue
		}
		typed, labels := m.tally(r)
		distinct, named := distinctNames(r.values), names*2 > m.width
		if typed > labels || typed > 0 && named && m.width > 2 {
			if data < 0 {
				data = i
			}
			// Spreadsheets pad the notes above a table with empty cells.
			if named || r.values[len(r.values)-1] != "" || i > data+maxTitleRows {
				break
			}
		} else if typed*2 <= labels && (distinct > names || distinct == names && m.supersedes(i, header)) && (!named || m.leadsToData(i)) {
			header, names, data = i, distinct, -1
		}
		if !slices.Contains(m.typed, true) && names*2 > m.width {
			return header, m.checkAbove(header)
		}
	}
	if header < 0 || names*2 <= m.width && m.commentedHeader() >= 0 {
		return m.findOddHeader(data)
	}
	if m.lacksNames(header) {
		return m.findOddHeader(header)
	}
	return header, m.checkBelow(header, data)
}

// lacksNames reports whether a row has only missing values above numbers, as a row of data may.
func (m *sample) lacksNames(row int) bool {
	r := m.records[row]
	typed, labels := m.tally(r)
	index := r.values[0] == "" && !slices.Contains(m.typed[1:], true)
	return typed+labels == 0 && slices.Contains(m.typed, true) && !index
}

// leadsToData reports whether data begins below a row, after its units at most.
func (m *sample) leadsToData(row int) bool {
	return slices.ContainsFunc(m.records[row+1:min(len(m.records), row+4)], func(r record) bool {
		typed, labels := m.tally(r)
		return typed > labels
	})
}

// supersedes reports whether a row of as many names as an earlier one is the header, and that one a note.
func (m *sample) supersedes(later, earlier int) bool {
	r := m.records[later]
	if _, labels := m.tally(r); earlier < 0 || labels == 0 || later == earlier+1 && m.isUnits(r) {
		return false
	}
	first := m.records[earlier].values[0]
	return r.afterBlank && (later > earlier+1 || m.width <= 2 && strings.Contains(first, " ")) || strings.HasSuffix(first, ":") ||
		m.width == 2 && !slices.Contains(m.typed, false)
}

// checkBelow guards against a small table of notes above the real one.
func (m *sample) checkBelow(header, data int) error {
	for i := data + 1; data >= 0 && i < min(len(m.records), data+3); i++ {
		r := m.records[i]
		typed, labels := m.tally(r)
		if typed == 0 && labels > 2 && m.fits(r) && distinctNames(r.values) > labels*2/3 && !slices.Equal(r.values, m.records[header].values) {
			return fmt.Errorf("lines %d and %d both look like the header; choose one with header_row", m.lineOf(header), m.lineOf(i))
		}
	}
	return nil
}

// checkAbove guards a table of text alone, whose first row looks like any other.
func (m *sample) checkAbove(header int) error {
	names := m.records[header].values
	if count(m.records[header+1:], func(r record) bool { return !slices.Equal(r.values, names) && sharesValue(r.values, names) }) > 1 {
		return m.headerOrRow(header)
	}
	if header == 0 || m.records[header].afterBlank {
		return nil
	}
	above := m.records[header-1]
	rival := distinctNames(above.values) > 1 && !m.fits(above) || header-m.firstRow() >= len(m.records)-header && header-m.firstRow() > 1
	if above.comment {
		rival = len(above.values) == m.width && (m.width > 2 || !strings.Contains(strings.Join(above.values, ""), " "))
	}
	if rival {
		return fmt.Errorf("line %d has %s and line %d has %d, and either may be the header; mend the file, or set delimiter or header_row",
			m.lineOf(header-1), english.Plural(len(above.values), "field", ""), m.lineOf(header), m.width)
	}
	return nil
}

func sharesValue(a, b []string) bool {
	for i := range min(len(a), len(b)) {
		if a[i] != "" && a[i] == b[i] {
			return true
		}
	}
	return false
}

// commentedHeader finds a header among the last comments above the rows.
func (m *sample) commentedHeader() int {
	header, first := -1, m.firstRow()
	for i := first - 1; i >= 0 && m.fits(m.records[i]) && m.width > 1; i-- {
		// Names may be numbers, such as frequencies, beside several that are not.
		if typed, labels := m.tally(m.records[i]); typed > 0 && (labels < 4 || looksTyped(m.records[i].values[0])) {
			break
		}
		if header < 0 || m.isUnits(m.records[header]) {
			header = i
		}
	}
	return header
}

// findOddHeader handles a table with no plain row of names above its data.
func (m *sample) findOddHeader(data int) (int, error) {
	first := m.firstRow()
	if header := m.commentedHeader(); header >= 0 {
		return header, nil
	}
	data = max(data, first)
	values := m.records[data].values
	if isYearHeader(values) || data == first && m.isNumberedHeader(first) {
		return data, nil
	}
	if data == first+1 && m.isNumberedHeader(first) {
		return first, nil
	}
	if data > first {
		for data--; data > first && !m.records[data].afterBlank && len(m.records[data-1].values) > 1; {
			data--
		}
		if m.fits(m.records[data]) {
			return -1, m.headerOrRow(data)
		}
		return -1, fmt.Errorf("line %d has %s, but %s have %d; mend the file, or set delimiter or header_row",
			m.lineOf(data), english.Plural(len(m.records[data].values), "field", ""), m.linesOfWidth(), m.width)
	}
	for column, value := range values {
		if vote(value) < 0 && !m.recurs(column, value) {
			return -1, m.headerOrRow(data)
		}
	}
	// pandas numbers the columns that have no name, and a matrix has an empty corner.
	if m.width > 2 && (countsFromZero(values) || values[0] == "" && !m.recurs(0, "") && !slices.Contains(values[1:], "")) {
		return -1, m.headerOrRow(data)
	}
	return -1, nil
}

func (m *sample) headerOrRow(row int) error {
	return fmt.Errorf("line %d may be the header or a row; set header_row=%[1]d, or header_row=0 if there is none", m.lineOf(row))
}

// isNumberedHeader recognises a header whose names are numbers, such as depths, by its
// first cell: a word above numbers or times, or the empty name of a pandas index.
func (m *sample) isNumberedHeader(row int) bool {
	r := m.records[row]
	if m.width < 2 || !m.fits(r) || row+1 == len(m.records) {
		return false
	}
	if r.values[0] == "" {
		return countsFromZero(r.values[1:]) && !m.recurs(0, "")
	}
	return m.isOnlyWord(row, 0) && distinctNames(r.values) >= m.width
}

// isOnlyWord reports whether a cell is a word, and no other follows in its column of
// numbers or times. Shorter ones, and those with digits, are flags such as ND or <0.5.
func (m *sample) isOnlyWord(row, column int) bool {
	value := m.records[row].values[column]
	_, infinite := parseInfinity([]byte(value))
	return m.typed[column] && len(value) > 2 && vote(value) < 0 && !infinite && !strings.ContainsFunc(value, unicode.IsDigit) &&
		!slices.ContainsFunc(m.records[row+1:], func(r record) bool {
			return len(r.values) == m.width && vote(r.values[column]) < 0 && slices.ContainsFunc(r.values, looksTyped)
		})
}

func countsFromZero(values []string) bool {
	for i, value := range values {
		if value != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

func (m *sample) linesOfWidth() string {
	first := slices.IndexFunc(m.records, func(r record) bool { return !r.comment && len(r.values) == m.width })
	return fmt.Sprintf("line %d and its like", m.lineOf(first))
}

// recurs reports whether a column holds a value more than once.
func (m *sample) recurs(column int, value string) bool {
	return count(m.records, func(r record) bool { return column < len(r.values) && r.values[column] == value }) > 1
}

// isYearHeader recognises the header of a table with a column for each year.
func isYearHeader(values []string) bool {
	years, previous := 0, 0
	for _, value := range values {
		if !looksTyped(value) {
			continue
		}
		year, _ := strconv.Atoi(value)
		if year < 1700 || year > 2200 || year <= previous {
			return false
		}
		years, previous = years+1, year
	}
	return years > 1 && years < len(values)
}

// distinctNames counts different values. An index column often has no name, so it counts too.
func distinctNames(values []string) int {
	names := slices.Compact(slices.Sorted(slices.Values(values)))
	if len(names) > 0 && names[0] == "" && (values[0] != "" || slices.Contains(values[1:], "")) {
		return len(names) - 1
	}
	return len(names)
}
