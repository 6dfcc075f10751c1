package rawdata

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/codec"
)

const streamBuffer = 1 << 20

// Stream decompresses in little memory, and verifies any checksum that the format has.
type Stream func(w io.Writer, stored *io.SectionReader) error

// streaming makes a Stream of a library's reader.
func streaming[R io.Reader](open func(io.Reader) (R, error)) Stream {
	return func(w io.Writer, stored *io.SectionReader) error {
		r, err := open(bufio.NewReaderSize(stored, streamBuffer))
		if err == nil {
			_, err = io.Copy(w, r)
		}
		return err
	}
}

// StreamOf returns the Stream of zlib, gzip, zstd, bz2 or blosc, and otherwise nil.
func StreamOf(compression string) Stream {
	switch compression {
	case "zlib":
		return streaming(zlib.NewReader)
	case "gzip":
		return streaming(gzip.NewReader)
	case "zstd":
		return streaming(func(r io.Reader) (*zstd.Decoder, error) { // with no goroutines, it needs no Close
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxWholeChunk))
		})
	case "bz2":
		return streaming(func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil })
	case "blosc":
		return func(w io.Writer, stored *io.SectionReader) error { return codec.StreamBlosc(w, stored, MaxWholeChunk) }
	}
	return nil
}

// Decompress writes what stream makes of the chunk, at most limit bytes, to a scratch file.
func (c *Chunk) Decompress(stream Stream, limit int) error {
	file, err := c.newFile()
	if err != nil {
		return err
	}
	ends := &streamEnds{stored: c.SectionReader, out: bufio.NewWriterSize(file, streamBuffer), room: limit}
	err = stream(ends, io.NewSectionReader(ends, 0, c.Size()))
	switch flushErr := ends.out.Flush(); { // it repeats the error of an earlier write
	case flushErr != nil:
		return storage.ScratchError(flushErr)
	case ends.readErr != nil:
		return ends.readErr
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("its zstd window passes the limit of %d MiB", MaxWholeChunk>>20)
	case err != nil:
		return fmt.Errorf("the file is corrupt or past a limit: %w", err)
	}
	c.SectionReader = io.NewSectionReader(file, 0, int64(limit-ends.room))
	return nil
}

// streamEnds bounds a stream's output, and tells a failed read from damaged data.
type streamEnds struct {
	stored  io.ReaderAt
	readErr error
	out     *bufio.Writer
	room    int
}

func (s *streamEnds) ReadAt(dst []byte, offset int64) (int, error) {
	if err := ReadFull(s.stored, dst, offset); err != nil {
		s.readErr = err
		return 0, err
	}
	return len(dst), nil
}

func (s *streamEnds) Write(data []byte) (int, error) {
	s.room -= len(data)
	if s.room < 0 {
		return 0, codec.ErrTooLarge
	}
	return s.out.Write(data)
}

// Rewrite replaces the chunk by what write puts in a scratch file.
func (c *Chunk) Rewrite(write func(io.WriterAt) error) error {
	earlier := len(c.cleanups)
	file, err := c.newFile()
	if err != nil {
		return err
	}
	if err := write(file); err != nil {
		return storage.ScratchError(err)
	}
	c.discard(earlier)
	size, err := file.Seek(0, io.SeekEnd)
	c.SectionReader = io.NewSectionReader(file, 0, size)
	return err
}

// CutChecksum takes four bytes off the chunk's end, and has sum read the rest.
func (c *Chunk) CutChecksum(sum io.Writer) (stored []byte, err error) {
	stored = make([]byte, 4)
	size := max(c.Size()-int64(len(stored)), 0)
	if err := ReadFull(c, stored, size); err != nil {
		return nil, err
	}
	c.SectionReader = io.NewSectionReader(c.SectionReader, 0, size)
	_, err = io.CopyBuffer(sum, io.NewSectionReader(c, 0, size), make([]byte, streamBuffer))
	return stored, err
}

// Unshuffle shows the chunk's byte planes as elements of a width.
func (c *Chunk) Unshuffle(width int) error {
	const maxWidth = 4096 // each plane is a read of its own
	if width > maxWidth {
		return fmt.Errorf("shuffled elements of %d bytes pass the limit of %d in a chunk this large", width, maxWidth)
	}
	if size := c.Size(); width > 1 && int64(width) <= size {
		c.SectionReader = io.NewSectionReader(planes{c.SectionReader, int64(width), size / int64(width)}, 0, size)
	}
	return nil
}

// planes undoes codec.Shuffle for any run of bytes.
type planes struct {
	shuffled     io.ReaderAt
	width, count int64
}

func (p planes) ReadAt(dst []byte, offset int64) (int, error) {
	done := 0
	for end := p.width * p.count; done < len(dst) && offset < end; {
		first := offset / p.width
		last := min(offset+int64(min(len(dst)-done, streamBuffer))-1, end-1) / p.width
		elements, err := p.elements(first, last+1-first)
		if err != nil {
			return done, err
		}
		n := copy(dst[done:], elements[offset-first*p.width:])
		codec.Recycle(elements)
		done, offset = done+n, offset+int64(n)
	}
	if done == len(dst) {
		return done, nil
	}
	n, err := p.shuffled.ReadAt(dst[done:], offset) // what follows the last whole element stays in place
	return done + n, err
}

func (p planes) elements(first, count int64) ([]byte, error) {
	gathered := codec.Buffer(int(count * p.width))
	defer codec.Recycle(gathered)
	offset := first
	for plane := range slices.Chunk(gathered, int(count)) {
		if err := ReadFull(p.shuffled, plane, offset); err != nil {
			return nil, err
		}
		offset += p.count
	}
	elements := codec.Buffer(len(gathered))
	codec.Unshuffle(elements, gathered, int(p.width))
	return elements, nil
}
