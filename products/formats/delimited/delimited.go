// Package delimited reads CSV and its relatives straight into Arrow columns. It
// finds the table in a file as people save it, and types each column by all of
// its values. It knows nothing of runs.
package delimited

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/pieces"
)

// Source is a file to read.
type Source struct {
	// Open may be called more than once, since some questions need a look ahead.
	Open    func() (ingestor.File, error)
	Options Options
	// Series settles what the file leaves open.
	Series pieces.Series
	// Notice, if set, is told of notes around the table and of stray values. Calls may run concurrently.
	Notice func(message string)
}

func (s Source) notice(message string) {
	if s.Notice != nil && message != "" {
		s.Notice(message)
	}
}

// file is what is known of a source once its head has been read.
type file struct {
	Source
	*layout
	settings *settings
	// transcoded is set if the text is not UTF-8, so that U+FFFD marks a bad byte.
	transcoded bool
	columns    []*column
	timeParts  []*column
	// isName has the names in the header.
	isName func() map[string]bool
	// mark is the decimal mark so far, which no number has shown if markAssumed is set.
	mark        byte
	markAssumed bool
}

// Pieces cuts the table into pieces that can be parsed in parallel. Each is typed
// by its own values, and says how they were spelled.
func (s Source) Pieces() iter.Seq2[pieces.Piece, error] {
	return func(yield func(pieces.Piece, error) bool) {
		err := s.eachBlock(func(f *file, b *block) bool {
			return yield(func() (pieces.Rows, error) { return f.parse(b, nil) }, nil)
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// begin reads a file's head, and returns a scanner at its first row.
func (s Source) begin() (*file, *scanner, error) {
	settings, err := s.Options.settle()
	if err != nil {
		return nil, nil, err
	}
	f := &file{Source: s, settings: settings, mark: settings.mark}
	scanner, err := f.scan()
	if err != nil || f.width == 0 {
		return f, scanner, err
	}
	if err := f.planColumns(); err != nil {
		scanner.close()
		return nil, nil, err
	}
	return f, scanner, nil
}

func (s Source) eachBlock(visit func(*file, *block) bool) error {
	f, scanner, err := s.begin()
	if err != nil {
		return err
	}
	defer scanner.close()
	if f.width == 0 {
		s.notice("the file holds no table, and adds no rows")
		return nil
	}
	s.notice(f.remark)
	for {
		b, err := scanner.next()
		if b == nil && err == nil && scanner.footer != nil {
			s.notice(fmt.Sprintf("the text from line %d on is not part of the table", scanner.footerLine))
		}
		if b == nil || err != nil {
			return err
		}
		if err := f.settleMark(b); err != nil || !visit(f, b) {
			return err
		}
	}
}

// scan opens the file and returns a scanner at its first row. The first call finds the layout.
func (f *file) scan() (*scanner, error) {
	opened, err := f.Open()
	if err != nil {
		return nil, err
	}
	raw := bufio.NewReaderSize(io.NewSectionReader(opened, 0, opened.Size()), int(min(opened.Size(), 128<<10)))
	// UTF-8 passes as it is, and is checked only where it is stored.
	decoder := transform.Transformer(transform.Nop)
	if f.settings.decoder != nil {
		decoder = f.settings.decoder()
	}
	if f.layout == nil {
		first, _ := raw.Peek(1)
		f.transcoded = f.settings.decoder != nil || len(first) == 1 && first[0] >= 0xfe
	}
	s := &scanner{source: transform.NewReader(raw, unicode.BOMOverride(decoder)), file: opened, options: &f.Options, line: 1}
	if err := f.skipHead(s); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (f *file) skipHead(s *scanner) error {
	head := blocks.Get().(*block)
	defer blocks.Put(head)
	var text []byte
	for size, wanted := 64<<10, sampleRows; ; size, wanted = size*4, max(wanted/3, 10) {
		var err error
		if text, err = s.fill(head, size); err != nil {
			return err
		}
		if s.ended || size >= MaxRowSize || countLines(text)-bytes.Count(text, []byte("\n#")) > wanted+f.headerRow() {
			break
		}
		s.keep(head, 0)
	}
	if f.layout == nil {
		found, err := findLayout(text, s.ended, f.settings)
		if err != nil {
			return err
		}
		f.layout = found
	}
	s.layout = f.layout
	s.keep(head, f.start)
	return nil
}

func (f *file) headerRow() int {
	if f.settings.HeaderRow == nil {
		return 0
	}
	return *f.settings.HeaderRow
}

func (f *file) isText(text []byte) bool {
	return utf8.Valid(text) && (!f.transcoded || !bytes.Contains(text, []byte(string(utf8.RuneError))))
}

// parse converts a block and gives it up. Kinds, if not nil, has each column's
// narrowest kind, and is widened to what the block needs.
func (f *file) parse(b *block, kinds []kind) (pieces.Rows, error) {
	defer blocks.Put(b)
	var fields []arrow.Field
	var arrays []arrow.Array
	var rows pieces.Rows
	for i, c := range f.columns {
		floor := c.forced
		if floor == kindTime {
			floor = kindNull // with or without a zone, as the values tell
		}
		if kinds != nil {
			floor = floor.join(kinds[i])
		}
		values, p, err := c.parse(b, floor)
		if err != nil {
			return rows, err
		}
		if kinds != nil {
			kinds[i] = p.kind
		}
		if c.unnamed && p.kind == kindNull {
			continue // each row ends in a spare separator
		}
		fields, arrays = append(fields, c.field(values.DataType())), append(arrays, values)
		rows.Spellings = append(rows.Spellings, p.spelling)
	}
	rows.RecordBatch = array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(b.rows()))
	return rows, nil
}

func (c *column) parse(b *block, floor kind) (arrow.Array, *columnParser, error) {
	if c.index < 0 {
		values, err := c.file.joinTimestamp(b)
		return values, &columnParser{kind: kindTime}, err
	}
	p := newColumnParser(c, b)
	values, err := p.parse(floor)
	return values, p, err
}

// Records streams the table under one schema. A file of more than one block is
// read twice, first for its types.
func (s Source) Records() (array.RecordReader, error) {
	var kinds []kind
	var last pieces.Rows
	var fault error
	count := 0
	err := s.eachBlock(func(f *file, b *block) bool {
		if count++; kinds == nil {
			kinds = make([]kind, len(f.columns))
		}
		last, fault = f.parse(b, kinds)
		return fault == nil
	})
	switch {
	case fault != nil:
		return nil, fault
	case err != nil:
		return nil, err
	case count == 0:
		return array.NewRecordReader(arrow.NewSchema(nil, nil), nil)
	case count == 1:
		return array.NewRecordReader(last.Schema(), []arrow.RecordBatch{last.RecordBatch})
	}
	s.Notice = nil
	return array.ReaderFromIter(last.Schema(), func(yield func(arrow.RecordBatch, error) bool) {
		err := s.eachBlock(func(f *file, b *block) bool {
			rows, err := f.parse(b, kinds)
			return yield(rows.RecordBatch, err) && err == nil
		})
		if err != nil {
			yield(nil, err)
		}
	}), nil
}
