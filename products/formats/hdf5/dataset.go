package hdf5

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// Dataset is an HDF5 dataset. Its methods may be called concurrently.
type Dataset struct {
	Name string
	// Address tells the dataset from all others in its file.
	Address uint64
	Attrs   ingestor.Attrs
	// Shape ends with the dimensions of an array type. It is [0] for a null dataspace.
	Shape []int
	// Chunks is nil unless the values are stored in chunks.
	Chunks []int
	// Streamed says that the chunks are huge, and that parts of them can be read.
	Streamed bool
	Type     ingestor.DataType
	// Scales has the Address of each dimension's scale, or 0. It may be short.
	Scales []uint64
	// Unsupported says why the values cannot be read.
	Unsupported error

	file    *file
	element datatype
	limits  []int // of the dataspace's own dimensions
	fill    []byte
	layout  layout
	filters []filter
	// part is set if the dataset is one member of a compound one.
	part *part

	indexOnce sync.Once
	index     chunkIndex
	indexErr  error
}

// Unlimited reports whether a dimension may grow without limit.
func (d *Dataset) Unlimited(dim int) bool { return dim < len(d.limits) && d.limits[dim] == unlimited }

// IsChar reports whether the elements are strings of one byte, which Read reads too.
func (d *Dataset) IsChar() bool { return d.element.class == classString && d.element.size == 1 }

// Enum returns the names of an enum type and their values, as an attribute would hold them.
func (d *Dataset) Enum() (names []string, values any) {
	if d.element.class != classEnum || len(d.element.members) == 0 {
		return nil, nil
	}
	for _, m := range d.element.members {
		names = append(names, m.name)
	}
	return names, rawdata.Numbers(d.Type, d.element.values)
}

// isFiltered reports whether chunks must be decoded whole.
func (d *Dataset) isFiltered() bool { return len(d.filters) > 0 }

func (p *parser) dataset(name string, address uint64, h header) *Dataset {
	d := &Dataset{Name: name, Address: address, file: p.file}
	d.Attrs, d.Scales = p.attributes(h)
	c := p.open(h, messageDatatype, "datatype")
	d.element = c.datatype(0)
	c = p.open(h, messageDataspace, "dataspace")
	space := c.dataspace()
	d.Shape, d.limits = space.shape, space.limits
	if space.null {
		d.Shape, d.limits = []int{0}, []int{0}
	}
	c = p.open(h, messageLayout, "layout message")
	d.layout, d.Chunks = c.layout(len(d.Shape), d.element.size)
	if h.has(messageFilters) && d.Chunks != nil {
		c = p.open(h, messageFilters, "filter pipeline")
		d.filters = c.filters()
	}
	d.fill = p.fillValue(h, d.element.size)
	for d.element.class == classArray && p.err == nil {
		d.Shape = slices.Concat(d.Shape, d.element.shape)
		if d.Chunks != nil {
			d.Chunks = slices.Concat(d.Chunks, d.element.shape)
		}
		d.element = *d.element.base
	}
	d.Type, d.Unsupported = d.element.kind, d.whyUnreadable(h)
	p.checkStorage(d)
	d.chooseStreaming()
	return d
}

func (d *Dataset) whyUnreadable(h header) error {
	switch {
	case d.element.kind == "" && !d.IsCompound():
		return d.element.whyUnreadable()
	case d.IsCompound() && d.element.size > maxRecordSize:
		return fmt.Errorf("its records pass the limit of %d MiB", maxRecordSize>>20)
	case d.layout.class == layoutVirtual:
		return errors.New("it is a virtual dataset, made of parts of others")
	case h.has(messageExternalFiles):
		return errors.New("its values are kept in other files")
	}
	for _, f := range d.filters {
		if err := f.whyUnreadable(); err != nil {
			return err
		}
	}
	return nil
}

// checkStorage makes sure that the values can be where the layout puts them.
func (p *parser) checkStorage(d *Dataset) {
	size, fits := rawdata.ByteCount(d.Shape, d.element.size)
	switch l := &d.layout; l.class {
	case layoutCompact:
		fits = fits && len(l.compact) == size
	case layoutContiguous:
		isUnwritten := l.address == undefined || size == 0
		fits = fits && (isUnwritten || p.holds(l.address, size) && (l.size == 0 || l.size >= size))
	case layoutChunked:
		l.size, _ = rawdata.ByteCount(d.Chunks, d.element.size)
		fits = fits && l.size > 0 && l.size <= maxChunkSize
	}
	if !fits {
		p.corrupt("the shape of dataset %q does not fit its storage", d.Name)
	}
}

// fillValue returns the stored form of the value of unwritten elements, or nil for zeros (IV.A.2.e, IV.A.2.f).
func (p *parser) fillValue(h header, size int) []byte {
	c := p.open(h, messageOldFillValue, "fill value message")
	defined := c.more(1)
	if h.has(messageFillValue) {
		if c = p.open(h, messageFillValue, "fill value message"); c.version(1, 3) == 3 {
			defined = c.u8()&0x20 != 0
		} else {
			c.skip(2) // when to allocate and to fill
			defined = c.u8() != 0
		}
	}
	if !defined || c.u32() != size {
		return nil
	}
	return slices.Clone(c.bytes(size))
}
