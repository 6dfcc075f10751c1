package delimited

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// minPreamble is how many lines of other widths show that no table has begun yet.
const minPreamble = 3

// markedBlocks has how a file begins, and the first field of its last line of metadata.
var markedBlocks = [][2]string{
	{`"TOA5"`, `"TOA5"`}, {"TOA5,", "TOA5"}, // Campbell's loggers
	{"/* DATA DESCRIPTION", "*/"}, // PANGAEA
	{"Conventions,G,BADC-CSV", "data"},
	{"-BEGIN HEADER-", "-END HEADER-"}, // NASA POWER
	{"* Sea-Bird", "*END*"},
}

// endOfMetadata returns the position after a block of metadata that its format marks, or 0.
func endOfMetadata(text []byte) int {
	for _, marks := range markedBlocks {
		if !bytes.HasPrefix(text, []byte(marks[0])) {
			continue
		}
		for start := 0; start < len(text); {
			line, next := lineAt(text, start)
			label, _, _ := strings.Cut(string(line), ",")
			if start = next; strings.TrimSpace(label) == marks[1] {
				return next
			}
		}
	}
	return 0
}

// layoutBelowPreamble reads the head again from below a block of metadata, some of
// whose lines may have the table's width by chance. It returns nil if there is no
// such block, or no clear table below it.
func (m *sample) layoutBelowPreamble(s *settings) *layout {
	last, notes := m.preamble()
	headless := s.HeaderRow != nil && *s.HeaderRow == 0
	if last < 0 || !headless && (s.HeaderRow != nil || notes < minPreamble) {
		return nil
	}
	below := newSample(m.dialect, m.text, m.records[last].next)
	if below.width != m.width {
		return nil
	}
	found := below.layout(s)
	if found.doubt != nil || !headless && (found.names == nil || slices.ContainsFunc(found.names, looksTyped)) {
		return nil
	}
	if headless || slices.ContainsFunc(m.records[:last], m.isRival) {
		found.remark = fmt.Sprintf("the text up to line %d is taken for notes; header_row chooses a header there", m.lineOf(last))
	}
	return found
}

// preamble returns the last note above the first two rows in step, or -1, and the number of notes.
func (m *sample) preamble() (last, notes int) {
	last = -1
	for i, r := range m.records {
		switch typed, labels := m.tally(r); {
		case r.comment:
		case !m.fits(r) && count(r.values, looksTyped)*2 < len(r.values):
			last, notes = i, notes+1
		case m.fits(r) && typed > labels && i > 0 && m.fits(m.records[i-1]):
			return last, notes
		}
	}
	return -1, 0
}

// isRival reports whether a row above the header could have been one too.
func (m *sample) isRival(r record) bool {
	return !r.comment && m.fits(r) && !slices.Contains(r.values, "")
}

// nameRowNames completes the header of R's write.table, which quotes its names and
// has none for the first column, the quoted and unique names of the rows.
func (m *sample) nameRowNames() {
	first := m.firstRow()
	if first < 0 || first+1 == len(m.records) || len(m.records[first].values) != m.width-1 {
		return
	}
	header, seen := &m.records[first], map[string]bool{}
	if strings.Count(m.lineText(*header), `"`) < 2*len(header.values) || m.fits(*header) {
		return
	}
	hasBare := false
	for _, r := range m.records[first+1:] {
		if len(r.values) != m.width || m.text[r.start] != '"' || seen[r.values[0]] {
			return
		}
		seen[r.values[0]], hasBare = true, hasBare || strings.Count(m.lineText(r), `"`) < 2*m.width
	}
	// A title above a header is quoted too, but words stand where numbers follow.
	if typed, labels := m.tally(m.records[first+1]); labels == 0 && (hasBare && typed > 0 || m.records[first+1].values[0] == "1") {
		header.values = slices.Insert(header.values, 0, "")
	}
}
