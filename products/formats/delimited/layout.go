package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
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
	// headerText and unitsText are those lines as they stand, and lineAbove is the one above the header.
	headerText, unitsText, lineAbove string
	// typed marks the columns that mostly hold numbers or times.
	typed []bool
	// spans are the columns' places in a line, if blanks line them up.
	spans []cell
	// remark tells of lines that were not taken for rows, though they might be.
	remark string
	// doubt says why the header is uncertain, and ends the read if this layout is chosen.
	doubt error
}

// The likelier of two dialects that explain a file equally well comes first.
var dialects = []dialect{{delimiter: '\t'}, {delimiter: ';'}, commas, {delimiter: '|'}, {gap: 1}, {gap: 2}}

// linesAbove is how many lines the options or the file's metadata place above the table.
func (f *file) linesAbove() int {
	if row := f.Options.HeaderRow; row != nil && *row > 0 {
		return *row - 1
	} else if f.metadata.doubt != nil {
		return f.Options.SkipRows
	}
	return max(f.Options.SkipRows, f.metadata.length)
}

// findLayout reads a file's head, which ends with a line end.
func (f *file) findLayout(text []byte, whole bool) error {
	if f.metadata.doubt != nil && f.Options.SkipRows == 0 && f.Options.HeaderRow == nil {
		return f.metadata.doubt
	}
	candidates, skipped, start := f.settings.dialects, f.linesAbove(), 0
	if len(text) > 5 && bytes.EqualFold(text[:4], []byte("sep=")) && isLineEnd(text[5]) { // This is Excel's hint.
		skipped = max(skipped, 1)
		if candidates == nil && text[4] != '"' {
			candidates = []dialect{{delimiter: text[4]}}
		}
	}
	for ; skipped > 0 && start < len(text); skipped-- {
		_, start = lineAt(text, start)
	}
	if row := f.Options.HeaderRow; len(text) > 0 && (skipped > 0 || start == len(text) && row != nil && *row > 0) {
		return fmt.Errorf("the file has only %d lines; check --skip-rows and --header-row", countLines(text))
	}
	f.layout = f.chooseDialect(text, start, candidates)
	if f.width == 0 && !whole {
		return fmt.Errorf("no table was found in the first %d lines", countLines(text))
	}
	if declared := len(f.metadata.names); min(declared, f.width) > 0 && f.width != declared && f.width != declared+1 {
		return fmt.Errorf("its metadata declares %d columns, but rows have %d; put each on one line", declared, f.width)
	}
	return f.doubt
}

// chooseDialect detects the delimiter unless there is a candidate.
func (f *file) chooseDialect(text []byte, start int, candidates []dialect) *layout {
	detected := candidates == nil
	if detected {
		candidates = dialects
	}
	var samples []*sample
	bestScore := 0
	for _, d := range candidates {
		d.percent = bytes.HasPrefix(text, []byte("%")) && bytes.Contains(text[:min(len(text), 1000)], []byte("\n%"))
		if d.gap == 0 && !d.isOneColumn() && bytes.IndexByte(text[start:], d.delimiter) < 0 {
			continue
		}
		m := f.sample(d, text, start)
		if m.tooWide && m.width == 0 && (d.gap == 0 || len(samples) == 0) {
			return &layout{width: MaxColumns, doubt: fmt.Errorf("it has more columns than the limit, %d", MaxColumns)}
		}
		// Blanks lie within values if they give rows of several widths, and a delimiter gives rows of one.
		isEvenlyDelimited := func(other *sample) bool { return other.gap == 0 && other.isEven() }
		if d.gap > 0 && !m.isEven() && slices.ContainsFunc(samples, isEvenlyDelimited) {
			continue
		}
		// Words are split at blanks only where that brings out numbers.
		if m.width > 0 && (!detected || d.gap == 0 || slices.Contains(m.typed, true) || len(m.records) == 1) {
			samples, bestScore = append(samples, m), max(bestScore, m.score)
		}
	}
	var chosen *layout
	var bestRank []int
	for _, m := range slices.DeleteFunc(samples, func(m *sample) bool { return 2*m.score < bestScore }) {
		found := m.layout()
		hasHeader, hasDelimiter := found.names != nil && found.doubt == nil, oneIf(m.gap == 0)
		allTyped := !slices.Contains(m.typed, false)
		rank := []int{oneIf(hasHeader), hasDelimiter, m.score, oneIf(allTyped), hasDelimiter * m.width}
		if slices.Compare(rank, bestRank) > 0 && (!detected || found.doubt == nil || !m.splitsValues()) {
			chosen, bestRank = found, rank
		}
	}
	if chosen == nil {
		chosen = f.sample(oneColumn, text, start).layout()
	}
	if detected && chosen.width == 1 && f.Options.HeaderRow == nil && notTable().Match(bytes.TrimSpace(text[start:])) {
		chosen.doubt = errors.New("no table was found; leave the file out, or set --delimiter and --header-row")
	}
	return chosen
}

