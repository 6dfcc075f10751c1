// Package grib reads GRIB editions 1 and 2 (WMO-No. 306, FM 92). Scan reads the
// headers of a file's fields, and each field decodes its own values on demand.
package grib

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/firecube/firecube/products/formats/rawdata"
)

const (
	// maxHeader bounds a section that is read whole; the largest list the lengths of a grid's rows.
	maxHeader = 16 << 20
	// maxGap bounds the bytes between messages, such as bulletin headers and padding.
	maxGap = 1 << 20
	// maxPoints bounds a field. The finest radar mosaics have 98 million points.
	maxPoints = 150_000_000
	maxFields = 10_000_000
	readAhead = 1024
)

// ErrNotGRIB is returned for a file with no GRIB message.
var ErrNotGRIB = errors.New("it holds no GRIB message")

var errTruncated = errors.New("the file ends inside it; it is truncated")

// Recognize reports whether a message starts within head.
func Recognize(head []byte) bool { return findMessage(head) >= 0 }

func findMessage(b []byte) int {
	for from := 0; ; from += 4 {
		i := bytes.Index(b[from:], []byte("GRIB"))
		from += i
		if i < 0 || from+8 > len(b) {
			return -1
		}
		if edition := b[from+7]; edition == 1 || edition == 2 {
			return from
		}
	}
}

// Scan returns the fields of a file, in its order. Fields on one grid share a *Grid.
func Scan(r io.ReaderAt, size int64) ([]*Field, error) { return newScanner(r, size).all() }

func newScanner(r io.ReaderAt, size int64) *scanner {
	return &scanner{r: r, size: size, grids: map[string]*Grid{}}
}

func (s *scanner) all() ([]*Field, error) {
	for at := int64(0); ; {
		start, found, err := s.nextMessage(at)
		switch {
		case err != nil:
			return nil, err
		case !found && len(s.fields) == 0:
			return nil, ErrNotGRIB
		case !found:
			return s.fields, nil
		}
		if at, err = s.message(start); err != nil {
			return nil, fmt.Errorf("the message at byte %d: %w", start, err)
		}
	}
}

// span is a run of a file's bytes.
type span struct{ offset, length int64 }

type scanner struct {
	r    io.ReaderAt
	size int64
	// window holds the bytes from windowAt, so that neighbouring headers cost one read.
	window   []byte
	windowAt int64
	grids    map[string]*Grid
	fields   []*Field
	// sparing says that each byte is downloaded, and indexed that an index gives the messages.
	sparing, indexed bool
}

// read returns bytes that later reads leave alone.
func (s *scanner) read(at, length int64) (section, error) {
	switch {
	case length > maxHeader:
		return nil, fmt.Errorf("a header of %d bytes is past the limit of %d", length, maxHeader)
	case at+length > s.size:
		return nil, errTruncated
	case at < s.windowAt || at+length > s.windowAt+int64(len(s.window)):
		s.window, s.windowAt = make([]byte, min(max(length, s.ahead(at)), s.size-at)), at
		if err := rawdata.ReadFull(s.r, s.window, at); err != nil {
			return nil, err
		}
	}
	return s.window[at-s.windowAt:][:length], nil
}

func (s *scanner) nextMessage(from int64) (start int64, found bool, err error) {
	for length := int64(16); ; length *= 16 {
		gap, err := s.read(from, min(length, maxGap, s.size-from))
		if err != nil {
			return 0, false, err
		}
		i, whole := findMessage(gap), from+int64(len(gap)) == s.size
		if i >= 0 {
			gap = gap[:i]
		} else if !whole && len(gap) < maxGap {
			continue
		}
		if i < 0 && !whole && len(s.fields) > 0 {
			if whole, err = s.onlyZerosFrom(from + int64(len(gap))); err != nil {
				return 0, false, err
			}
		}
		if (isLost(gap, i < 0) || i < 0 && !whole) && (i >= 0 || len(s.fields) > 0) {
			return 0, false, fmt.Errorf("the bytes from %d are not a whole GRIB message; the file is corrupt", from)
		}
		return from + int64(i), i >= 0, nil
	}
}

// onlyZerosFrom reports whether the rest of the file is padding.
func (s *scanner) onlyZerosFrom(at int64) (bool, error) {
	for ; at < s.size; at += maxGap {
		block, err := s.read(at, min(maxGap, s.size-at))
		if err != nil || bytes.Count(block, []byte{0}) < len(block) {
			return false, err
		}
	}
	return true, nil
}

// isLost reports whether bytes outside any message are a damaged one. At its end a
// sound file may have the remains of a longer file that it was written over.
func isLost(gap []byte, atEnd bool) bool {
	if len(gap) < 8 {
		return len(gap) > 0 && bytes.HasPrefix([]byte("GRIB"), gap[:min(len(gap), 4)])
	}
	startsAsOne := string(gap[:2]) == "GR" || string(gap[2:4]) == "IB" || string(gap[:4]) == "\x00\x00\x00\x00"
	return len(gap) > 100 && bytes.Contains(gap, []byte("7777")) && (startsAsOne || !atEnd)
}

// message reads the fields of the message that starts there, and returns its end.
func (s *scanner) message(start int64) (end int64, err error) {
	indicator, err := s.read(start, 16)
	if err != nil {
		return 0, err
	}
	before := len(s.fields)
	if indicator.uint(8, 1) == 1 {
		end, err = s.edition1(start, int64(indicator.uint(5, 3)))
	} else {
		end, err = s.edition2(start, indicator)
	}
	if err != nil {
		return 0, err
	}
	for _, f := range s.fields[before:] {
		if err := f.checkSizes(); err != nil {
			return 0, err
		}
	}
	marker, err := s.read(end-4, 4)
	switch {
	case err == nil && string(marker) != "7777":
		return 0, errors.New("it does not end in 7777; the file is truncated or corrupt")
	case len(s.fields) > maxFields:
		return 0, fmt.Errorf("the file has more than %d fields", maxFields)
	}
	return end, err
}

// grid parses each different definition once.
func (s *scanner) grid(definition section, parse func(section) (*Grid, error)) (*Grid, error) {
	if grid := s.grids[string(definition)]; grid != nil {
		return grid, nil
	}
	grid, err := parse(definition)
	if err == nil {
		err = grid.check()
	}
	s.grids[string(definition)] = grid
	return grid, err
}
