package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/firecube/firecube/products/formats/delimited/internal/kernel"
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
	// typed marks the columns that mostly hold numbers or times.
	typed []bool
	// spans are the columns' places in a line, if blanks line them up.
	spans []cell
	// fillValues are what the file's own metadata declares missing, by column.
	fillValues []string
	// remark tells of a row above the header that could have been one too.
	remark string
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
	if bytes.HasPrefix(text, []byte("PK\x03\x04")) || bytes.HasPrefix(text, []byte("\xd0\xcf\x11\xe0")) {
		return nil, errors.New("it is a workbook or an archive, not text; save it as CSV")
	}
	candidates, start := s.dialects, 0
	if line, next := lineAt(text, 0); len(line) == 5 && bytes.EqualFold(line[:4], []byte("sep=")) { // Excel's hint
		if start = next; candidates == nil && line[4] != '"' {
			candidates = []dialect{{delimiter: line[4]}}
		}
	}
	start = max(start, endOfMetadata(text))
	declared, err := readDeclarations(text)
	if s.HeaderRow == nil && err != nil {
		return nil, err
	} else if s.HeaderRow == nil {
		start = max(start, declared.header)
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
	found.fillValues = declared.fillValues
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
		d.percent = text[0] == '%' && bytes.Contains(text[:min(len(text), 1000)], []byte("\n%"))
		if d.gap == 0 && !d.isOneColumn() && bytes.IndexByte(text[start:], d.delimiter) < 0 {
			continue
		}
		m := newSample(d, text, start)
		if m.tooWide && m.width == 0 && (d.gap == 0 || len(samples) == 0) {
			return &layout{width: MaxColumns, doubt: fmt.Errorf("the table has more than %d columns, which is the limit", MaxColumns)}
		}
		// Words are split at blanks only where that brings out numbers.
		if m.width > 0 && (!detected || d.gap == 0 || slices.Contains(m.typed, true) || len(m.records) == 1) {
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
		found := m.layout(s)
		rank := []int{oneIf(found.names != nil && found.doubt == nil), oneIf(m.gap == 0), m.score, oneIf(!slices.Contains(m.typed, false)), oneIf(m.gap == 0) * m.width}
		if slices.Compare(rank, top) > 0 && (!detected || !m.splitsValues(found, single)) {
			chosen, top = found, rank
		}
	}
	if chosen == nil {
		chosen = single().layout(s)
		if detected && chosen.doubt == nil && len(chosen.names) == 1 {
			chosen.doubt = checkIsTable(chosen.names[0])
		}
	}
	return chosen
}

func oneIf(condition bool) int { return kernel.OneIf(condition) }

// splitsValues reports whether the table has one column, whose decimal commas or
// times only look like two.
func (m *sample) splitsValues(found *layout, single func() *sample) bool {
	if m.width > 3 || m.gap == 0 && m.delimiter != ',' || found.names != nil && found.doubt == nil && m.gap == 0 {
		return false
	}
	if m.gap > 0 {
		return found.doubt != nil && shapeOfTime(strings.Join(m.records[len(m.records)-1].values, " ")).layout != ""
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
func (m *sample) layout(s *settings) *layout {
	found := &layout{dialect: m.dialect, width: m.width, typed: m.typed, start: len(m.text)}
	if m.width == 0 {
		return found // nothing but comments
	}
	if below := m.layoutBelowPreamble(s); below != nil {
		return below
	}
	header := 0
	switch {
	case s.HeaderRow == nil:
		header, found.doubt = m.findHeader()
	case *s.HeaderRow == 0:
		header = -1
	default:
		m.takeHeaderAt(*s.HeaderRow)
	}
	if header < 0 {
		found.start = m.records[m.firstRow()].start
		found.spans = m.findSpans(found.start)
		return found
	}
	r := m.records[header]
	if slices.ContainsFunc(m.records[:header], m.isRival) {
		found.remark = fmt.Sprintf("line %d is taken for the header, and the lines above it for notes; header_row chooses another", m.lineOf(header))
	}
	found.names, found.start, found.headerText = r.values, r.next, m.lineText(r)
	if !m.fits(r) {
		found.width = len(r.values) // the first row that differs will be reported
	}
	for below, row := range m.records[header+1 : min(len(m.records), header+3)] {
		if r.values[0] == "" && m.namesIndex(header+1+below) {
			found.names, found.start = slices.Concat(row.values[:1], r.values[1:]), row.next
			break
		}
		heading, doubt := m.isHeading(header+1+below, below, s)
		if found.doubt = cmp.Or(found.doubt, doubt); !heading {
			break
		}
		if found.start = row.next; below == 0 {
			found.units, found.unitsText = m.unitsIn(row), m.lineText(row)
		}
	}
	if found.width == m.width {
		found.spans = m.findSpans(found.start)
	}
	return found
}

func (m *sample) lineText(r record) string {
	return string(bytes.TrimRight(m.text[r.start:r.next], "\r\n"))
}

// takeHeaderAt makes the sample's first line its first record, even if it is one of many comments.
func (m *sample) takeHeaderAt(line int) {
	start, text := 0, m.text
	for range line - 1 {
		_, start = lineAt(text, start)
	}
	if m.records[0].start != start && m.records[0].comment {
		_, next := lineAt(text, start)
		m.records = slices.Insert(m.records, 0, record{start: start, next: next, comment: true})
		m.splitComments()
	}
	if len(m.records[0].values) == 0 {
		m.records[0].values = []string{""}
	}
}

// columnName is the name of a column that has none.
func columnName(index int) string { return "column_" + strconv.Itoa(index+1) }

// uniqueNames names every column, and numbers those that repeat a name.
func (l *layout) uniqueNames() []string {
	names, given, repeats := make([]string, l.width), map[string]bool{}, map[string]int{}
	for i := range names {
		if i < len(l.names) {
			names[i] = strings.TrimSpace(l.names[i])
		}
		names[i] = cmp.Or(names[i], columnName(i))
		given[names[i]] = true
	}
	for i, name := range names {
		if repeats[name]++; repeats[name] == 1 {
			continue
		}
		for ; given[name+"_"+strconv.Itoa(repeats[name])]; repeats[name]++ {
		}
		names[i] = name + "_" + strconv.Itoa(repeats[name])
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
