package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// MaxColumns bounds a table's width.
const MaxColumns = 50_000

// layout is where a file's table lies and how its rows are split.
type layout struct {
	dialect
	width int
	// names and units may be shorter than width.
	names, units []string
	// start is where the rows begin.
	start int
	// headerText and unitsText are those lines as they stand.
	headerText, unitsText string
	firstTyped            bool
	totals                string
	// doubt says why the header is uncertain, and ends the read if this layout is chosen.
	doubt error
}

// The likelier of two dialects that explain a file equally well comes first.
var dialects = []dialect{{delimiter: '\t'}, {delimiter: ';'}, {delimiter: ','}, {delimiter: '|'}, {gap: 1}, {gap: 2}}

// findLayout reads a file's head, which ends with a line end.
func findLayout(text []byte, whole bool, s *settings) (*layout, error) {
	if len(text) == 0 && whole {
		return &layout{}, nil
	} else if len(text) == 0 {
		return nil, fmt.Errorf("line 1 is longer than %d MiB", MaxRowSize>>20)
	}
	candidates, start := s.dialects, 0
	if line, next := lineAt(text, 0); len(line) == 5 && bytes.EqualFold(line[:4], []byte("sep=")) { // Excel's hint
		if start = next; candidates == nil && line[4] != '"' {
			candidates = []dialect{{delimiter: line[4]}}
		}
	}
	if s.HeaderRow != nil && *s.HeaderRow > 0 {
		start = 0
		for range *s.HeaderRow - 1 {
			if _, start = lineAt(text, start); start == len(text) {
				return nil, fmt.Errorf("header_row=%d is past the head of the file", *s.HeaderRow)
			}
		}
	}
	found := chooseDialect(text, start, candidates, s)
	if found.width == 0 && !whole {
		return nil, fmt.Errorf("no table was found in the first %d lines", countLines(text))
	}
	found.totals = s.TotalsRow
	if found.width > MaxColumns {
		return nil, fmt.Errorf("the table has %d columns; the limit is %d", found.width, MaxColumns)
	}
	return found, found.doubt
}

func chooseDialect(text []byte, start int, candidates []dialect, s *settings) *layout {
	detected := candidates == nil
	if detected {
		candidates = dialects
	}
	var samples []*sample
	best := 0
	for _, d := range candidates {
		if d.gap == 0 && d != oneColumn && bytes.IndexByte(text[start:], d.delimiter) < 0 {
			continue
		}
		// Words are split at blanks only where that brings out numbers.
		if m := newSample(d, text, start); m.width > 0 && (!detected || d.gap == 0 || slices.Contains(m.typed, true) || len(m.records) == 1) {
			samples, best = append(samples, m), max(best, m.score)
		}
	}
	single := sync.OnceValue(func() *sample { return newSample(oneColumn, text, start) })
	var chosen *layout
	var top []int
	for _, m := range samples {
		if m.score*2 < best {
			continue
		}
		found := m.layout(text, s)
		rank := []int{rankOf(found.names != nil && found.doubt == nil), rankOf(m.gap == 0), m.score, rankOf(m.gap == 0) * m.width}
		if slices.Compare(rank, top) > 0 && !(detected && m.splitsValues(found, single)) {
			chosen, top = found, rank
		}
	}
	if chosen == nil {
		chosen = single().layout(text, s)
		if detected && chosen.doubt == nil && len(chosen.names) == 1 {
			chosen.doubt = checkIsTable(chosen.names[0])
		}
	}
	return chosen
}

func rankOf(good bool) int {
	if good {
		return 1
	}
	return 0
}

// splitsValues reports whether the table has one column, whose decimal commas or
// times only look like two.
func (m *sample) splitsValues(found *layout, single func() *sample) bool {
	if m.width > 3 || m.gap == 0 && m.delimiter != ',' || found.names != nil && found.doubt == nil && m.gap == 0 {
		return false
	}
	if m.gap > 0 {
		last := m.records[len(m.records)-1].values
		return len(last) > 1 && strings.Contains(last[1], ":") && single().typed[0] && found.doubt != nil
	}
	return m.width == 2 && found.doubt != nil && len(m.records[0].values) == 1 && single().typed[0]
}

func checkIsTable(heading string) error {
	if strings.HasPrefix(heading, "<") || strings.HasPrefix(heading, "{") || strings.HasPrefix(heading, "[") || strings.Count(heading, " ") > 4 {
		return fmt.Errorf("no table was found: the file begins with %q; leave it out, or set delimiter and header_row", shorten(heading))
	}
	return nil
}

