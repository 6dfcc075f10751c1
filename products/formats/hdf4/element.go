package hdf4

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// The kinds of special element.
const (
	specialLinked     = 1
	specialExternal   = 2
	specialCompressed = 3
	specialChunked    = 5
)

// The coders of a compressed element.
const (
	coderNone      = 0
	coderRunLength = 1
	coderDeflate   = 4
)

// unsupportedError says that an element is sound but cannot be read, which need not stop the rest of the file.
type unsupportedError struct{ error }

func checkCoder(coder int) error {
	if coder == coderNone || coder == coderRunLength || coder == coderDeflate {
		return nil
	}
	name, known := map[int]string{2: "N-bit", 3: "skipping Huffman", 5: "SZIP"}[coder]
	if !known {
		name = fmt.Sprint("number ", coder)
	}
	return unsupportedError{fmt.Errorf("its compression, %s, is not supported "+
		"(`hrepack -t '*:GZIP 1' -i IN -o OUT` rewrites the file)", name)}
}

// element is the content of a tag and a reference number. One that was never written has a length of 0.
type element struct {
	stored *io.SectionReader
	coder  int
	// length is that of the content, once it is decompressed.
	length int
	// chunking is set in place of all else for a chunked element, and has the rest of its header.
	chunking *rawdata.Cursor
}

func (f *file) element(k key) (element, error) {
	at, isSpecial := f.extents[key{k.tag | tagSpecial, k.ref}]
	if !isSpecial {
		at = f.extents[k]
		return element{stored: io.NewSectionReader(f, at.offset, at.length), length: int(at.length)}, nil
	}
	header, err := f.read(at)
	if err != nil {
		return element{}, err
	}
	switch kind := header.Uint(2); {
	case kind == specialLinked:
		return f.linkedElement(header)
	case kind == specialCompressed && k.tag != tagCompressed:
		return f.compressedElement(header)
	case kind == specialChunked && k.tag == tagValues:
		return element{chunking: header}, nil
	case kind == specialExternal:
		return element{}, unsupportedError{errors.New("its values are kept in another file")}
	default:
		return element{}, corrupt("element %d of tag %d is of the special kind %d", k.ref, k.tag, kind)
	}
}

func (f *file) compressedElement(header *rawdata.Cursor) (element, error) {
	header.Bytes(2) // the version
	length, ref := header.Uint(4), header.Uint(2)
	header.Bytes(2) // the model, of which there is only one
	coder := header.Uint(2)
	if err := cmp.Or(checkLength(header, "a compressed element's header"), checkCoder(coder)); err != nil {
		return element{}, err
	}
	e, err := f.element(key{tagCompressed, ref})
	e.coder, e.length = coder, length
	return e, err
}

// readWhole fills dst, which has the element's length.
func (e element) readWhole(dst []byte) error {
	if e.coder == coderNone {
		return rawdata.ReadFull(e.stored, dst, 0)
	}
	if e.coder == coderRunLength {
		return e.stream()(bytes.NewBuffer(dst[:0]), e.stored)
	}
	stored := codec.Buffer(int(e.stored.Size()))
	defer codec.Recycle(stored)
	if err := rawdata.ReadFull(e.stored, stored, 0); err != nil {
		return err
	}
	return codec.Inflate(dst, stored)
}

// stream returns what decompresses the element in little memory.
func (e element) stream() rawdata.Stream {
	if e.coder == coderDeflate {
		return rawdata.StreamOf("zlib")
	}
	return func(w io.Writer, stored *io.SectionReader) error {
		return expandRuns(w, bufio.NewReader(io.NewSectionReader(stored, 0, stored.Size())), e.length)
	}
}

// expandRuns writes length bytes.
func expandRuns(w io.Writer, r *bufio.Reader, length int) error {
	var buffer [longestRun]byte
	for length > 0 {
		run, err := readRun(r, buffer[:])
		if err != nil {
			return fmt.Errorf("its run lengths: %w", err)
		}
		if _, err := w.Write(run[:min(len(run), length)]); err != nil {
			return err
		}
		length -= len(run)
	}
	return nil
}

const shortestRun, longestRun = 3, 130

// readRun expands one code into buffer. The code is followed by a byte to repeat, or by bytes to copy.
func readRun(r *bufio.Reader, buffer []byte) ([]byte, error) {
	const repeats = 0x80
	code, err := r.ReadByte()
	if err != nil {
		return nil, err
	}
	if code&repeats == 0 {
		count, err := io.ReadFull(r, buffer[:code+1])
		return buffer[:count], err
	}
	value, err := r.ReadByte()
	run := buffer[:code&^repeats+shortestRun]
	codec.Fill(run, []byte{value})
	return run, err
}

// maxRatio is more than deflate or run lengths can reach.
const maxRatio = 1 << 11

// canInflateTo reports whether a compressed element may hold that many bytes, before room is made for them.
func (e element) canInflateTo(size int) bool {
	return e.length == size && int64(size/maxRatio) <= e.stored.Size()
}
