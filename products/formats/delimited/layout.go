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
	}
	if f.metadata.doubt != nil && f.Options.SkipRows > 0 {
		return f.Options.SkipRows
	}
	return max(f.Options.SkipRows, f.metadata.length)
}

// findLayout reads a file's head, which ends with a line end.
func (f *file) findLayout(text []byte, whole bool) (*layout, error) {
	if f.metadata.doubt != nil && f.Options.SkipRows == 0 && f.Options.HeaderRow == nil {
		return nil, f.metadata.doubt
	}
	candidates, skipped, start := f.settings.dialects, f.linesAbove(), 0
	if len(text) > 5 && bytes.EqualFold(text[:4], []byte("sep=")) && isLineEnd(text[5]) { // This is Excel's hint.
		if skipped = max(skipped, 1); candidates == nil && text[4] != '"' {
			candidates = []dialect{{delimiter: text[4]}}
		}
	}
	for ; skipped > 0 && start < len(text); skipped-- {
		_, start = lineAt(text, start)
	}
	if row := f.Options.HeaderRow; len(text) > 0 && (skipped > 0 || start == len(text) && row != nil && *row > 0) {
		return nil, fmt.Errorf("the file ends at line %d, above its table; check skip_rows and header_row", countLines(text))
	}
	found := f.chooseDialect(text, start, candidates)
	if found.width == 0 && !whole {
		return nil, fmt.Errorf("no table was found in the first %d lines", countLines(text))
	}
	if declared := len(f.metadata.names); declared > 0 && uint(found.width-declared) > 1 { // A separator may be spare.
		return nil, fmt.Errorf("its metadata declares %d columns, but its rows have %d; give each row one whole line",
			declared, found.width)
	}
	return found, found.doubt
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
		m := newSample(d, text, start)
		if m.tooWide && m.width == 0 && (d.gap == 0 || len(samples) == 0) {
			tooWide := fmt.Errorf("the table has more than %d columns, which is the limit", MaxColumns)
			return &layout{width: MaxColumns, doubt: tooWide}
		}
		// Words are split at blanks only where that brings out numbers.
		if m.width > 0 && (!detected || d.gap == 0 || slices.Contains(m.typed, true) || len(m.records) == 1) {
			samples, bestScore = append(samples, m), max(bestScore, m.score)
		}
	}
	var chosen *layout
	var bestRank []int
	for _, m := range samples {
		if 2*m.score < bestScore {
			continue
		}
		found := m.layout(f)
		hasHeader, hasDelimiter := found.names != nil && found.doubt == nil, oneIf(m.gap == 0)
		allTyped := !slices.Contains(m.typed, false)
		rank := []int{oneIf(hasHeader), hasDelimiter, m.score, oneIf(allTyped), hasDelimiter * m.width}
		if slices.Compare(rank, bestRank) > 0 && (!detected || found.doubt == nil || !m.splitsValues()) {
			chosen, bestRank = found, rank
		}
	}
	if chosen != nil {
		return chosen
	}
	single := newSample(oneColumn, text, start)
	if detected && single.width > 0 && f.Options.HeaderRow == nil && notTable().MatchString(single.records[0].values[0]) {
		return &layout{width: 1, doubt: fmt.Errorf("no table was found: the file begins with %q; leave it out, or set "+
			"delimiter and header_row", shorten(single.records[0].values[0]))}
	}
	return single.layout(f)
}

// notTable matches the first line of HTML, JSON or prose.
var notTable = pattern(`^[<{\[]|( .*){5}`)

// splitsValues reports whether the table has one column, whose decimal commas or times only look like two.
func (m *sample) splitsValues() bool {
	last := m.textOf(m.records[len(m.records)-1])
	if m.gap > 0 {
		return shapeOfTime(last).layout != ""
	}
	return len(m.records[0].values) == 1 && fraction().MatchString(last)
}

// layout finds the header, the units and the first row.
func (m *sample) layout(f *file) *layout {
	l := &layout{dialect: m.dialect, width: m.width, typed: m.typed, start: len(m.text)}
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
		if at, l.doubt = m.findTop(f.table()); l.doubt != nil {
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
		l.remark = fmt.Sprintf("line %d is taken for the header; if it is a row, set header_row=0", m.lineOf(at.row))
	} else if slices.ContainsFunc(m.records[:at.row], mayBeRow) {
		l.remark = fmt.Sprintf("the text above line %d is taken for notes; header_row chooses a header there", m.lineOf(at.row))
	}
	if at.isHeader {
		l.lineAbove = lastLine(m.text[:m.records[at.row].start])
		l.doubt = m.readHeading(l, at.row, f)
	} else if comments := m.commentsAbove(at.row); slices.ContainsFunc(comments, m.isHashData) {
		l.start = comments[slices.IndexFunc(comments, m.isHashData)].start
	} else {
		l.start = m.records[at.row].start
	}
	if l.width == m.width {
		l.spans = m.findSpans(l.start)
	}
	return l
}

// isHashData reports whether a comment may be a row that begins with #, which the scanner then decides.
func (m *sample) isHashData(r record) bool {
	typed, words := tally(r.values, m.typed)
	return m.fits(r) && typed > 0 && words == 0
}

// uniqueNames names every column, and numbers those that repeat a name.
func (l *layout) uniqueNames() []string {
	names, given, repeats := make([]string, l.width), map[string]bool{}, map[string]int{}
	copy(names, l.names)
	for i, name := range names {
		names[i] = cmp.Or(strings.TrimSpace(name), "column_"+strconv.Itoa(i+1))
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

func shorten(value string) string {
	if runes := []rune(value[:min(len(value), 200)]); len(runes) > 40 {
		return string(runes[:40]) + "…"
	}
	return value
}

var errNotText = errors.New("is not valid text in this encoding; set encoding, such as encoding=windows-1252")
