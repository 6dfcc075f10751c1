package delimited

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"
)

// cutAny takes or skips the row or line at start, and returns the start of the next.
func (s *scanner) cutAny(b *block, text []byte, start int) (int, error) {
	line, nextLine := lineAt(text, start)
	if s.isBlank(line) && bytes.Count(line, []byte{'"'})%2 == 0 {
		s.afterBlank = true
		return nextLine, nil
	}
	if string(line) == s.headerText { // files were joined end to end
		return s.skipUnits(text, nextLine), nil
	}
	kept := len(b.bounds)
	bounds, next := s.split(text, start, b.bounds)
	row := bounds[kept:]
	fits := next >= 0 && len(row) == s.width+1
	switch {
	case s.isCommented(line) && (!fits || !s.startsWithHash(line)):
		return nextLine, nil
	case next < 0:
		return -1, nil
	case fits && s.footer == nil:
		b.bounds, s.afterBlank = bounds, false
		return next, nil
	case fits:
		return 0, s.footer
	}
	note := len(row) < 1000 && s.isNote(s.values(text, row))
	if s.footer == nil {
		s.footerLine = b.lineAt(start)
		s.footer = fmt.Errorf("line %d: the row has %s, but the table has %d columns; mend the row, or set delimiter or header_row",
			s.footerLine, english.Plural(len(row)-1, "field", ""), s.width)
	}
	if !note {
		return 0, s.footer
	}
	return next, nil
}

func (s *scanner) skipUnits(text []byte, start int) int {
	if start < len(text) {
		if line, next := lineAt(text, start); string(line) == s.unitsText {
			return next
		}
	}
	return start
}

// startsWithHash reports whether a line of the table's width is a row whose first
// value begins with #, such as #N/A or #ff0000, rather than a comment.
func (s *scanner) startsWithHash(line []byte) bool {
	line = bytes.TrimLeft(line, " \t")
	if end := bytes.IndexByte(line, s.delimiter); end > 0 && isMissing(line[:end]) {
		return true
	}
	return !s.firstTyped && s.gap == 0 && len(line) > 1 && line[1] != ' ' && line[1] != '#'
}

// isNote reports whether a line of another width is prose below the table, and
// cannot be a row that was cut short.
func (s *scanner) isNote(values []string) bool {
	if strings.HasPrefix(values[0], "```") {
		return true
	}
	if values[0] == "" || looksTyped(values[0]) || isMissing(values[0]) {
		return false
	}
	prose := strings.Count(values[0], " ") > 1 || s.gap > 0 && count(values, looksTyped)*2 < len(values)
	wordsOnly := !slices.ContainsFunc(values, looksTyped)
	if s.firstTyped {
		return wordsOnly || prose && s.afterBlank
	}
	return s.afterBlank && (len(values) == 1 || prose && wordsOnly)
}

var totalsLabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt):?$`)
})

// checkTotals deals with a spreadsheet's last row of sums, which would double them.
func (s *scanner) checkTotals(b *block) error {
	last := b.rows() - 1
	if last < 1 || s.totals == "keep" {
		return nil
	}
	start := last * (b.width + 1)
	values := s.values(b.text, b.bounds[start:])
	label := values[max(0, slices.IndexFunc(values, func(value string) bool { return value != "" }))]
	if len(label) < 3 || label[0] < 'A' || !slices.ContainsFunc(values, looksTyped) || !totalsLabel().MatchString(label) {
		return nil
	}
	if s.totals == "skip" {
		b.bounds = b.bounds[:start]
	} else if !bytes.Contains(b.text[b.bounds[0]+1:b.bounds[start]], []byte(label)) {
		return fmt.Errorf("line %d: the last row is labelled '%s', so it may hold sums and no data; set totals_row=skip or totals_row=keep",
			b.lineOfRow(last), label)
	}
	return nil
}
