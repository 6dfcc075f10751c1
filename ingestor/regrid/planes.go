package regrid

import (
	"image"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
)

const (
	// goodBlock is the bytes that are read at once from a source that has no blocks of its own, or tiny ones.
	goodBlock = 1 << 20
	tinyBlock = 64 << 10
	// stripPixels is so few that a strip of them stays in the processor's cache.
	stripPixels = 1 << 14
)

// frame is the horizontal dimensions of a source: its rows, then its columns. A list has no name for its rows.
type frame struct {
	dims [2]string
	size image.Point
}

// planes reads a variable as maps, one for each position along its other dimensions, which are called outer.
// It decodes each of the source's blocks once while that stays in the cache.
type planes struct {
	*ingestor.Variable
	frame
	// along has the variable's dimensions that are the rows and the columns. Values repeat along one that is -1.
	along [2]int
	outer []int
	// period is the columns after which the map repeats, or 0.
	period int
	// fill is the element that stands outside the map.
	fill []byte
	// block is the shape that is read at once, and offset how far into its block the first element lies.
	block, offset []int

	cache *cache
}

type blockKey struct {
	planes *planes
	number int
}

func newPlanes(v *ingestor.Variable, f frame, blocks *cache) *planes {
	p := &planes{Variable: v, frame: f, fill: cf.EncodingOf(v.Type, v.Attrs).Fill(), cache: blocks}
	p.along = [2]int{slices.Index(v.Dims, f.dims[0]), slices.Index(v.Dims, f.dims[1])}
	for d := range v.Dims {
		if d != p.along[0] && d != p.along[1] {
			p.outer = append(p.outer, d)
		}
	}
	p.block, p.offset = slices.Repeat([]int{1}, len(v.Dims)), make([]int, len(v.Dims))
	if v.Chunks != nil && !v.Streamed {
		copy(p.block, v.Chunks)
		copy(p.offset, v.ChunkOffset)
	}
	if bytes := func() int { return ingestor.Whole(p.block).Len() * v.Type.Size() }; bytes() < tinyBlock {
		for _, d := range []int{max(p.along[0], p.along[1]), min(p.along[0], p.along[1])} {
			if d >= 0 {
				needed := ingestor.CeilDiv(p.offset[d]+v.Shape[d], p.block[d])
				p.block[d] *= max(1, min(needed, goodBlock/bytes()))
			}
		}
	}
	return p
}

// read fills dst with some pixels of one map, in C order. They may reach past the map.
func (p *planes) read(outer []int, pixels image.Rectangle, dst []byte) error {
	whole := image.Rectangle{Max: p.size}
	if !pixels.In(whole) {
		codec.Fill(dst, p.fill)
	}
	if p.period == 0 {
		return p.copyPart(outer, pixels.Intersect(whole), pixels, dst)
	}
	whole.Max.X = p.period
	for start := pixels.Min.X - wrapped(pixels.Min.X, p.period); start < pixels.Max.X; start += p.period {
		moved := pixels.Sub(image.Pt(start, 0))
		if err := p.copyPart(outer, moved.Intersect(whole), moved, dst); err != nil {
			return err
		}
	}
	return nil
}

// copyPart fills a part of dst, which holds some pixels.
func (p *planes) copyPart(outer []int, part, pixels image.Rectangle, dst []byte) error {
	if part.Empty() {
		return nil
	}
	wanted := ingestor.Whole(slices.Repeat([]int{1}, len(p.Dims)))
	for i, d := range p.outer {
		wanted.Start[d] = outer[i]
	}
	if d := p.along[0]; d >= 0 {
		wanted.Start[d], wanted.Shape[d] = part.Min.Y, part.Dy()
	}
	if d := p.along[1]; d >= 0 {
		wanted.Start[d], wanted.Shape[d] = part.Min.X, part.Dx()
	}
	shifted := ingestor.Region{Start: slices.Clone(wanted.Start), Shape: wanted.Shape}
	for d, offset := range p.offset {
		shifted.Start[d] += offset
	}
	for position, block := range shifted.Chunks(p.block) {
		number := 0
		for d, offset := range p.offset {
			block.Start[d] -= offset
			number = number*((offset+p.Shape[d])/p.block[d]+1) + position[d]
		}
		block = block.Intersect(ingestor.Whole(p.Shape))
		values, done, err := borrow(p.cache, blockKey{p, number}, p, func() (kept[[]byte], error) {
			values := codec.Buffer(block.Len() * p.Type.Size())
			return kept[[]byte]{values, cap(values), func() { codec.Recycle(values) }}, p.Data.Read(block, values)
		})
		if err != nil {
			return err
		}
		p.copyBlock(dst, pixels, part, values, block, wanted.Intersect(block))
		done()
	}
	return nil
}

// copyBlock copies the wanted region of a block to where it lies among some pixels.
func (p *planes) copyBlock(dst []byte, pixels, part image.Rectangle, src []byte, block, wanted ingestor.Region) {
	width := p.Type.Size()
	strides := ingestor.Strides(block.Shape, width)
	for d, stride := range strides {
		src = src[(wanted.Start[d]-block.Start[d])*stride:]
	}
	var rowStride, columnStride int
	if d := p.along[0]; d >= 0 {
		rowStride, part.Min.Y, part.Max.Y = strides[d], wanted.Start[d], wanted.Start[d]+wanted.Shape[d]
	}
	if d := p.along[1]; d >= 0 {
		columnStride, part.Min.X, part.Max.X = strides[d], wanted.Start[d], wanted.Start[d]+wanted.Shape[d]
	}
	for row := range part.Dy() {
		to, from := dst[offsetIn(pixels, part.Min.X, part.Min.Y+row)*width:][:part.Dx()*width], src[row*rowStride:]
		if columnStride == width {
			copy(to, from)
			continue
		}
		for column := range part.Dx() {
			copy(to[column*width:(column+1)*width], from[column*columnStride:])
		}
	}
}

// decoder reads strips of a variable's maps as the numbers that they stand for.
type decoder struct {
	*planes
	encoding cf.Encoding
	raw      []byte
	numbers  []float64
}

func newDecoder(p *planes) *decoder {
	return &decoder{
		planes: p, encoding: cf.EncodingOf(p.Type, p.Attrs),
		raw: make([]byte, stripPixels*p.Type.Size()), numbers: make([]float64, stripPixels),
	}
}

// decode returns a strip, which is valid until the next one. Outer is nil for the first map.
func (d *decoder) decode(outer []int, strip image.Rectangle) ([]float64, error) {
	if outer == nil {
		outer = make([]int, len(d.outer))
	}
	numbers := d.numbers[:area(strip)]
	err := d.read(outer, strip, d.raw[:len(numbers)*d.Type.Size()])
	d.encoding.Decode(numbers, d.raw)
	return numbers, err
}

func (p *planes) outerShape() (shape []int) {
	for _, d := range p.outer {
		shape = append(shape, p.Shape[d])
	}
	return shape
}

func (p *planes) hasOneMapABlock() bool {
	return !slices.ContainsFunc(p.outer, func(d int) bool { return min(p.block[d], p.Shape[d]) > 1 })
}
