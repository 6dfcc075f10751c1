package delimited

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

const byteOrderMark = "\ufeff"

// cutAny takes or skips the row or line at start, and returns the start of the next.
func (s *scanner) cutAny(b *block, text []byte, start int) (int, error) {
	line, nextLine := lineAt(text, start)
	if s.isBlank(line) && bytes.Count(line, []byte{'"'})%2 == 0 {
		s.afterBlank = true
		return nextLine, nil
	}
	if s.repeatsHeader(line) {
		return s.skipUnits(text, nextLine), nil
	}
	kept := len(b.bounds)
	bounds, next := s.split(text, start, b.bounds)
	row := bounds[kept:]
	if s.isCommented(line) {
		if next < 0 || len(row) != s.width+1 {
			return nextLine, nil
		}
		if data, err := s.isHashRow(b, row); !data {
			return nextLine, err
		}
	}
	if next < 0 {
		return -1, nil
	}
	if len(row) != s.width+1 {
		note := len(row) < 1000 && s.isNote(s.values(text, row))
		mended := s.mend(text, row)
		if note || mended == nil {
			return next, s.misfit(b, row, note)
		}
		bounds = append(bounds[:kept], mended...)
	}
	if s.footer == nil {
		b.bounds, s.afterBlank = bounds, false
	}
	return next, s.footer
}

// mend returns the bounds of a row of another width as the table's columns, or nil.
func (s *scanner) mend(text []byte, row []int32) []int32 {
	if aligned := s.realign(text, int(row[0])+1); aligned != nil || s.options.ShortRows == "" || len(row) > s.width {
		return aligned
	}
	return append(row, slices.Repeat(row[len(row)-1:], s.width+1-len(row))...)
}

// misfit reports a row of another width. A note is a fault only if rows follow it.
func (s *scanner) misfit(b *block, row []int32, note bool) error {
	if s.footer == nil {
		advice := "mend or remove the line"
		if values := s.values(b.text, row[:min(len(row), 3)]); note || len(values) == 1 && isWord(values[0]) {
			advice += ", or set skip_rows if all above it is notes"
		} else if len(row) <= s.width {
			advice += ", or set short_rows=fill to end it with missing values"
		}
		s.footerLine = b.lineAt(int(row[0]) + 1)
		s.footer = fmt.Errorf("line %d: the row has %s, but the table has %d columns; %s",
			s.footerLine, english.Plural(len(row)-1, "field", ""), s.width, advice)
	}
	if note {
		return nil
	}
	return s.footer
}

// repeatsHeader finds where files were joined end to end.
func (s *scanner) repeatsHeader(line []byte) bool {
	return string(bytes.TrimPrefix(line, []byte(byteOrderMark))) == s.headerText
}

func (s *scanner) skipUnits(text []byte, start int) int {
	if start < len(text) {
		if line, next := lineAt(text, start); string(line) == s.unitsText {
			return next
		}
	}
	return start
}

// checkNoHeader refuses the header of another table, whose rows would pass as this
// one's. It is asked of a row in which a word makes a column text.
func (f *file) checkNoHeader(b *block, row int, word string) error {
	if !slices.Contains(f.typed, true) || !slices.Contains(f.names, word) {
		return nil
	}
	values := f.values(b.text, b.bounds[row*(b.width+1):][:b.width+1])
	names := count(values, func(value string) bool { return value != "" && slices.Contains(f.names, value) })
	if names < 2 || 2*names < len(values) || anyTyped(values) {
		return nil
	}
	return fmt.Errorf("line %d is a second header, with other columns; split the file there", b.lineOfRow(row))
}

// isHashRow reports whether a line of the table's width is a row whose first value
// begins with #, such as #N/A or #ff0000, rather than a comment.
func (s *scanner) isHashRow(b *block, row []int32) (bool, error) {
	values := s.values(b.text, row)
	first := values[0]
	switch {
	case isMissing(first):
		return true, nil
	case s.options.HashRows != "":
		return s.options.HashRows == "keep", nil
	case s.typed[0] || s.gap > 0:
		return false, nil
	case len(first) > 1 && first[1] != ' ' && first[1] != '#':
		return true, nil
	}
	if typed, labels := tally(values, s.typed); typed == 0 || labels > 0 {
		return false, nil
	}
	return false, fmt.Errorf("line %d begins with # and may be a row or a comment; set hash_rows=keep or hash_rows=skip",
		b.lineAt(int(row[0])+1))
}

// isNote reports whether a line of another width is prose below the table, and
// cannot be a row that was cut short.
func (s *scanner) isNote(values []string) bool {
	if endMark().MatchString(strings.Join(values, " ")) {
		s.endMarked = true
		return true
	}
	if !isWord(values[0]) {
		return false
	}
	prose := strings.Count(values[0], " ") > 1 || s.gap > 0 && count(values, looksTyped)*2 < len(values)
	wordsOnly := !anyTyped(values)
	if s.typed[0] {
		return wordsOnly || prose && s.afterBlank
	}
	return s.afterBlank && (len(values) == 1 || prose && wordsOnly)
}

var (
	endMark     = pattern(`(?i)^\W*end[ _-]?(of[ _-])?(data|file|table)\W*$|^\*+ ?(end|eof) ?\*+ *$|^\x60{3}`)
	totalsLabel = pattern(`(?i)^(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt):?$`)
)

// checkLastRow deals with a line of the table's width that marks its end, or holds a spreadsheet's sums.
func (s *scanner) checkLastRow(b *block) error {
	last := b.rows() - 1
	if last < 0 {
		return nil
	}
	start := last * (b.width + 1)
	values := s.values(b.text, b.bounds[start:])
	label := cmp.Or(values...)
	switch {
	case endMark().MatchString(strings.Join(values, " ")):
		s.footerLine = b.lineOfRow(last)
	case last == 0 || s.options.TotalsRow == "keep" || !anyTyped(values) || !totalsLabel().MatchString(label):
		return nil
	case s.options.TotalsRow == "skip":
	case bytes.Contains(b.text[b.bounds[0]+1:b.bounds[start]], []byte(label)):
		return nil
	default:
		return fmt.Errorf("line %d: the last row is labelled '%s', so it may hold sums and no data; "+
			"set totals_row=skip or totals_row=keep", b.lineOfRow(last), label)
	}
	b.bounds = b.bounds[:start]
	return nil
}
