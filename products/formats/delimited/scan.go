package delimited

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// blockSize keeps a block and its bounds in a core's cache.
	blockSize = 512 << 10
	// lookahead is read past a block, so that the last block holds all of a table's end.
	lookahead = 16 << 10
	// slack lets a word be loaded at any position of a block.
	slack = 64
	// MaxRowSize bounds a row, and so what an unclosed quote can swallow.
	MaxRowSize = 32 << 20
)

// block is some whole rows of a file.
type block struct {
	text []byte
	// bounds has width+1 entries for each row, as dialect.split gives them.
	bounds []int32
	width  int
	// line is the number of text's first line.
	line int
	// mark is the decimal mark, or 0 while no number has had one.
	mark  byte
	stops []uint64
	cells []cell
}

var blocks = sync.Pool{New: func() any { return new(block) }}

func (b *block) rows() int { return len(b.bounds) / (b.width + 1) }

func (b *block) lineAt(position int) int { return b.line + countLines(b.text[:position]) }

func (b *block) lineOfRow(row int) int { return b.lineAt(int(b.bounds[row*(b.width+1)]) + 1) }

// fields returns a column's cells with their padding and quotes, valid until the next call.
func (b *block) fields(index int) []cell {
	b.cells = slices.Grow(b.cells[:0], b.rows())[:b.rows()]
	cells, bounds, stride := b.cells, b.bounds, b.width+1
	for row := range cells {
		pair := (*[2]int32)(bounds[index : index+2])
		cells[row] = cell{pair[0] + 1, pair[1]}
		index += stride
	}
	return cells
}

// unwrapAll leaves only values in cells. It may be called once for a column, since it changes the text.
func (d dialect) unwrapAll(text []byte, cells []cell) []cell {
	for row, c := range cells {
		if c.start < c.end && isWrapped(text, c) {
			cells[row] = d.unwrap(text, c)
		}
	}
	return cells
}

// isWrapped is true for a cell with padding or quotes, and for a few others.
func isWrapped(text []byte, c cell) bool { return min(text[c.start], text[c.end-1]) <= '"' }

// scanner cuts a file's text into blocks. It alone decides what is a row, so
// blocks can be parsed in any order.
type scanner struct {
	*layout
	source io.Reader
	// rest is text that has been read but is in no block yet; line is its first line.
	rest  []byte
	line  int
	ended bool
	// finished is set once the last block has been given out.
	finished bool

	afterBlank bool
	// footer is set once notes below the table have begun. It is the fault to
	// report if they turn out to be a broken row.
	footer     error
	footerLine int
}

// fill reads up to size bytes of text into b, and returns its whole lines.
func (s *scanner) fill(b *block, size int) ([]byte, error) {
	size = max(size, len(s.rest))
	b.text = append(slices.Grow(b.text[:0], size+1+slack), s.rest...)
	for len(b.text) < size && !s.ended {
		n, err := s.source.Read(b.text[len(b.text):size])
		b.text = b.text[:len(b.text)+n]
		if s.ended = errors.Is(err, io.EOF); err != nil && !s.ended {
			return nil, err
		}
	}
	b.line = s.line
	if s.ended {
		if len(b.text) > 0 && !isLineEnd(b.text[len(b.text)-1]) {
			b.text = append(b.text, '\n')
		}
		return b.text, nil
	}
	// A CR at the very end may be half of a CRLF.
	return b.text[:bytes.LastIndexAny(bytes.TrimSuffix(b.text, []byte{'\r'}), "\r\n")+1], nil
}

// keep leaves the text from position on to the next block.
func (s *scanner) keep(b *block, position int) {
	s.line = b.lineAt(position)
	s.rest = append(s.rest[:0], b.text[position:]...)
}

