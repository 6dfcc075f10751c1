package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/products/formats/delimited/internal/kernel"
)

const (
	// blockSize keeps a block and its bounds in a core's cache.
	blockSize = 512 << 10
	// lookahead is read past a block, so that the last block holds all of a table's end.
	lookahead = 16 << 10
	// MaxRowSize bounds a row, and so what an unclosed quote can swallow.
	MaxRowSize = 32 << 20
)

// block is some whole rows of a file.
type block struct {
	text []byte
	// bounds has width+1 entries for each row, as dialect.split gives them.
	bounds []int32
	width  int
	// line is the number of text's first line, and firstRow counts the rows of earlier blocks.
	line, firstRow int
	// mark is the decimal mark, or 0 while no number has had one. No number has shown it if markAssumed is set.
	mark        byte
	markAssumed bool
	stops       []uint64
	cells       []cell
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
		cells[row] = between(bounds[index : index+2])
		index += stride
	}
	return cells
}

// isWrapped is true for a cell with padding or quotes, and for a few others.
func isWrapped(text []byte, c cell) bool {
	return c.Start < c.End && min(text[c.Start], text[c.End-1]) <= '"'
}

// scanner cuts a file's text into blocks. It alone decides what is a row, so
// blocks can be parsed in any order.
type scanner struct {
	*file
	io.Closer
	source io.Reader
	// rest is text that has been read but is in no block yet; line is its first line, and rows lie above it.
	rest       []byte
	line, rows int
	ended      bool
	// lacksLineEnd is set if the text ends within a line, and cutWarning if its last value looks cut.
	lacksLineEnd bool
	cutWarning   string

	// afterBlank and endMarked say that a blank line, or one such as END_DATA, follows the last row.
	afterBlank, endMarked bool
	// footer is set once notes below the table have begun. It is the fault to
	// report if they turn out to be a broken row.
	footer     error
	footerLine int
}

// fill reads up to size bytes of text into b, and returns its whole lines.
func (s *scanner) fill(b *block, size int) ([]byte, error) {
	size = max(size, len(s.rest))
	b.text = append(slices.Grow(b.text[:0], size+1+kernel.Slack), s.rest...)
	for len(b.text) < size && !s.ended {
		n, err := s.source.Read(b.text[len(b.text):size])
		b.text = b.text[:len(b.text)+n]
		s.ended = errors.Is(err, io.EOF)
		if err != nil && !s.ended {
			return nil, err
		}
	}
	b.line = s.line
	if !s.ended {
		// A CR at the very end may be half of a CRLF.
		return b.text[:bytes.LastIndexAny(bytes.TrimSuffix(b.text, []byte{'\r'}), "\r\n")+1], checkZeros(b, false)
	}
	if len(b.text) > 0 && !isLineEnd(b.text[len(b.text)-1]) {
		b.text, s.lacksLineEnd = append(b.text, '\n'), true
	}
	return b.text, checkZeros(b, true)
}

// checkZeros refuses zero bytes at the end of a file, and eight in a row. A few may pad a value.
func checkZeros(b *block, ended bool) error {
	text := bytes.TrimRight(b.text, "\r\n")
	start, first := string(b.text[:min(len(b.text), 4)]), bytes.IndexByte(text, 0)
	switch {
	case first < 0:
	case start == "PK\x03\x04" || start == "\xd0\xcf\x11\xe0":
		return errors.New("it is a workbook or an archive, not text; save it as CSV")
	case b.line == 1 && first < 2 && strings.Count(start, "\x00") == 2:
		return fmt.Errorf("it looks like UTF-16 with no byte-order mark; add --encoding utf-16%ce", "bl"[first])
	case bytes.Contains(b.text, make([]byte, 8)) || ended && bytes.HasSuffix(text, []byte{0}):
		return fmt.Errorf("line %d has zero bytes, as in a file that was padded or never written to its end; "+
			"copy the file again, or remove the zero bytes and any row that they cut short", b.lineAt(first))
	}
	return nil
}

// keep leaves the text from position on to the next block.
func (s *scanner) keep(b *block, position int) {
	s.line = b.lineAt(position)
	s.rest = append(s.rest[:0], b.text[position:]...)
}

// blocks yields the rest of the file, up to the first error. A block may have no rows.
func (s *scanner) blocks(yield func(*block, error) bool) {
	for {
		if b, err := s.next(); !yield(b, err) || err != nil || s.ended {
			return
		}
	}
}

func (s *scanner) next() (*block, error) {
	b := blocks.Get().(*block)
	b.width, b.firstRow = s.width, s.rows
	// A wide table needs more text for the same number of rows.
	for size := max(blockSize, min(s.width<<11, 4<<20)); size < MaxRowSize*2; size *= 2 {
		text, err := s.fill(b, min(size, MaxRowSize)+lookahead)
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
		s.keep(b, end)
		s.rows += b.rows()
		switch {
		case s.ended && end < len(text):
			return nil, fmt.Errorf("line %d: a quote is never closed; mend the file", s.line)
		case s.ended:
			if err := s.checkEnd(b); err != nil {
				return nil, err
			}
			return b, s.checkLastValue(b)
		case end > 0:
			return b, nil
		}
	}
	return nil, fmt.Errorf("line %d: a quote is never closed, or the row is over %d MiB", s.line, MaxRowSize>>20)
}

// cut finds the rows that start before limit, and returns where it stopped.
func (s *scanner) cut(b *block, text []byte, limit int) (int, error) {
	b.bounds = b.bounds[:0]
	fast := s.gap == 0 && s.width > 1
	if fast {
		b.stops = kernel.MarkStops(b.stops, text, s.delimiter)
	}
	position := 0
	for position < limit {
		if fast && s.footer == nil {
			before := position
			position = s.cutRegular(b, text, position, limit)
			s.afterBlank = s.afterBlank && position == before
			if position >= limit {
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
