package hdf4

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"sort"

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
	chunking *cursor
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
	switch kind := header.uint(2); {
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

func (f *file) compressedElement(header *cursor) (element, error) {
	_, length, ref, _, coder := header.uint(2), header.uint(4), header.uint(2), header.uint(2), header.uint(2)
	if err := cmp.Or(header.check("a compressed element's header"), checkCoder(coder)); err != nil {
		return element{}, err
	}
	e, err := f.element(key{tagCompressed, ref})
	e.coder, e.length = coder, length
	return e, err
}

// linkedElement follows the tables that list the blocks of an element that has grown.
func (f *file) linkedElement(header *cursor) (element, error) {
	length, _, perTable, next := header.uint(4), header.uint(4), header.uint(4), header.uint(2)
	blocks := &linkedBlocks{file: f}
	var found int64
	for next != 0 && found < int64(length) {
		table, err := f.readPlain(key{tagLinked, next})
		if err != nil {
			return element{}, err
		}
		next = table.uint(2)
		for _, ref := range table.uints(perTable, 2) {
			block, exists := f.extents[key{tagLinked, ref}]
			if !exists {
				next = 0
				break
			}
			found += block.length
			blocks.extents, blocks.ends = append(blocks.extents, block), append(blocks.ends, found)
		}
	}
	if header.isShort || found < int64(length) {
		return element{}, corrupt("an element lacks some of its linked blocks")
	}
	return element{stored: io.NewSectionReader(blocks, 0, int64(length)), length: length}, nil
}

// linkedBlocks reads extents of a file as if they followed each other.
type linkedBlocks struct {
	file    io.ReaderAt
	extents []extent
	// ends has the offset after each block.
	ends []int64
}

func (l *linkedBlocks) ReadAt(dst []byte, offset int64) (done int, err error) {
	first := sort.Search(len(l.ends), func(i int) bool { return l.ends[i] > offset })
	for i := first; done < len(dst); i++ {
		if i == len(l.ends) {
			return done, io.EOF
		}
		block, left := l.extents[i], l.ends[i]-offset-int64(done)
		part := dst[done:][:min(left, int64(len(dst)-done))]
		if err := rawdata.ReadFull(l.file, part, block.offset+block.length-left); err != nil {
			return done, err
		}
		done += len(part)
	}
	return done, nil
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

// expandRuns writes length bytes. Each code is followed by a byte to repeat, or by bytes to copy.
func expandRuns(w io.Writer, r *bufio.Reader, length int) error {
	const isRun, shortestRun = 0x80, 3
	var buffer [isRun + shortestRun]byte
	for length > 0 {
		code, err := r.ReadByte()
		part := buffer[:code&^isRun+1]
		if err == nil && code&isRun != 0 {
			part = buffer[:code&^isRun+shortestRun]
			code, err = r.ReadByte()
			codec.Fill(part, []byte{code})
		} else if err == nil {
			_, err = io.ReadFull(r, part)
		}
		if err != nil {
			return fmt.Errorf("its run lengths: %w", err)
		}
		if _, err := w.Write(part[:min(len(part), length)]); err != nil {
			return err
		}
		length -= len(part)
	}
	return nil
}
