package regrid

import (
	"image"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/regrid/internal/kernel"
	"github.com/firecube/firecube/storage/codec"
)

// This file has the methods that look at a cell's centre: nearest and bilinear.

// maxLoaded is the most pixels that are put together in memory for one piece of work.
const maxLoaded = 1 << 20

// loaded is some pixels of one map in memory.
type loaded[T ingestor.Number] struct {
	pixels image.Rectangle
	values []T
	fill   T
}

// load lends some pixels of a map to use.
func load[T ingestor.Number](source *planes, outer []int, pixels image.Rectangle, use func(*loaded[T])) error {
	raw := codec.Buffer(area(pixels) * source.Type.Size())
	defer codec.Recycle(raw)
	if err := source.read(outer, pixels, raw); err != nil {
		return err
	}
	use(&loaded[T]{pixels, arrow.GetData[T](raw), arrow.GetData[T](source.fill)[0]})
	return nil
}

func (typed[T]) sample(source *planes, centres *mesh, method Method) painter {
	return func(outer []int, dst canvas) error {
		s := &sampling[T]{source: source, outer: outer, centres: centres, method: method, dst: dst}
		for corner, cells := range squares(dst.wanted, patchSide) {
			s.leaves = centres.patch(corner)
			if err := s.paint(cells); err != nil {
				return err
			}
		}
		return nil
	}
}

// sampling is the work on one map.
type sampling[T ingestor.Number] struct {
	source  *planes
	outer   []int
	centres *mesh
	method  Method
	dst     canvas

	// leaves are those of the patch at hand. The rest is room for the positions of a row of it.
	leaves []leaf
	points [patchSide]point
	xs, ys [patchSide]int32
}

func (s *sampling[T]) paint(cells image.Rectangle) error {
	pixels := s.pixelsFor(cells)
	switch {
	case pixels.Empty():
		return nil
	case area(pixels) > maxLoaded || max(pixels.Dx(), pixels.Dy()) > kernel.MaxSide:
		return inHalves(cells, s.paint)
	}
	return load(s.source, s.outer, pixels, func(from *loaded[T]) {
		values, paintRow, origin := arrow.GetData[T](s.dst.values), from.nearest, pointOf(pixels.Min)
		if s.method == Bilinear { // it counts from the centre of the first pixel
			paintRow, origin = from.bilinear(), origin.plus(point{0.5, 0.5})
		}
		for i := range s.leaves {
			part := s.leaves[i].part(cells)
			xs, ys := s.xs[:part.Dx()], s.ys[:part.Dx()]
			for y := part.Min.Y; y < part.Max.Y; y++ {
				s.locate(xs, ys, &s.leaves[i], image.Pt(part.Min.X, y), origin)
				paintRow(values[offsetIn(s.dst.cells, part.Min.X, y):][:len(xs)], xs, ys)
			}
		}
	})
}

// pixelsFor returns those that some cells need, with a border around them.
func (s *sampling[T]) pixelsFor(cells image.Rectangle) (pixels image.Rectangle) {
	const border = 2
	whole := image.Rectangle{Max: s.source.size}.Inset(-border)
	for i := range s.leaves {
		part := s.leaves[i].part(cells)
		if part.Empty() {
			continue
		}
		if reached := s.centres.reach(&s.leaves[i], part); !reached.isEmpty() {
			pixels = pixels.Union(reached.cells().Inset(-border).Intersect(whole))
		}
	}
	return pixels
}

// locate sets the positions from an origin of a leaf's cells along a row, from a first one on.
func (s *sampling[T]) locate(xs, ys []int32, l *leaf, first image.Point, origin point) {
	if l.step == 1 || s.centres.finish != nil {
		s.centres.fill(s.points[:len(xs)], l, first)
		for i, at := range s.points[:len(xs)] {
			xs[i], ys[i] = kernel.Fixed(at.x-origin.x), kernel.Fixed(at.y-origin.y)
		}
		return
	}
	start := l.steps(first)
	along := l.row(start.y)
	along[0] = along[0].minus(origin)
	var xTerms, yTerms kernel.Terms
	for power, term := range along {
		xTerms[power], yTerms[power] = term.x, term.y
	}
	kernel.Positions(xs, &xTerms, start.x, 1/float64(l.step))
	kernel.Positions(ys, &yTerms, start.x, 1/float64(l.step))
}

