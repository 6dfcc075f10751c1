package hdf5

import (
	"errors"
	"fmt"
	"math"

	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

const (
	// undefined is the address of what has no place in the file.
	undefined = math.MaxUint64

	pageSize = 8 << 10
	maxPages = 2048
	// maxStructureSize bounds one header, heap block or B-tree node.
	maxStructureSize = 256 << 20
	// maxDepth bounds the nesting of groups, types and trees.
	maxDepth = 64

	// Structures can refer to each other in circles or many times over. Rather
	// than track that for each kind, a parser stops after reading far more
	// than the file holds.
	budgetFloor   = 4 << 20
	budgetPerByte = 32
	budgetCeiling = 2 << 30
	minReadCost   = 64
)

// parser reads structures for one goroutine. It keeps its first error, after
// which every read is empty and every number zero, so that callers check once.
type parser struct {
	*file
	pages       map[int64][]byte
	budget      int64
	collections map[uint64][][]byte
	sharedHeaps map[int]*fractalHeap
	err         error
}

func (f *file) newParser() *parser {
	return &parser{file: f, pages: map[int64][]byte{}, budget: min(budgetFloor+budgetPerByte*f.Size, budgetCeiling)}
}

// release gives up the pages, so nothing that outlives a parser may point into what it read.
func (p *parser) release() {
	for _, page := range p.pages {
		codec.Recycle(page)
	}
}

func (p *parser) setError(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *parser) corrupt(format string, args ...any) {
	if p.err == nil {
		p.err = corruptf(format, args...)
	}
}

func corruptf(format string, args ...any) error {
	return fmt.Errorf("the file is corrupt: "+format, args...)
}

func (p *parser) unsupported(reason string) { p.setError(errors.New(reason)) }

// spend charges for work on n bytes, and reports whether parsing may go on.
func (p *parser) spend(n int) bool {
	p.budget -= int64(max(n, minReadCost))
	if p.budget < 0 {
		p.corrupt("its structures refer to each other without end, or pass the limit of %d GiB", budgetCeiling>>30)
	}
	return p.err == nil
}

// holds reports whether n bytes at an address are within the file.
func (f *file) holds(address uint64, n int) bool {
	room := uint64(f.Size - f.base)
	return n >= 0 && address <= room && uint64(n) <= room-address
}

// read returns n bytes at an address, or nil after an error.
func (p *parser) read(address uint64, n int) []byte {
	if !p.holds(address, n) || n > maxStructureSize {
		p.corrupt("a structure of %d bytes at address %d is outside the file or too large", n, address)
	}
	if !p.spend(n) || n == 0 {
		return nil
	}
	offset := p.base + int64(address)
	first, within := offset/pageSize, int(offset%pageSize)
	if n > 2*pageSize || len(p.pages) >= maxPages {
		return p.fetch(make([]byte, n), offset)
	}
	if within+n <= pageSize {
		if page := p.page(first); page != nil {
			return page[within : within+n : within+n]
		}
		return nil
	}
	joined := make([]byte, 0, n)
	for ; len(joined) < n; first, within = first+1, 0 {
		page := p.page(first)
		if page == nil {
			return nil
		}
		joined = append(joined, page[within:min(len(page), within+n-len(joined))]...)
	}
	return joined
}

func (p *parser) page(number int64) []byte {
	page, found := p.pages[number]
	if !found {
		page = p.fetch(codec.Buffer(pageSize)[:min(pageSize, p.Size-number*pageSize)], number*pageSize)
		if page != nil {
			p.pages[number] = page
		}
	}
	return page
}

func (p *parser) fetch(dst []byte, offset int64) []byte {
	if err := rawdata.ReadFull(p.ReaderAt, dst, offset); err != nil {
		p.setError(err)
		return nil
	}
	return dst
}
