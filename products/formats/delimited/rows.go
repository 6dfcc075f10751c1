package delimited

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

const byteOrderMark = "\ufeff"

// cutRegular is the fast path: it takes rows until one needs a closer look.
func (s *scanner) cutRegular(b *block, text []byte, start, limit int) int {
	bounds, delimiter := b.bounds, s.delimiter
	kept := len(bounds)
	bounds = append(bounds, int32(start-1))
	word := start >> 6
	mask := b.stops[word] >> (start & 63) << (start & 63)
	for {
		for mask == 0 {
			word++
			mask = b.stops[word] // text ends with a stop
		}
		i := word<<6 + bits.TrailingZeros64(mask)
		mask &= mask - 1
		c := text[i]
		if c == delimiter {
			bounds = append(bounds, int32(i))
			continue
		}
		if isLineEnd(c) {
			bounds = append(bounds, int32(i))
			if len(bounds)-kept != s.width+1 || !s.isPlainRow(text[start:i]) {
				break
			}
			kept, start = len(bounds), afterLineEnd(text, i)
			if start >= limit {
				break
			}
			bounds = append(bounds, int32(start-1))
			i = start - 1
		} else if c == '"' && s.skipPadding(text, int(bounds[len(bounds)-1])+1) == i {
			i = s.closeQuote(text, i)
			if i < 0 {
				break
			}
		}
		word = i >> 6
		mask = b.stops[word] >> (i & 63) >> 1 << (i & 63) << 1
	}
	b.bounds = bounds[:kept]
	return start
}

// isPlainRow reports whether a row of the right width is surely data.
func (s *scanner) isPlainRow(row []byte) bool {
	mayBeOther := row[0] <= '%' || row[0] == s.delimiter || row[0] == byteOrderMark[0]
	if mayBeOther && (s.isBlank(row) || s.isCommented(row) || s.repeatsHeader(row)) {
		return false
	}
	return string(row) != s.headerText
}

// cutAny takes or skips the row or line at start, and returns the start of the next.
func (s *scanner) cutAny(b *block, text []byte, start int) (int, error) {
	line, nextLine := lineAt(text, start)
	if s.isBlank(line) && bytes.Count(line, []byte{'"'})%2 == 0 {
		s.afterBlank = true
		return nextLine, nil
	}
	if s.repeatsHeader(line) {
		if units := firstLines(text[nextLine:], 1); len(units) == 1 && units[0] == s.unitsText {
			_, nextLine = lineAt(text, nextLine)
		}
		return nextLine, nil
	}
	kept := len(b.bounds)
	bounds, next := s.split(text, start, b.bounds)
	row := bounds[kept:]
	if s.isCommented(line) {
		if next < 0 || len(row) != s.width+1 {
			return nextLine, nil
		} else if data, err := s.isHashRow(b, row); !data {
			return nextLine, err
		}
	}
	if next < 0 {
		return -1, nil
	}
	if len(row) != s.width+1 {
		note := len(row) < 1000 && s.isNote(s.values(text, row))
		mended := s.realign(text, start)
		if mended == nil && s.Options.ShortRows != "" && len(row) <= s.width {
			mended = append(row, slices.Repeat(row[len(row)-1:], s.width+1-len(row))...)
		}
		if s.footer == nil && (note || mended == nil) {
			s.noteMisfit(b, row, note)
			if !note && s.lacksLineEnd && next == len(b.text) && len(row) <= s.width {
				s.footer = s.cutRowError(len(row) - 1)
			}
		}
		if note {
			return next, nil
		}
		bounds = append(bounds[:kept], mended...)
	}
	if s.footer == nil {
		b.bounds, s.afterBlank = bounds, false
	}
	return next, s.footer
}

// noteMisfit keeps the fault of the first line of another width. For a note, it counts only if rows follow.
func (s *scanner) noteMisfit(b *block, row []int32, note bool) {
	advice := "mend or remove the line"
	if values := s.values(b.text, row[:min(len(row), 3)]); note || len(values) == 1 && isWord(values[0]) {
		advice += ", or set --skip-rows if all above it is notes"
	} else if len(row) <= s.width {
		advice += ", or add --short-rows fill to end it with missing values"
	}
	s.footerLine = b.lineAt(int(row[0]) + 1)
	s.footer = fmt.Errorf("line %d: the row has %s, but the table has %d columns; %s",
		s.footerLine, english.Plural(len(row)-1, "field", ""), s.width, advice)
}

// repeatsHeader finds where files were joined end to end.
func (s *scanner) repeatsHeader(line []byte) bool {
	return string(bytes.TrimPrefix(line, []byte(byteOrderMark))) == s.headerText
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
	case s.Options.HashRows != "":
		return s.Options.HashRows == "keep", nil
	case s.typed[0] || s.gap > 0:
		return false, nil
	case len(first) > 1 && first[1] != ' ' && first[1] != '#':
		return true, nil
	}
	if typed, labels := tally(values, s.typed); typed == 0 || labels > 0 {
		return false, nil
	}
	return false, fmt.Errorf("line %d may be a row or a comment; add --hash-rows keep or --hash-rows skip",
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

// checkEnd deals with a line of the table's width that marks its end, or holds a spreadsheet's sums.
func (s *scanner) checkEnd(b *block) error {
	last := b.rows() - 1
	if s.rows == 0 && !s.endMarked {
		return s.footer // Notes with no rows above them may be the table itself.
	} else if last < 0 {
		return nil
	}
	start := last * (b.width + 1)
	values := s.values(b.text, b.bounds[start:])
	label := cmp.Or(values...)
	switch {
	case endMark().MatchString(strings.Join(values, " ")):
		s.footerLine = b.lineOfRow(last)
	case last == 0 || s.Options.TotalsRow == "keep" || !anyTyped(values) || !totalsLabel().MatchString(label):
		return nil
	case s.Options.TotalsRow == "skip":
	case bytes.Contains(b.text[b.bounds[0]+1:b.bounds[start]], []byte(label)):
		return nil
	default:
		return fmt.Errorf("line %d: the last row is labelled '%s', so it may hold sums and no data; "+
			"add --totals-row skip or --totals-row keep", b.lineOfRow(last), label)
	}
	b.bounds = b.bounds[:start]
	return nil
}