func (l *loaded[T]) nearest(dst []T, xs, ys []int32) {
	width, height := uint32(l.pixels.Dx()), uint32(l.pixels.Dy())
	for i := range dst {
		column, row := uint32(xs[i])>>kernel.FractionBits, uint32(ys[i])>>kernel.FractionBits
		if column < width && row < height {
			dst[i] = l.values[row*width+column]
		}
	}
}

// bilinear returns the quickest way to paint a row.
func (l *loaded[T]) bilinear() func(dst []T, xs, ys []int32) {
	if !isWord[T]() {
		return l.blend
	}
	picture := kernel.Picture{
		Values: arrow.GetData[uint16](arrow.GetBytes(l.values)), Width: l.pixels.Dx(), Height: l.pixels.Dy(),
		Fill: uint16(l.fill), Signed: T(0)-1 < 0,
	}
	return func(dst []T, xs, ys []int32) {
		for words, at := arrow.GetData[uint16](arrow.GetBytes(dst)), 0; at < len(dst); {
			at += picture.Blend(words[at:], xs[at:], ys[at:])
			end := min(at+kernel.Group, len(dst))
			l.blend(dst[at:end], xs[at:end], ys[at:end])
			at = end
		}
	}
}

// around returns the four pixels around a position, and how far it lies from the first toward the others.
// It reports false if they are not loaded.
func (l *loaded[T]) around(x, y int32) (first int, right, down float64, found bool) {
	const weight = 1.0 / (1 << kernel.FractionBits)
	width, column, row := l.pixels.Dx(), int(uint32(x)>>kernel.FractionBits), int(uint32(y)>>kernel.FractionBits)
	found = column < width-1 && row < l.pixels.Dy()-1
	return row*width + column, float64(uint16(x)) * weight, float64(uint16(y)) * weight, found
}

func (l *loaded[T]) blend(dst []T, xs, ys []int32) {
	width, fill := l.pixels.Dx(), l.fill
	for i := range dst {
		first, right, down, found := l.around(xs[i], ys[i])
		if !found {
			continue
		}
		a, b, c, d := l.values[first], l.values[first+1], l.values[first+width], l.values[first+width+1]
		above, below := float64(a)+(float64(b)-float64(a))*right, float64(c)+(float64(d)-float64(c))*right
		value := rounded[T](above + (below-above)*down)
		if isWord[T]() { // as the vector code rounds it
			value = T(kernel.Between(float32(a), float32(b), float32(c), float32(d), float32(right), float32(down)))
		}
		if isMissing(value, fill) || !isFloat[T]() && (a == fill || b == fill || c == fill || d == fill) {
			value = blendPresent([4]T{a, b, c, d}, right, down, fill)
		}
		dst[i] = value
	}
}

// blendPresent is the bilinear value of those of four pixels that are not missing.
// It is missing if the nearest pixel is, so that a gap keeps its shape.
func blendPresent[T ingestor.Number](pixels [4]T, right, down float64, fill T) T {
	if isMissing(pixels[int(2*right)+2*int(2*down)], fill) {
		return fill
	}
	var sum, total float64
	for i, weight := range [4]float64{(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down} {
		if weight > 0 && !isMissing(pixels[i], fill) {
			sum, total = sum+weight*float64(pixels[i]), total+weight
		}
	}
	value := rounded[T](sum / total)
	switch {
	case !isMissing(value, fill) || math.IsNaN(sum):
		return value
	case sum/total < float64(fill): // real values lie on both sides of the fill value
		return fill - 1
	}
	return fill + 1
}