// isEven reports whether all records have the table's width.
func (m *sample) isEven() bool {
	return !slices.ContainsFunc(m.records, func(r record) bool { return len(r.values) != m.width })
}

// notTable matches the first line of HTML, JSON or prose.
var notTable = pattern(`^[<{\[]|^[^#%\r\n]([^ \r\n]* ){5}`)

// splitsValues reports whether the table has one column, whose decimal commas or times only look like two.
func (m *sample) splitsValues() bool {
	last := m.textOf(m.records[len(m.records)-1])
	if m.gap > 0 {
		return shapeOfTime(last).layout != ""
	}
	return len(m.records[0].values) == 1 && fraction().MatchString(last)
}

// layout finds the header, the units and the first row.
func (m *sample) layout() *layout {
	f, l := m.file, &layout{dialect: m.dialect, width: m.width, typed: m.typed, start: len(m.text)}
	if f.Options.HeaderRow == nil && f.metadata.doubt == nil {
		l.names = f.metadata.names
	}
	if m.width == 0 {
		l.width, l.typed = len(l.names), make([]bool, len(l.names))
		return l
	}
	m.nameRowNames()
	var at top
	switch row := f.Options.HeaderRow; {
	case l.names != nil:
	case row == nil:
		if at.isHeader, l.remark = m.joinLevels(); at.isHeader {
			break
		}
		if at, l.doubt = m.findTop(); l.doubt != nil {
			return l
		}
	case *row > 0:
		m.records, at.isHeader = append(m.commentsAbove(0), m.records...), true
	case slices.Contains(m.typed, true) && f.Options.SkipRows == 0:
		if first := m.startOfRun(m.firstData()); m.areNotes(first) {
			at.row = first
		}
	}
	mayBeRow := func(r record) bool { return !at.isHeader || m.fits(r) && !slices.Contains(r.values, "") }
	if at.weak {
		l.remark = fmt.Sprintf("line %d is taken for the header; if it is a row, add --header-row 0", m.lineOf(at.row))
	} else if slices.ContainsFunc(m.records[:at.row], mayBeRow) {
		l.remark = fmt.Sprintf("the text above line %d is taken for notes; --header-row overrides it", m.lineOf(at.row))
	}
	if at.isHeader {
		above := bytes.TrimRight(m.text[:m.records[at.row].start], "\r\n")
		l.lineAbove = string(above[bytes.LastIndexAny(above, "\r\n")+1:])
		l.doubt = m.readHeading(l, at.row)
	} else {
		// The scanner decides whether a line of data that begins with # is a row.
		rows := slices.DeleteFunc(m.commentsAbove(at.row), func(r record) bool { return !m.isData(r) })
		l.start = append(rows, m.records[at.row])[0].start
	}
	l.spans = m.findSpans(l)
	return l
}

// numberedName is the name of a column that has none.
func numberedName(index int) string { return "column_" + strconv.Itoa(index+1) }

// uniqueNames names every column, and numbers those that repeat a name.
func (l *layout) uniqueNames() []string {
	names, given, repeats := make([]string, l.width), map[string]bool{}, map[string]int{}
	copy(names, l.names)
	for i, name := range names {
		names[i] = cmp.Or(strings.TrimSpace(name), numberedName(i))
		given[names[i]] = true
	}
	for i, name := range names {
		for repeats[name]++; repeats[name] > 1; repeats[name]++ {
			if names[i] = name + "_" + strconv.Itoa(repeats[name]); !given[names[i]] {
				break
			}
		}
	}
	return names
}