// layout finds the header, the units and the first row.
func (m *sample) layout(text []byte, s *settings) *layout {
	found := &layout{dialect: m.dialect, width: m.width, start: len(text)}
	if m.width == 0 {
		return found // nothing but comments
	}
	header := 0
	switch {
	case s.HeaderRow == nil:
		header, found.doubt = m.findHeader(text)
	case *s.HeaderRow == 0:
		header = -1
	default:
		m.takeHeaderAt(text, *s.HeaderRow)
	}
	if header < 0 {
		found.start = m.records[m.firstRow()].start
		found.firstTyped = m.typed[0]
		return found
	}
	r := m.records[header]
	found.names, found.start, found.headerText = r.values, r.next, lineText(text, r)
	if found.firstTyped = m.typed[0]; !m.fits(r) {
		found.width = len(r.values) // the first row that differs will be reported
	}
	for below, row := range m.records[header+1 : min(len(m.records), header+3)] {
		if !m.isHeading(row, below, s) {
			break
		}
		if found.start = row.next; below == 0 {
			found.units, found.unitsText = row.values, lineText(text, row)
		}
	}
	return found
}

func lineText(text []byte, r record) string {
	return string(bytes.TrimRight(text[r.start:r.next], "\r\n"))
}

// takeHeaderAt makes the sample's first line its first record, even if it is one of many comments.
func (m *sample) takeHeaderAt(text []byte, line int) {
	start := 0
	for range line - 1 {
		_, start = lineAt(text, start)
	}
	if m.records[0].start != start && m.records[0].comment {
		_, next := lineAt(text, start)
		m.records = slices.Insert(m.records, 0, record{start: start, next: next, comment: true})
		m.splitComments(text)
	}
	if len(m.records[0].values) == 0 {
		m.records[0].values = []string{""}
	}
}

func (m *sample) firstRow() int {
	return slices.IndexFunc(m.records, func(r record) bool { return !r.comment })
}

// findHeader returns the index of the header, or -1 if there is none.
func (m *sample) findHeader(text []byte) (int, error) {
	lineOf := func(i int) int { return 1 + countLines(text[:m.records[i].start]) }
	header, best, data := -1, 0, -1
	for i, r := range m.records {
		if !m.fits(r) || r.comment {
			continue
		}
		typed, labels := m.tally(r)
		distinct := distinctNames(r.values)
		if typed > labels && distinct*2 > m.width || typed > 0 && best*2 > m.width && m.width > 2 {
			data = i
			break
		}
		// Of two rows of two, the first is often a key and its value.
		later := distinct == best && (r.afterBlank && labels > 0 && !m.isUnits(r) || m.width <= 2 && labels == m.width && !m.isUnits(r) && (m.width == 2 || strings.Contains(m.records[header].values[0], " ")))
		if typed*2 <= labels && (distinct > best || header >= 0 && later) {
			header, best = i, distinct
		}
		if !slices.Contains(m.typed, true) && best*2 > m.width {
			return header, m.checkAbove(header, lineOf)
		}
	}
	if header < 0 || best*2 <= m.width && m.commentedHeader() >= 0 {
		return m.findOddHeader(data, lineOf)
	}
	for i := data + 1; data >= 0 && i < min(len(m.records), data+3); i++ {
		r := m.records[i]
		if typed, labels := m.tally(r); typed == 0 && labels > 2 && m.fits(r) && distinctNames(r.values) > labels*2/3 && !slices.Equal(r.values, m.records[header].values) {
			return header, fmt.Errorf("lines %d and %d both look like the header; choose one with header_row", lineOf(header), lineOf(i))
		}
	}
	return header, nil
}

// checkAbove guards a table of text alone, whose first row looks like any other.
func (m *sample) checkAbove(header int, lineOf func(int) int) error {
	if header == 0 || m.records[header].afterBlank {
		return nil
	}
	above := m.records[header-1]
	if !above.comment && distinctNames(above.values) > 1 && !m.fits(above) || above.comment && len(above.values) == m.width && m.width > 2 {
		return fmt.Errorf("line %d has %s and line %d has %d, and either may be the header; mend the file, or set header_row",
			lineOf(header-1), plural(len(above.values), "field"), lineOf(header), m.width)
	}
	return nil
}

