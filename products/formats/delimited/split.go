package delimited

import (
	"bytes"
	"slices"
	"strings"

	"github.com/firecube/firecube/products/formats/delimited/internal/kernel"
)

// dialect is what separates fields: a delimiter, or a run of at least gap blanks.
type dialect struct {
	delimiter byte
	gap       int
	// percent lets comments begin with % as well as #.
	percent bool
}

// oneColumn separates nothing, since its delimiter ends the row first.
var oneColumn, commas = dialect{delimiter: '\n'}, dialect{delimiter: ','}

func (d dialect) isOneColumn() bool { return d.delimiter == oneColumn.delimiter }

func (d dialect) isCommented(line []byte) bool {
	i := d.skipPadding(line, 0)
	return i < len(line) && (line[i] == '#' || line[i] == '%' && d.percent)
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// isPadding reports whether c may surround a value without being part of it.
func (d dialect) isPadding(c byte) bool { return (c == ' ' || c == '\t' || c == 0) && c != d.delimiter }

// separates reports whether a field ends at text[i].
func (d dialect) separates(text []byte, i int) bool {
	switch c := text[i]; {
	case isLineEnd(c):
		return true
	case d.gap == 0:
		return c == d.delimiter
	case c == ' ' && d.gap > 1:
		return i+1 == len(text) || text[i+1] == ' ' || text[i+1] == '\t'
	default:
		return c == ' ' || c == '\t'
	}
}

func (d dialect) skipPadding(text []byte, i int) int {
	for i < len(text) && d.isPadding(text[i]) {
		i++
	}
	return i
}

// split appends the bounds of the row that starts at text[start]: the position
// before it, then the one after each field. Text ends with a line end. The next
// row's start is negative if a quote is still open there.
func (d dialect) split(text []byte, start int, bounds []int32) (_ []int32, next int) {
	bounds = append(bounds, int32(start-1))
	for i := start; ; i++ {
		i = d.skipPadding(text, i)
		if text[i] == '"' {
			i = d.closeQuote(text, i)
			if i < 0 {
				return bounds, -1
			}
		}
		for !d.separates(text, i) {
			i++
		}
		bounds = append(bounds, int32(i))
		if d.gap > 0 {
			if end := d.skipPadding(text, i); isLineEnd(text[end]) {
				i = end
			}
		}
		if isLineEnd(text[i]) {
			return bounds, afterLineEnd(text, i)
		}
	}
}

// closeQuote returns the position of the quote that closes the one at open, and
// -1 if text ends first. It returns open itself for a field that only begins with
// a quote, such as `"Big" Ben`, which must not swallow the rows after it.
func (d dialect) closeQuote(text []byte, open int) int {
	for i := open + 1; ; i++ {
		found := bytes.IndexByte(text[i:], '"')
		if found < 0 {
			return -1
		}
		i += found
		if text[i+1] == '"' {
			i++
			continue
		}
		switch {
		case !d.endsField(text, i):
			return d.closeEscaped(text, open)
		case text[i-1] == '\\' && d.hasInnerQuoteNext(text, i):
			return max(i, d.closeEscaped(text, open))
		}
		return i
	}
}

// closeEscaped is closeQuote for a field that breaks RFC 4180, and so may escape its quotes with a backslash.
func (d dialect) closeEscaped(text []byte, open int) int {
	for i := open + 1; i < len(text); i++ {
		switch {
		case text[i] != '"':
		case text[i-1] == '\\':
			// R does not escape a backslash, so a path may end in one.
			if d.endsField(text, i) && !d.hasInnerQuoteNext(text, i) {
				return i
			}
		case text[i+1] == '"':
			i++
		case d.endsField(text, i):
			return i
		default:
			return open
		}
	}
	return -1
}

// endsField reports whether only padding lies between text[i] and a separator.
func (d dialect) endsField(text []byte, i int) bool {
	return d.separates(text, i+1) || d.separates(text, d.skipPadding(text, i+1))
}

// hasInnerQuoteNext reports whether the line's next quote after text[i] begins no field.
// That tells "a \", b" from the two fields "C:\","b".
func (d dialect) hasInnerQuoteNext(text []byte, i int) bool {
	next := i + 1 + bytes.IndexAny(text[i+1:], "\"\r\n")
	before := next - 1
	for d.gap == 0 && d.isPadding(text[before]) {
		before--
	}
	return text[next] == '"' && text[before] != d.delimiter && !d.isPadding(text[before])
}

func afterLineEnd(text []byte, i int) int {
	isCRLF := text[i] == '\r' && i+1 < len(text) && text[i+1] == '\n'
	return i + 1 + oneIf(isCRLF)
}

// lineAt returns the line that starts at text[start], and the start of the next.
func lineAt(text []byte, start int) (line []byte, next int) {
	end := start + bytes.IndexAny(text[start:], "\r\n")
	return text[start:end], afterLineEnd(text, end)
}

// firstLines returns at most so many lines.
func firstLines(text []byte, limit int) (lines []string) {
	for start := 0; start < len(text) && len(lines) < limit; {
		line, next := lineAt(text, start)
		lines, start = append(lines, string(line)), next
	}
	return lines
}

// countLines counts LF, CRLF and CR alike.
func countLines(text []byte) int {
	lines := bytes.Count(text, []byte{'\n'})
	for _, rest, found := bytes.Cut(text, []byte{'\r'}); found; _, rest, found = bytes.Cut(rest, []byte{'\r'}) {
		lines += oneIf(len(rest) == 0 || rest[0] != '\n')
	}
	return lines
}

// splitLine returns the values of a line, at least one.
func (d dialect) splitLine(line string) []string {
	text := []byte(line + "\n")
	if bounds, next := d.split(text, 0, nil); next >= 0 {
		return d.values(text, bounds)
	}
	return []string{line}
}

// splitWords cuts a line at commas and blanks.
func splitWords(line string) []string { return strings.Fields(strings.ReplaceAll(line, ",", " ")) }

func oneIf(condition bool) int { return kernel.OneIf(condition) }

type cell = kernel.Cell

// between returns the field after the first of some bounds. One that short_rows added is empty.
func between(bounds []int32) cell { return cell{Start: min(bounds[0]+1, bounds[1]), End: bounds[1]} }

// unwrap strips a field of its padding and quotes. Escapes are undone in place.
func (d dialect) unwrap(text []byte, c cell) cell {
	c.Start = int32(d.skipPadding(text[:c.End], int(c.Start)))
	for c.Start < c.End && d.isPadding(text[c.End-1]) {
		c.End--
	}
	if c.End-c.Start < 2 || text[c.Start] != '"' || text[c.End-1] != '"' {
		return c
	}
	c = cell{Start: c.Start + 1, End: c.End - 1}
	if slices.ContainsFunc(c.In(text), func(char byte) bool { return char == '"' || char == '\r' }) {
		c.End = c.Start + int32(unescape(c.In(text)))
	}
	return c
}

// unescape makes doubled quotes single and CRLF a line feed, and returns the new
// length. It clears what it frees, so that lines can still be counted.
func unescape(value []byte) int {
	n := 0
	for i := 0; i < len(value); i++ {
		pair := string(value[i:min(i+2, len(value))])
		if pair == `""` || pair == "\r\n" || pair == `\"` && !bytes.HasPrefix(value[i+2:], []byte{'"'}) {
			i++
		}
		value[n] = value[i]
		n++
	}
	clear(value[n:])
	return n
}

// values returns the values of one row, and leaves text as it is.
func (d dialect) values(text []byte, bounds []int32) []string {
	offset := bounds[0] + 1
	row := bytes.Clone(text[offset:bounds[len(bounds)-1]])
	values := make([]string, len(bounds)-1)
	for i := range values {
		field := between(bounds[i:])
		values[i] = string(d.unwrap(row, cell{Start: field.Start - offset, End: field.End - offset}).In(row))
	}
	return values
}

// isBlank reports whether a line holds no value: spreadsheets save an empty row as bare separators.
// In a table of one column, "" is how a missing value is written.
func (d dialect) isBlank(line []byte) bool {
	for _, c := range line {
		if c != d.delimiter && c != '"' && c != 0x1a && !d.isPadding(c) { // 0x1a ends a DOS file
			return false
		}
	}
	return !d.isOneColumn() || string(line) != `""`
}
