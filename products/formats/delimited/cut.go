package delimited

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/firecube/firecube/ingestor/pieces"
)

// A copy that has stalled within a value leaves a last line with no line end. Many finished files lack
// that too, so the last value is compared with those above it.

const (
	// rowsCompared is how many rows above the last one are looked at.
	rowsCompared = 1000
	// rowsOfFormat is how many values show a fixed format. A few that were typed by hand may agree by chance.
	rowsOfFormat = 8
)

var (
	plainNumber = pattern(`^[-+]?\d*([.,]\d*([eED][-+]?\d*)?)?$`)
	// Programs that write fixed decimals often write zero, or their code for a missing value, without any.
	zeroOrNines = pattern(`^(0|-?99+)$`)
)

// checkLastValue refuses a file whose last value breaks the format of those above it. One that only looks short
// leaves a warning in s.cutWarning, since a count may fall from 120 to 9 in a whole file.
func (s *scanner) checkLastValue(b *block) error {
	last, above := s.lastValues(b)
	if len(above) == 0 || s.Options.CutRow == "keep" {
		return nil
	}
	line := b.lineOfRow(b.rows() - 1)
	if breaksFormat(last, above) {
		return fmt.Errorf("%w: line %d has no line end, and ends in %.40q where the rows above have values "+
			"like %.40q; copy the file again, or add --cut-row keep if it is complete",
			pieces.ErrCut, line, last, above[0])
	}
	if looksShort(last, above) {
		s.cutWarning = fmt.Sprintf("line %d has no line end, and its last value %.40q may be cut; "+
			"if so, --resume replaces it once the file is whole", line, last)
	}
	return nil
}

// cutRowError is the fault of a last line that has too few fields and no line end.
func (s *scanner) cutRowError(fields int) error {
	return fmt.Errorf("%w: line %d has no line end and %s, but the table has %d columns; copy the file again, "+
		"or add --short-rows fill if it is complete",
		pieces.ErrCut, s.footerLine, english.Plural(fields, "field", ""), s.width)
}

// lastValues returns the value in which the text ends, and those above it that are not missing, nearest first.
// It returns none if the value is surely whole, or is in the column already.
func (s *scanner) lastValues(b *block) (last string, above []string) {
	end, lastRow := len(b.text)-1, b.rows()-1
	if !s.lacksLineEnd || lastRow < 0 {
		return "", nil
	}
	// It is the last column, unless short_rows has filled the row.
	index := slices.Index(b.bounds[lastRow*(b.width+1)+1:], int32(end))
	if index < 0 || b.text[end-1] == '"' {
		return "", nil
	}
	columns := s.written()
	at := slices.IndexFunc(columns, func(c *column) bool { return c.index == index })
	if at < 0 {
		return "", nil
	}
	c := columns[at]
	last = string(c.peek(b, lastRow))
	if last != "" && c.isNull([]byte(last), s.mark) {
		return "", nil
	}
	for row := lastRow - 1; row >= max(0, lastRow-rowsCompared); row-- {
		value := c.peek(b, row)
		if string(value) == last {
			return "", nil
		}
		if !isMissing(value) && !c.isNull(value, s.mark) {
			above = append(above, string(value))
		}
	}
	return last, above
}

// formatOf returns a value with a zero for each digit, and of a number only what follows its whole part.
func formatOf(value string) string {
	if number := plainNumber().FindStringSubmatch(value); number != nil {
		value = strings.ReplaceAll(number[1], "-", "+")
	}
	return zeroDigits.Replace(value)
}

// breaksFormat reports whether a value stops short of the decimals, or the parts of a time, that all others have.
func breaksFormat(last string, above []string) bool {
	if len(above) < rowsOfFormat || isMissing(last) || zeroOrNines().MatchString(last) {
		return false
	}
	format := formatOf(above[0])
	if slices.ContainsFunc(above, func(value string) bool { return formatOf(value) != format }) {
		return false
	}
	if shapeOfTime(above[0]).layout != "" {
		return isStartOf(zeroDigits.Replace(last), format)
	}
	// Only a program that writes a fixed number of decimals ends any in a zero.
	endsInZero := func(value string) bool { return strings.HasSuffix(value, "0") }
	return plainNumber().MatchString(above[0]) && slices.ContainsFunc(above, endsInZero) &&
		isStartOf(formatOf(last), format)
}

// looksShort reports whether a word is the start of one above it, or a number has fewer digits than all above it.
func looksShort(last string, above []string) bool {
	if !hasDigit(last) {
		return slices.ContainsFunc(above, func(value string) bool { return isStartOf(last, value) })
	}
	isLonger := func(value string) bool {
		if formatOf(last) == "" && formatOf(value) == "" { // Both are integers.
			return len(value) > len(last)
		}
		return isStartOf(formatOf(last), formatOf(value))
	}
	return count(above, isLonger) == len(above)
}

func isStartOf(start, whole string) bool {
	return len(start) < len(whole) && strings.HasPrefix(whole, start)
}
