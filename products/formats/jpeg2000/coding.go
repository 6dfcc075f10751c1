package jpeg2000

import (
	"image"
	"math"
	"slices"

	"github.com/firecube/firecube/products/formats/jpeg2000/internal/codeblock"
	"github.com/firecube/firecube/products/formats/rawdata"
)

const maxLevels = 32

// coding is how a tile is coded. The main header gives the default, which a tile's header may change.
type coding struct {
	layers int
	order  int
	// transformsComponents says that the first three components are a luminance and two differences.
	transformsComponents bool
	// changes take the place of order, if there are any.
	changes    []progression
	components []componentCoding
}

type componentCoding struct {
	// blockSize is the base-2 logarithm of a code-block's size, and precinctSizes that for each resolution.
	blockSize     image.Point
	precinctSizes []image.Point
	style         codeblock.Style
	isReversible  bool

	guardBits int
	// steps has one step for each subband, or only the first if the others are derived from it.
	steps     []step
	isDerived bool
	// regionShift is how far the coefficients of a region of interest are scaled up.
	regionShift int
}

// step is a quantization step (E.1.1.1).
type step struct{ exponent, mantissa int }

// The markers that apply to all components, and those that apply to one.
var (
	generalMarkers   = []int{markerCAP, markerCOD, markerQCD, markerPOC}
	componentMarkers = []int{markerCOC, markerQCC, markerRGN}
)

// with returns the coding as a header changes it. What it says of one component overrides what it says of all (A.6).
func (c coding) with(segments []segment) (coding, error) {
	c.components = slices.Clone(c.components)
	var changes []progression
	for _, markers := range [][]int{generalMarkers, componentMarkers} {
		for _, s := range segments {
			if !slices.Contains(markers, s.marker) {
				continue
			}
			f := &rawdata.Cursor{Data: s.body}
			if s.marker == markerPOC {
				changes = append(changes, c.readChanges(f)...)
			} else if err := c.read(s.marker, f); err != nil {
				return c, err
			}
			if f.IsShort {
				return c, corrupt("its marker segment %#04x is too short", s.marker)
			}
		}
	}
	if changes != nil {
		c.changes = changes
	}
	return c, nil
}

func (c *coding) read(marker int, f *rawdata.Cursor) error {
	targets := c.components
	if slices.Contains(componentMarkers, marker) {
		index := c.readComponentIndex(f)
		if index >= len(targets) {
			return corrupt("its marker segment %#04x is for a component that it lacks", marker)
		}
		targets = targets[index : index+1]
	}
	switch marker {
	case markerCAP:
		return unsupported("the high-throughput coder of part 15")
	case markerCOD:
		flags := f.Uint(1)
		c.order, c.layers, c.transformsComponents = f.Uint(1), f.Uint(2), f.Uint(1) != 0
		return readStyle(f, flags, targets)
	case markerCOC:
		return readStyle(f, f.Uint(1), targets)
	case markerRGN:
		f.Bytes(1) // the style, of which part 1 has only one
		targets[0].regionShift = f.Uint(1)
		return nil
	}
	return readQuantization(f, targets)
}

func (c *coding) readComponentIndex(f *rawdata.Cursor) int {
	if len(c.components) > 256 {
		return f.Uint(2)
	}
	return f.Uint(1)
}

// readStyle reads table A.15.
func readStyle(f *rawdata.Cursor, flags int, targets []componentCoding) error {
	const hasPrecincts, knownFlags, knownStyles, widestPrecinct = 1, 0x07, 0x3f, 15
	levels := f.Uint(1)
	block := image.Pt(f.Uint(1)+2, f.Uint(1)+2)
	style, wavelet := f.Uint(1), f.Uint(1)
	if flags > knownFlags || style > knownStyles || wavelet > 1 {
		return unsupported("a coding style that is not of part 1")
	}
	if levels > maxLevels || block.X+block.Y > 12 {
		return corrupt("it has %d levels and code-blocks of 2^%d samples", levels, block.X+block.Y)
	}
	precincts := slices.Repeat([]image.Point{{widestPrecinct, widestPrecinct}}, levels+1)
	for r := 0; r <= levels && flags&hasPrecincts != 0; r++ {
		sizes := f.Uint(1)
		precincts[r] = image.Pt(sizes&15, sizes>>4)
		if r > 0 && min(precincts[r].X, precincts[r].Y) == 0 {
			return corrupt("its precincts are too small")
		}
	}
	for i := range targets {
		t := &targets[i]
		t.blockSize, t.precinctSizes = block, precincts
		t.style, t.isReversible = codeblock.Style(style), wavelet == 1
	}
	return nil
}

// readQuantization reads tables A.28 to A.30.
func readQuantization(f *rawdata.Cursor, targets []componentCoding) error {
	const none, derived, expounded = 0, 1, 2
	flags := f.Uint(1)
	kind := flags & 0x1f
	if kind > expounded {
		return unsupported("a quantization that is not of part 1")
	}
	var steps []step
	for len(f.Data) > 0 {
		if kind == none {
			steps = append(steps, step{exponent: f.Uint(1) >> 3})
		} else {
			value := f.Uint(2)
			steps = append(steps, step{exponent: value >> 11, mantissa: value & 0x7ff})
		}
	}
	for i := range targets {
		targets[i].guardBits, targets[i].steps, targets[i].isDerived = flags>>5, steps, kind == derived
	}
	return nil
}

// readChanges reads table A.32.
func (c *coding) readChanges(f *rawdata.Cursor) (changes []progression) {
	for len(f.Data) > 0 {
		var p progression
		p.firstResolution, p.firstComponent = f.Uint(1), c.readComponentIndex(f)
		p.endLayer, p.endResolution, p.endComponent = f.Uint(2), f.Uint(1), c.readComponentIndex(f)
		p.order = f.Uint(1)
		if p.endComponent == 0 {
			p.endComponent = len(c.components)
		}
		changes = append(changes, p)
	}
	return changes
}

// check refuses a coding that a tile cannot be decoded with.
func (c *coding) check() error {
	for _, own := range c.components {
		needed := 3*len(own.precinctSizes) - 2
		if own.isDerived {
			needed = 1
		}
		if c.layers == 0 || own.precinctSizes == nil || len(own.steps) < needed {
			return corrupt("its headers do not say how it is coded")
		}
	}
	if c.isMixed() {
		first, second, third := c.components[0], c.components[1], c.components[2]
		if first.isReversible != second.isReversible || first.isReversible != third.isReversible {
			return corrupt("its transformed components have different wavelets")
		}
	}
	return nil
}

// stepOf returns the step of a subband (equation E-5).
func (c *componentCoding) stepOf(resolution int, orientation codeblock.Orientation) step {
	switch {
	case resolution == 0:
		return c.steps[0]
	case c.isDerived:
		return step{max(c.steps[0].exponent-(resolution-1), 0), c.steps[0].mantissa}
	}
	return c.steps[3*(resolution-1)+int(orientation)]
}

// size is equation E-3 without the subband's gain, which the inverse wavelet applies.
func (s step) size(bits int) float32 {
	return float32(math.Ldexp(1+float64(s.mantissa)/2048, bits-s.exponent))
}
