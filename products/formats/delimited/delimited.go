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
	"cmp"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/text/encoding"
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
		return func() (pieces.Rows, error) { return f.parse(b, map[int]kind{}) }, nil
	})
}

// eachResult yields what convert makes of each block, up to the first error.
func eachResult[T any](s Source, convert func(*file, *block) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var result T
		scanner, err := s.begin()
		if err != nil {
			yield(result, err)
			return
		}
		defer scanner.Close()
		s.notice(scanner.remark)
		if scanner.width == 0 {
			s.notice("the file holds no table, and adds no rows")
			return
		}
		for b, err := range scanner.blocks {
			if err == nil {
				err = scanner.settleMark(b)
			}
			if err == nil {
				result, err = convert(scanner.file, b)
			}
			if !yield(result, err) || err != nil {
				return
			}
		}
		s.notice(scanner.cutWarning)
		if scanner.footerLine > 0 {
			s.notice(fmt.Sprintf("the text from line %d on is not part of the table", scanner.footerLine))
		}
	}
}

// begin reads a file's head, and returns a scanner at its first row.
func (s Source) begin() (*scanner, error) {
	settings, err := s.Options.settle()
	if err != nil {
		return nil, err
	}
	f := &file{Source: s, settings: settings, mark: settings.mark}
	scanner, err := f.open()
	if err == nil && f.width > 0 {
		if err = f.planColumns(); err != nil {
			_ = scanner.Close()
		}
	}
	return scanner, err
}

// open returns a scanner at the first row. UTF-8 passes as it is, and is checked only where it is stored.
func (f *file) open() (*scanner, error) {
	opened, err := f.Open()
	if err != nil {
		return nil, err
	}
	raw := bufio.NewReaderSize(io.NewSectionReader(opened, 0, opened.Size()), int(min(opened.Size(), 128<<10)))
	if first, _ := raw.Peek(1); f.layout == nil {
		f.transcoded = f.settings.encoding != encoding.Nop || len(first) == 1 && first[0] >= 0xfe
	}
	text := transform.NewReader(raw, unicode.BOMOverride(f.settings.encoding.NewDecoder()))
	s := &scanner{file: f, source: text, Closer: opened, line: 1}
	if err = s.readHead(); err != nil {
		_ = s.Close()
	}
	return s, err
}

// readHead reads enough lines below any metadata to find the layout, if that is unknown, and skips to the first row.
func (s *scanner) readHead() error {
	head := blocks.Get().(*block)
	defer blocks.Put(head)
	for size, wanted := 64<<10, sampleRows; ; size, wanted = size*4, max(wanted/3, 10) {
		text, err := s.fill(head, size)
		if err != nil {
			return err
		}
		if s.layout == nil {
			s.metadata, err = readMetadata(text)
			rows := countLines(text) - bytes.Count(text, []byte("\n#")) - max(s.linesAbove(), s.metadata.length)
			if s.ended || size >= MaxRowSize || rows > wanted {
				if err = cmp.Or(err, s.findLayout(text, s.ended)); err != nil {
					return err
				}
			}
		}
		if s.layout != nil && (s.start <= len(text) || s.ended) {
			s.keep(head, min(s.start, len(text)))
			return nil
		}
		s.keep(head, 0)
	}
}

func (f *file) isText(text []byte) bool {
	return utf8.Valid(text) && (!f.transcoded || !bytes.Contains(text, []byte(string(utf8.RuneError))))
}

// parse converts a block and gives it up. It widens kinds, by column, to what the block needs.
func (f *file) parse(b *block, kinds map[int]kind) (rows pieces.Rows, err error) {
	defer blocks.Put(b)
	var fields []arrow.Field
	var arrays []arrow.Array
	for i, c := range f.columns {
		p := newColumnParser(c, b)
		values, err := p.parse(kinds[i])
		if err != nil {
			return rows, err
		}
		// An empty column with no name comes of a spare separator at the end of each row.
		kinds[i] = p.kind
		if !c.unnamed || p.kind != kindNull {
			fields, arrays = append(fields, c.field(values.DataType())), append(arrays, values)
			rows.Spellings = append(rows.Spellings, p.spelling)
		}
	}
	rows.RecordBatch = array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(b.rows()))
	return rows, nil
}

// Records streams the table under one schema. A file of more than one block is read twice, first for its types.
func (s Source) Records() (array.RecordReader, error) {
	kinds := map[int]kind{}
	parse := func(f *file, b *block) (arrow.RecordBatch, error) {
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
