// Package delimited reads CSV and its relatives straight into Arrow columns. It
// finds the table in a file as people save it, and types each column by all of
// its values. It knows nothing of runs.
//
// A file is read in three steps. Its head gives the layout: first any metadata that its format declares
// (metadata.go), then the delimiter (layout.go), the header (header.go) and the units (units.go). A scanner
// then cuts the text into blocks of rows (scan.go). Last, each column of each block is parsed (column.go).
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
	metadata metadata
	// transcoded is set if the text is not UTF-8, so that U+FFFD marks a bad byte.
	transcoded bool
	columns    []*column
	timeParts  []*column
	// mark is the decimal mark so far, which no number has shown if markAssumed is set.
	mark        byte
	markAssumed bool
}

// Pieces cuts the table into pieces that can be parsed in parallel. Each is typed
// by its own values, and says how they were spelled.
func (s Source) Pieces() iter.Seq2[pieces.Piece, error] {
	return eachResult(s, func(f *file, b *block) (pieces.Piece, error) {
		return func() (pieces.Rows, error) { return f.parse(b, nil) }, nil
	})
}

// begin reads a file's head, and returns a scanner at its first row.
func (s Source) begin() (*file, *scanner, error) {
	settings, err := s.Options.settle()
	if err != nil {
		return nil, nil, err
	}
	f := &file{Source: s, settings: settings, mark: settings.mark}
	scanner, err := f.scan()
	if err == nil && f.width > 0 {
		if err = f.planColumns(); err != nil {
			scanner.close()
		}
	}
	return f, scanner, err
}

// eachResult yields what convert makes of each block, up to the first error.
func eachResult[T any](s Source, convert func(*file, *block) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var result T
		f, scanner, err := s.begin()
		if err != nil {
			yield(result, err)
			return
		}
		defer scanner.close()
		if f.width == 0 {
			s.notice("the file holds no table, and adds no rows")
			return
		}
		s.notice(f.remark)
		for b, err := range scanner.blocks {
			if err == nil {
				err = f.settleMark(b)
			}
			if err == nil {
				result, err = convert(f, b)
			}
			if !yield(result, err) || err != nil {
				return
			}
		}
		if scanner.footerLine > 0 {
			s.notice(fmt.Sprintf("the text from line %d on is not part of the table", scanner.footerLine))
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
	text := transform.NewReader(raw, unicode.BOMOverride(decoder))
	s := &scanner{source: text, file: opened, options: &f.Options, line: 1}
	if err := f.skipHead(s); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// skipHead reads more and more of the file, until it has enough lines below any metadata to find the layout.
func (f *file) skipHead(s *scanner) error {
	head := blocks.Get().(*block)
	defer blocks.Put(head)
	for size, wanted := 64<<10, sampleRows; ; size, wanted = size*4, max(wanted/3, 10) {
		text, err := s.fill(head, size)
		if err != nil {
			return err
		}
		declared, err := readMetadata(text)
		if f.layout == nil {
			f.metadata = declared
		}
		rows := countLines(text) - bytes.Count(text, []byte("\n#")) - max(f.linesAbove(), declared.length)
		if !s.ended && size < MaxRowSize && rows <= wanted {
			s.keep(head, 0)
			continue
		}
		if err == nil && f.layout == nil {
			f.layout, err = f.findLayout(text, s.ended)
		}
		if s.layout = f.layout; err == nil {
			s.keep(head, f.start)
		}
		return err
	}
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
			floor = kindNull // The values tell whether it has a zone.
		}
		if kinds != nil {
			floor = floor.join(kinds[i])
		}
		p := newColumnParser(c, b)
		values, err := p.parse(floor)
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

// Records streams the table under one schema. A file of more than one block is
// read twice, first for its types.
func (s Source) Records() (array.RecordReader, error) {
	var kinds []kind
	parse := func(f *file, b *block) (arrow.RecordBatch, error) {
		if kinds == nil {
			kinds = make([]kind, len(f.columns))
		}
		rows, err := f.parse(b, kinds)
		return rows.RecordBatch, err
	}
	last, count := arrow.RecordBatch(array.NewRecordBatch(arrow.NewSchema(nil, nil), nil, 0)), 0
	for batch, err := range eachResult(s, parse) {
		if err != nil {
			return nil, err
		}
		last, count = batch, count+1
	}
	if count <= 1 {
		return array.NewRecordReader(last.Schema(), []arrow.RecordBatch{last}[:count])
	}
	s.Notice = nil
	return array.ReaderFromIter(last.Schema(), eachResult(s, parse)), nil
}
