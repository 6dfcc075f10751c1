package hdf4

import (
	"io"
	"sort"

	"github.com/firecube/firecube/products/formats/rawdata"
)

// linkedElement follows the tables that list the blocks of an element that has grown.
func (f *file) linkedElement(header *rawdata.Cursor) (element, error) {
	length := header.Uint(4)
	header.Bytes(4) // the length of a block, which each one's descriptor has too
	perTable, next := header.Uint(4), header.Uint(2)
	blocks := &linkedBlocks{file: f}
	var found int64
	for next != 0 && found < int64(length) {
		table, err := f.readPlain(key{tagLinked, next})
		if err != nil {
			return element{}, err
		}
		next = table.Uint(2)
		for _, ref := range table.Uints(perTable, 2) {
			block, exists := f.extents[key{tagLinked, ref}]
			if !exists {
				next = 0
				break
			}
			found += block.length
			blocks.extents, blocks.ends = append(blocks.extents, block), append(blocks.ends, found)
		}
	}
	if header.IsShort || found < int64(length) {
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
