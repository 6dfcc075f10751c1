package netcdf3

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

const (
	formatClassic     = 1
	format64BitOffset = 2
	format64BitData   = 5

	tagDimensions = 0x0a
	tagVariables  = 0x0b
	tagAttributes = 0x0c

	maxHeaderSize = 64 << 20
	maxRank       = 1024 // as in the NetCDF library
)

// types are in the order of their nc_type numbers, from 1.
var types = [...]ingestor.DataType{
	ingestor.Int8, rawdata.Char, ingestor.Int16, ingestor.Int32, ingestor.Float32, ingestor.Float64,
	ingestor.Uint8, ingestor.Uint16, ingestor.Uint32, ingestor.Int64, ingestor.Uint64,
}

func widthOf(kind ingestor.DataType) int { return max(kind.Size(), 1) }

func padded(n int) int { return (n + 3) &^ 3 }

type header struct {
	recordCount int
	streaming   bool // the file's size tells the record count
	dimensions  []dimension
	attrs       ingestor.Attrs
	variables   []variable
}

type dimension struct {
	name   string
	length int // 0 for the record dimension
}

type variable struct {
	*ingestor.Variable
	isRecord bool
	size     int // of all values, or of one record's
	begin    int64
}

// parser reads a header in order. After an error it yields zeros.
type parser struct {
	input      *bufio.Reader
	offset     int
	fileSize   int64
	countWidth int
	scratch    []byte
	err        error
}

func readHeader(file io.ReaderAt, size int64) (*header, error) {
	p := &parser{input: bufio.NewReaderSize(io.NewSectionReader(file, 0, size), 8<<10), fileSize: size, countWidth: 4}
	magic := p.bytes(4)
	if !Recognize(magic) {
		return nil, errors.Join(errors.New("it is not a NetCDF-3 file"), p.err)
	}
	offsetWidth := 8
	switch magic[3] {
	case formatClassic:
		offsetWidth = 4
	case format64BitData:
		p.countWidth = 8
	}
	h := &header{}
	allOnes := uint64(math.MaxUint64) >> (64 - 8*p.countWidth)
	if records := p.unsigned(p.countWidth); records == allOnes {
		h.streaming = true
	} else {
		h.recordCount = p.bounded(records)
	}
	for n := p.list(tagDimensions); n > 0 && p.err == nil; n-- {
		h.dimensions = append(h.dimensions, dimension{p.name(), p.count()})
	}
	h.attrs = p.attributes()
	for n := p.list(tagVariables); n > 0 && p.err == nil; n-- {
		h.variables = append(h.variables, p.variable(h.dimensions, offsetWidth))
	}
	p.checkVariables(h.variables)
	return h, p.err
}

func (p *parser) checkVariables(variables []variable) {
	names := make(map[string]bool, len(variables))
	for _, v := range variables {
		if names[v.Name] || v.begin < int64(p.offset) && v.size > 0 {
			p.fail("variable %q is given twice or starts within the header", v.Name)
		}
		names[v.Name] = true
	}
}

func (p *parser) variable(dimensions []dimension, offsetWidth int) variable {
	v := variable{Variable: &ingestor.Variable{Name: p.name()}}
	rank := p.count()
	for d := 0; d < rank && p.err == nil; d++ {
		id := p.count()
		if id >= len(dimensions) || d >= maxRank || d > 0 && dimensions[id].length == 0 {
			p.fail("variable %q has a bad dimension", v.Name)
			break
		}
		v.Dims, v.Shape = append(v.Dims, dimensions[id].name), append(v.Shape, dimensions[id].length)
	}
	v.Attrs, v.Type = p.attributes(), p.dataType()
	p.unsigned(p.countWidth) // its size, which is capped at 4 GiB and so of no use
	v.begin = int64(p.bounded(p.unsigned(offsetWidth)))

	shape := v.Shape
	v.isRecord = len(shape) > 0 && shape[0] == 0
	if v.isRecord {
		shape = shape[1:]
	}
	var fits bool
	v.size, fits = rawdata.ByteCount(shape, widthOf(v.Type))
	if !fits {
		p.fail("variable %q is larger than any file", v.Name)
	}
	return v
}

func (p *parser) attributes() ingestor.Attrs {
	attrs := ingestor.Attrs{}
	for n := p.list(tagAttributes); n > 0 && p.err == nil; n-- {
		name, kind := p.name(), p.dataType()
		raw := p.bytes(min(p.count(), maxHeaderSize) * widthOf(kind))
		if kind == rawdata.Char {
			attrs[name] = strings.ReplaceAll(string(raw), "\x00", "") // C programs often store the terminator
		} else {
			codec.SwapBytes(raw, widthOf(kind))
			attrs[name] = rawdata.Numbers(kind, raw)
		}
	}
	return attrs
}

// list returns the length of a list with that tag; an absent one has zeros for both.
func (p *parser) list(tag uint64) int {
	found, n := p.unsigned(4), p.count()
	if found != tag && (found != 0 || n != 0) {
		p.fail("a list has the tag %#x", found)
	}
	return n
}

func (p *parser) dataType() ingestor.DataType {
	number := p.unsigned(4)
	if number < 1 || number > uint64(len(types)) {
		p.fail("there is no type %d", number)
		return types[0]
	}
	return types[number-1]
}

func (p *parser) name() string {
	name := strings.TrimRight(string(p.bytes(p.count())), "\x00")
	if name == "" {
		p.fail("a name is empty")
	}
	return name
}

func (p *parser) count() int { return p.bounded(p.unsigned(p.countWidth)) }

func (p *parser) bounded(n uint64) int {
	if n > math.MaxInt/4 {
		p.fail("the number %d is too large", n)
		return 0
	}
	return int(n)
}

func (p *parser) unsigned(width int) (n uint64) {
	for _, b := range p.bytes(width) {
		n = n<<8 | uint64(b)
	}
	return n
}

// bytes returns the next n bytes, valid until the next call, and skips their padding.
func (p *parser) bytes(n int) []byte {
	end := p.offset + padded(n)
	switch {
	case p.err != nil:
	case int64(end) > p.fileSize:
		p.err = rawdata.Truncated(p.fileSize, uint64(end))
	case end > maxHeaderSize:
		p.fail("it passes the limit of %d MiB", maxHeaderSize>>20)
	default:
		p.scratch = append(p.scratch[:0], make([]byte, padded(n))...)
		if _, p.err = io.ReadFull(p.input, p.scratch); p.err == nil {
			p.offset = end
			return p.scratch[:n]
		}
	}
	return nil
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("the NetCDF header is corrupt before byte %d: %s", p.offset, fmt.Sprintf(format, args...))
	}
}
