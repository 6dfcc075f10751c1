package hdf4

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/products/formats/rawdata"
)

const signature = "\x0e\x03\x13\x01"

// The tags that are read.
const (
	tagNull       = 1
	tagLinked     = 20
	tagCompressed = 40
	tagNumberType = 106
	tagDimensions = 701
	tagValues     = 702
	tagDataGroup  = 720
	tagTable      = 1962
	tagRecords    = 1963
	tagGroup      = 1965
	// tagSpecial is added to the tag of an element that only says where its content is.
	tagSpecial = 0x4000
)

// maxMetadataSize bounds an attribute, a table or any other element that is read whole.
const maxMetadataSize = 64 << 20

// Recognize reports whether a file starts as an HDF4 file does.
func Recognize(head []byte) bool { return bytes.HasPrefix(head, []byte(signature)) }

// key is a tag and a reference number, which together name an element.
type key struct{ tag, ref int }

// extent is a run of the file's bytes.
type extent struct{ offset, length int64 }

type file struct {
	rawdata.File
	extents map[key]extent
	// order has the keys as the file lists them.
	order []key
	// budget bounds the bytes of metadata that are read, as elements could all overlap or refer to each other.
	budget atomic.Int64
	// chunks has a function for the key of each chunk that has been read.
	chunks sync.Map
}

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%s; the file is corrupt, so fetch it again", fmt.Sprintf(format, args...))
}

// openFile reads the chain of data descriptor blocks.
func openFile(source rawdata.File) (*file, error) {
	const blockHeaderSize, descriptorSize, undefined = 6, 12, 0xffffffff
	f := &file{File: source, extents: map[key]extent{}}
	f.budget.Store(1<<20 + 16*source.Size)
	if head, err := f.read(extent{0, min(source.Size, int64(len(signature)))}); err != nil {
		return nil, err
	} else if !Recognize(head.Data) {
		return nil, rawdata.WrongFormat("HDF4", source)
	}
	for next := int64(len(signature)); next != 0; {
		header, err := f.read(extent{next, blockHeaderSize})
		if err != nil {
			return nil, err
		}
		count := header.Uint(2)
		if count == 0 { // as where a download has left zeros, which would otherwise end the chain early
			return nil, corrupt("the list of its elements is blank at byte %d", next)
		}
		block, err := f.read(extent{next + blockHeaderSize, int64(count * descriptorSize)})
		if err != nil {
			return nil, err
		}
		for next = int64(header.Uint(4)); len(block.Data) > 0; {
			k, at := key{block.Uint(2), block.Uint(2)}, extent{int64(block.Uint(4)), int64(block.Uint(4))}
			isEmpty := k.tag == tagNull || at.offset == undefined || at.length == undefined
			if _, isKnown := f.extents[k]; isKnown || isEmpty {
				continue
			}
			if end := at.offset + at.length; end > f.Size {
				return nil, rawdata.Truncated(f.Size, uint64(end))
			}
			f.extents[k], f.order = at, append(f.order, k)
		}
	}
	return f, nil
}

// spend accounts for metadata that is about to be read.
func (f *file) spend(length int64) error {
	const leastCost = 16
	if length > maxMetadataSize {
		return fmt.Errorf("an attribute or a table passes the limit of %d MiB", maxMetadataSize>>20)
	}
	if f.budget.Add(-max(length, leastCost)) < 0 {
		return errors.New("its metadata overlaps or goes round in circles; the file is corrupt")
	}
	return nil
}

func (f *file) read(at extent) (*rawdata.Cursor, error) {
	if end := at.offset + at.length; end > f.Size {
		return nil, rawdata.Truncated(f.Size, uint64(end))
	}
	if err := f.spend(at.length); err != nil {
		return nil, err
	}
	c := &rawdata.Cursor{Data: make([]byte, at.length)}
	if at.length == 0 {
		return c, nil
	}
	return c, rawdata.ReadFull(f, c.Data, at.offset)
}

// readPlain reads an element that cannot be a special one.
func (f *file) readPlain(k key) (*rawdata.Cursor, error) {
	at, found := f.extents[k]
	if !found {
		return nil, corrupt("element %d of tag %d is missing", k.ref, k.tag)
	}
	c, err := f.read(at)
	// Zeros would read as an empty group or table. Only a list of blocks may be blank.
	if err == nil && k.tag != tagLinked && len(bytes.Trim(c.Data, "\x00")) == 0 {
		return nil, corrupt("element %d of tag %d is blank", k.ref, k.tag)
	}
	return c, err
}

// readName reads a text that follows its length.
func readName(c *rawdata.Cursor) string { return string(bytes.TrimRight(c.Bytes(c.Uint(2)), "\x00")) }

// checkLength returns an error if the structure of that name has been read past its end.
func checkLength(c *rawdata.Cursor, structure string) error {
	if c.IsShort {
		return corrupt("%s is too short", structure)
	}
	return nil
}