// commentedHeader finds a header among the last comments above the rows.
func (m *sample) commentedHeader() int {
	header, first := -1, m.firstRow()
	for i := first - 1; i >= 0 && m.fits(m.records[i]) && m.width > 1; i-- {
		if typed, _ := m.tally(m.records[i]); typed > 0 {
			break
		}
		if header < 0 || m.isUnits(m.records[header]) {
			header = i
		}
	}
	return header
}

// findOddHeader handles a table with no plain row of names above its data.
func (m *sample) findOddHeader(data int, lineOf func(int) int) (int, error) {
	first := m.firstRow()
	if header := m.commentedHeader(); header >= 0 {
		return header, nil
	}
	data = max(data, first)
	values := m.records[data].values
	if isYearHeader(values) {
		return data, nil
	}
	if data > first {
		for data--; data > first && !m.records[data].afterBlank && len(m.records[data-1].values) > 1; {
			data--
		}
		return -1, fmt.Errorf("line %d has %s, but %s have %d; mend the file, or set delimiter or header_row",
			lineOf(data), plural(len(m.records[data].values), "field"), m.linesOfWidth(lineOf), m.width)
	}
	for column, value := range values {
		if vote(value) < 0 && !m.recurs(column, value) {
			return -1, fmt.Errorf("line %d may be the header or a row; set header_row=%[1]d, or header_row=0 if there is none", lineOf(data))
		}
	}
	return -1, nil
}

func (m *sample) linesOfWidth(lineOf func(int) int) string {
	first := slices.IndexFunc(m.records, func(r record) bool { return !r.comment && len(r.values) == m.width })
	return fmt.Sprintf("line %d and its like", lineOf(first))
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

// isHeading reports whether a row below the header belongs to it: units, or the
// further row in which data loggers name each column's statistic.
func (m *sample) isHeading(r record, below int, s *settings) bool {
	if s.UnitsRow != nil {
		return *s.UnitsRow && below == 0
	}
	typed, labels := m.tally(r)
	if !m.fits(r) || labels == 0 || typed > count(r.values, func(value string) bool { return value == "1" }) {
		return false
	}
	for column, value := range r.values[:min(len(r.values), m.width)] {
		if m.typed[column] && vote(value) < 0 && count(m.records, func(other record) bool {
			typed, _ := m.tally(other)
			return typed > 0 && column < len(other.values) && other.values[column] == value && other.start != r.start
		}) > 0 {
			return false // a word for missing, such as M
		}
	}
	if below > 0 {
		return typed == 0 && (r.values[0] == "" || m.typed[0] && labels > 1)
	}
	return m.isUnits(r) || typed == 0 && labels > 1 && distinctNames(r.values) > 2
}

var unitPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\[(].*[\])]$|[°%/²³µ^]|(?i:^deg|^(utc|gmt|units?|count|percent|celsius|kelvin|met(er|re)s?|seconds?|minutes?|hours?|days?|knots|yyyy.*|hh:?mm.*)$)|` +
		`^[kmcdhnuMG]?(m|s|g|K|C|F|Pa|W|Wh|J|V|A|Hz|l|L|bar|mol|S|t|h)[23]?([ .].*)?$|^(ppm|ppb|psu|PSU|ft|in|mb|kt|mph|min|yr|mo|dy|hr|mn|dB|dBZ|NTU|rad|TS|RN|EUR|USD)$`)
})

// isUnits reports whether at least half of a row's values are known units.
func (m *sample) isUnits(r record) bool {
	filled := count(r.values, func(value string) bool { return !isMissing(value) })
	return filled > 0 && 2*count(r.values, func(value string) bool { return !isMissing(value) && unitPattern().MatchString(value) }) >= filled+rankOf(filled == 2)
}

// columnName is the name of a column that has none.
func columnName(index int) string { return "column_" + strconv.Itoa(index+1) }

// uniqueNames names every column, and numbers those that repeat a name.
func (l *layout) uniqueNames() []string {
	names, taken := make([]string, l.width), map[string]bool{}
	for i := range names {
		name := ""
		if i < len(l.names) {
			name = strings.TrimSpace(l.names[i])
		}
		name = cmp.Or(name, columnName(i))
		names[i] = name
		for n := 2; taken[names[i]] || names[i] != name && slices.Contains(l.names, names[i]); n++ {
			names[i] = name + "_" + strconv.Itoa(n)
		}
		taken[names[i]] = true
	}
	return names
}

func shorten(value string) string {
	if runes := []rune(value[:min(len(value), 200)]); len(runes) > 40 {
		return string(runes[:40]) + "…"
	}
	return value
}

var errNotText = errors.New("is not valid text in this encoding; set encoding, such as encoding=windows-1252")
