package grib

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	// usualHeader holds the sections before the data of most messages.
	usualHeader = 320
	// maxPadding bounds the bytes that an index may leave out between two messages.
	maxPadding = 4096
	// headersAtOnce is how many of a file's headers are asked for at a time.
	headersAtOnce = 16
)

// ErrStaleIndex means that an index is of another file, or of another version of it.
var ErrStaleIndex = errors.New("the index does not fit the file")

// ScanHeaders is Scan for a file whose bytes are costly. It reads little more than the headers.
func ScanHeaders(r io.ReaderAt, size int64) ([]*Field, error) {
	s := newScanner(r, size)
	s.sparing = true
	return s.all()
}

// ahead returns how many bytes to read at least.
func (s *scanner) ahead(at int64) int64 {
	const manyFields, smallField, bulk = 64, 16 << 10, 1 << 20
	switch {
	case !s.sparing:
		return readAhead
	case !s.indexed && len(s.fields) > manyFields && at/int64(len(s.fields)) < smallField:
		return bulk // a request for each field would cost more than its data
	}
	return usualHeader
}

// listed is a message that an index names, with all up to the next.
type listed struct {
	span
	lines []Line
}

// ScanIndexed returns the fields of the messages that have a wanted line. Each header that it reads must be as
// the index says, and so must the last, which shows whether the file has grown or its messages have moved.
func ScanIndexed(r io.ReaderAt, size int64, lines []Line, wanted func(Line) bool) ([]*Field, error) {
	all, err := messagesOf(lines, size)
	if err != nil {
		return nil, err
	}
	last := all[len(all)-1]
	unwanted := func(m listed) bool { return !slices.ContainsFunc(m.lines, wanted) }
	chosen := append(slices.DeleteFunc(all[:len(all)-1], unwanted), last)

	s := newScanner(r, size)
	s.sparing, s.indexed = true, true
	if err := s.nothingBetween(0, lines[0].Offset); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrStaleIndex, err)
	}
	var fields []*Field
	for some := range slices.Chunk(chosen, headersAtOnce) {
		if err := fetchEnds(r, some); err != nil {
			return nil, err
		}
		for _, m := range some {
			if err := s.listedMessage(m); err != nil {
				return nil, fmt.Errorf("%w: at byte %d: %w", ErrStaleIndex, m.offset, err)
			}
			if !unwanted(m) {
				fields = append(fields, s.fields...)
			}
		}
	}
	return fields, nil
}

// messagesOf joins the lines of each message, and checks that together they cover the file.
func messagesOf(lines []Line, size int64) (all []listed, _ error) {
	for _, line := range lines {
		if len(all) == 0 || all[len(all)-1].offset != line.Offset {
			all = append(all, listed{span: span{offset: line.Offset}})
		}
		all[len(all)-1].lines = append(all[len(all)-1].lines, line)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: it is empty", ErrStaleIndex)
	}
	end := size
	for i := range slices.Backward(all) {
		m := &all[i]
		m.length, end = end-m.offset, m.offset
		stated := m.lines[0].length
		if m.length <= 0 || stated != 0 && (stated > m.length || stated < m.length-maxPadding) {
			return nil, fmt.Errorf("%w: the message at byte %d has another length", ErrStaleIndex, m.offset)
		}
	}
	return all, nil
}

// fetchEnds makes, all at once, the reads that the scan of some messages will repeat one by one.
func fetchEnds(r io.ReaderAt, messages []listed) error {
	var parts []span
	for _, m := range messages {
		marker := min(m.length, int64(len("7777")))
		parts = append(parts, span{m.offset, min(m.length, usualHeader)}, span{m.offset + m.length - marker, marker})
	}
	return fetch(r, parts...)
}

// DataSize is about how many bytes Decode reads.
func (f *Field) DataSize() int64 { return f.bitmap.length + f.data.length }

// FetchData makes the reads that Decode will repeat, for a reader that keeps what it has downloaded.
func (f *Field) FetchData(r io.ReaderAt) error {
	return fetch(r, span{f.bitmap.offset, min(f.bitmap.length, int64(f.Grid.Points()+7)/8)}, f.data)
}

func fetch(r io.ReaderAt, parts ...span) error {
	var group errgroup.Group
	for _, part := range parts {
		group.Go(func() error {
			_, err := io.ReadFull(io.NewSectionReader(r, part.offset, part.length), make([]byte, part.length))
			return err
		})
	}
	return group.Wait()
}

// listedMessage makes the fields of one message the scanner's only ones.
func (s *scanner) listedMessage(m listed) error {
	s.fields, s.size, s.window = nil, m.offset+m.length, nil
	start, found, err := s.nextMessage(m.offset)
	if err != nil || !found || start != m.offset {
		return errors.Join(errors.New("no message starts there"), err)
	}
	end, err := s.message(start)
	if err != nil {
		return err
	}
	if err := s.nothingBetween(end, s.size); err != nil {
		return err
	}
	if len(s.fields) > len(m.lines) {
		return errors.New("the message has more fields than the index lists")
	}
	for _, line := range m.lines {
		if !slices.ContainsFunc(s.fields, line.describes) {
			return errors.New("the message is another than the index lists")
		}
	}
	return nil
}

// nothingBetween refuses bytes that may hold a message which the index lacks.
func (s *scanner) nothingBetween(start, end int64) error {
	s.size = end
	if end-start <= maxPadding {
		if _, found, err := s.nextMessage(start); !found && err == nil {
			return nil
		}
	}
	return fmt.Errorf("it lists nothing of the bytes from %d to %d", start, end)
}
