// Package hdf5 reads HDF5 files, after version 3.0 of the HDF5 File Format
// Specification, whose section numbers the comments give. It knows nothing of
// the NetCDF conventions.
package hdf5

import (
	"errors"

	"github.com/firecube/firecube/products/formats/rawdata"
)

const (
	signature = "\x89HDF\r\n\x1a\n"
	// firstUserBlock is the smallest user block; the larger ones double it.
	firstUserBlock = 512

	// These consistency flags of the superblock are set until the writer closes the file.
	flagWriting      = 0x01
	flagSingleWriter = 0x04
)

// ErrNotHDF5 means that a file has no HDF5 signature.
var ErrNotHDF5 = errors.New("it is not an HDF5 file")

// ErrOpenForWriting means that a file's values may not have been written yet.
var ErrOpenForWriting = errors.New("it is still open for writing; run again once its writer has closed it " +
	"(if the writer has died, write the file again, or accept what it holds with `h5clear --status`)")

// file is what the superblock says.
type file struct {
	rawdata.File
	// base is the superblock's offset, from which all addresses count.
	base       int64
	offsetSize int
	lengthSize int
	// extension is the address of the superblock extension.
	extension uint64
}

// Recognize reports whether a file that starts with head is HDF5.
func Recognize(head []byte) bool {
	for at := 0; at+len(signature) <= len(head); at = max(2*at, firstUserBlock) {
		if string(head[at:at+len(signature)]) == signature {
			return true
		}
	}
	return false
}

// Open reads the groups, datasets and attributes of a file.
// A dataset's values, and the index of its chunks, are read on demand.
func Open(source rawdata.File) (*Group, error) {
	f := &file{File: source}
	p := f.newParser()
	defer p.release()
	rootAddress := p.superblock()
	if p.err != nil {
		return nil, p.err
	}
	root := p.tree(rootAddress)
	if p.err != nil {
		return nil, p.err
	}
	return root, nil
}

func (p *parser) findSuperblock() bool {
	for at := int64(0); at+int64(len(signature)) <= p.Size && p.err == nil; at = max(2*at, firstUserBlock) {
		if string(p.read(uint64(at), len(signature))) == signature {
			p.base = at
			return true
		}
	}
	p.setError(ErrNotHDF5)
	return false
}

// superblock (II.A) returns the address of the root group.
func (p *parser) superblock() (root uint64) {
	if !p.findSuperblock() {
		return 0
	}
	// No valid file is as short as the longest fixed part.
	const longest = 100
	if p.Size-p.base < longest {
		p.setError(rawdata.Truncated(p.Size, uint64(p.base)+longest))
		return 0
	}
	c := p.cursor("superblock", p.read(0, longest))
	c.skip(len(signature))
	version := c.version(0, 3)
	if version < 2 {
		c.skip(4) // versions of other structures
	}
	p.offsetSize, p.lengthSize = c.u8(), c.u8()
	if p.offsetSize < 2 || p.offsetSize > 8 || p.lengthSize < 2 || p.lengthSize > 8 {
		p.corrupt("the superblock has addresses of %d and lengths of %d bytes", p.offsetSize, p.lengthSize)
		return 0
	}
	var storedBase, end uint64
	if version < 2 {
		c.skip(9 + 4*version) // B-tree widths and flags
		storedBase, _, end = c.address(), c.address(), c.address()
		if c.address() != undefined {
			p.unsupported("it is one part of a family or a split HDF5 file; join the parts with h5repart")
		}
		c.skip(p.lengthSize) // the root's name
		root, p.extension = c.address(), undefined
	} else {
		flags := c.u8()
		storedBase, p.extension, end, root = c.address(), c.address(), c.address(), c.address()
		c.checksum()
		// Earlier versions have the flags too, but the library has left them set in closed files.
		if version == 3 && flags&(flagWriting|flagSingleWriter) != 0 {
			p.setError(ErrOpenForWriting)
		}
	}
	// A user block that was added later has moved the end along with the base.
	if need := end - storedBase + uint64(p.base); need > uint64(p.Size) {
		p.setError(rawdata.Truncated(p.Size, need))
	}
	return root
}