// next returns the next block, which may have no rows, or nil after the last.
func (s *scanner) next() (*block, error) {
	if s.finished {
		return nil, nil
	}
	b := blocks.Get().(*block)
	b.width = s.width
	// A wide table needs more text for the same number of rows.
	for size := max(blockSize, min(s.width<<11, 8<<20)); size <= MaxRowSize*2; size *= 2 {
		text, err := s.fill(b, size+lookahead)
		if err != nil {
			return nil, err
		}
		limit := len(text)
		if !s.ended {
			limit = min(limit, len(b.text)-lookahead)
		}
		end, err := s.cut(b, text, limit)
		if err != nil {
			return nil, err
		}
		if s.ended && end < len(text) {
			return nil, fmt.Errorf("line %d: a quote is never closed", b.lineAt(end))
		}
		if s.keep(b, end); s.ended {
			s.finished = true
			return b, s.checkTotals(b)
		} else if end > 0 {
			return b, nil
		}
	}
	return nil, fmt.Errorf("line %d: the row is longer than %d MiB, or a quote is never closed", s.line, MaxRowSize>>20)
}

// cut finds the rows that start before limit, and returns where it stopped.
func (s *scanner) cut(b *block, text []byte, limit int) (int, error) {
	b.bounds = b.bounds[:0]
	fast := s.gap == 0 && s.width > 1
	if fast {
		b.stops = markStops(b.stops, text, s.delimiter)
	}
	position := 0
	for position < limit {
		if fast && s.footer == nil {
			before := position
			position = s.cutRegular(b, text, position, limit)
			if s.afterBlank = s.afterBlank && position == before; position >= limit {
				break
			}
		}
		next, err := s.cutAny(b, text, position)
		if next < 0 || err != nil {
			return position, err
		}
		position = next
	}
	return position, nil
}

// markStops sets a bit for each delimiter, quote and control character up to CR.
func markStops(stops []uint64, text []byte, delimiter byte) []uint64 {
	words := (len(text) + 63) / 64
	if stops = slices.Grow(stops[:0], words)[:words]; !markStopsVector(stops, text, delimiter) {
		markStopsPortable(stops, text[:words*64], delimiter)
	}
	return stops
}

func markStopsPortable(stops []uint64, text []byte, delimiter byte) {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	delimiters := ones * uint64(delimiter)
	for i := range stops {
		group, mask := (*[64]byte)(text[i*64:]), uint64(0)
		for at := 0; at <= 56; at += 8 {
			word := binary.LittleEndian.Uint64(group[at:])
			ascii := word & low
			others := ((ascii^delimiters)+low)&((ascii^ones*'"')+low)&(ascii+ones*(0x7f-'\r')) | word
			mask = mask>>8 | (^others&^low)*0x0002040810204081&(0xff<<56)
		}
		stops[i] = mask
	}
}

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
			if kept, start = len(bounds), afterLineEnd(text, i); start >= limit {
				break
			}
			bounds = append(bounds, int32(start-1))
			i = start - 1
		} else if c == '"' && s.skipPadding(text, int(bounds[len(bounds)-1])+1) == i {
			if i = s.closeQuote(text, i); i < 0 {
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
	if c := row[0]; (c <= '#' || c == s.delimiter) && (s.isBlank(row) || s.isCommented(row)) {
		return false
	}
	return string(row) != s.headerText
}

func (d dialect) isCommented(line []byte) bool {
	i := d.skipPadding(line, 0)
	return i < len(line) && line[i] == '#'
}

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
	case s.isCommented(line) && !(fits && s.startsWithHash(line)):
		return nextLine, nil
	case next < 0:
		return -1, nil
	case fits && s.footer == nil:
		b.bounds, s.afterBlank = bounds, false
		return next, nil
	case fits:
		return 0, s.footer
	}
	note := s.isNote(s.values(text, row))
	if s.footer == nil {
		s.footerLine = b.lineAt(start)
		s.footer = fmt.Errorf("line %d: the row has %s, but the table has %d columns; mend the row, or set delimiter or header_row",
			s.footerLine, plural(len(row)-1, "field"), s.width)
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

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
