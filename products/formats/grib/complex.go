package grib

import (
	"errors"
	"fmt"
)

// absent marks a missing value among unpacked integers, which NCEP's encoder keeps within int32.
const absent = 1 << 31

// groups reads templates 5.2 and 5.3: runs of values, each with a reference and a
// width of its own, which may be differences of the first or second order.
type groups struct {
	*packing
	references, widths, lengths, values bitReader
	count, missingCodes                 int

	order int
	// seeds are the first values, which have no differences.
	seeds         []uint32
	minimum       uint32
	value, change uint32
}

func unpackComplex(p *packing, data []byte, out *output) error {
	s := p.template
	g := groups{packing: p, count: s.uint(32, 4), missingCodes: s.uint(23, 1)}
	if g.count == 0 || p.bits == 0 && len(data) == 0 {
		return out.constant()
	}
	if err := g.locate(data); err != nil {
		return err
	}
	widthBase, widthBits := s.uint(36, 1), s.uint(37, 1)
	lengthBase, lengthStep, lengthBits := s.uint(38, 4), s.uint(42, 1), s.uint(47, 1)
	pending, left := out.scratch[:0], out.left()
	out.signed = g.order > 0
	for i := range g.count {
		reference, width := g.references.next(p.bits), widthBase+int(g.widths.next(widthBits))
		length := lengthBase + lengthStep*int(g.lengths.next(lengthBits))
		if i == g.count-1 {
			length = s.uint(43, 4)
		}
		left -= length
		if left < 0 || width > 32 || !g.values.holds(length, width) {
			return errShortData
		}
		for length > 0 {
			part := pending[len(pending):min(len(pending)+length, block)]
			g.values.unpack(part, width, reference)
			if g.missingCodes > 0 {
				g.markMissing(part, reference, width)
			}
			pending, length = pending[:len(pending)+len(part)], length-len(part)
			if len(pending) == block {
				g.flush(pending, out)
				pending = pending[:0]
			}
		}
	}
	if left > 0 {
		return errors.New("its groups hold too few values")
	}
	g.flush(pending, out)
	return nil
}

// locate finds the four lists of the data section, each of which starts on a byte.
func (g *groups) locate(data []byte) error {
	s, b := g.template, bitReader{data: data}
	if s.uint(10, 2) == 3 {
		g.order = s.uint(48, 1)
	}
	size := s.uint(49, 1)
	hasBadSeeds := g.order > 2 || g.order > 0 && size > 4
	widthBits, lengthBits := s.uint(37, 1), s.uint(47, 1)
	if hasBadSeeds || g.missingCodes > 2 || max(widthBits, lengthBits) > 32 || g.count > 2*g.packing.count {
		return fmt.Errorf("its complex packing, of order %d with %d groups, is corrupt", g.order, g.count)
	}
	if g.order > 0 {
		g.seeds = make([]uint32, g.order)
	}
	if g.order > 0 && size > 0 {
		for i := range g.seeds {
			g.seeds[i] = uint32(section(data).uint(1+i*size, size))
		}
		g.minimum, b.at = uint32(section(data).int(1+g.order*size, size)), uint(8*size*(g.order+1))
	}
	g.references, g.widths = b.list(g.count, g.bits), b.list(g.count, widthBits)
	g.lengths = b.list(g.count, lengthBits)
	if !b.holds(0, 0) {
		return errShortData
	}
	g.values = b
	return nil
}

// markMissing finds the highest one or two codes of a width; a group with no width has them as its reference.
func (g *groups) markMissing(values []uint32, reference uint32, width int) {
	highest := reference + 1<<width - 1
	if width == 0 {
		highest = 1<<g.bits - 1
	}
	for i, value := range values {
		if highest-value < uint32(g.missingCodes) {
			values[i] = absent
		}
	}
}

func (g *groups) flush(values []uint32, out *output) {
	if g.order > 0 {
		g.sumDifferences(values)
	}
	dst := out.dst
	out.put(values)
	for i := 0; g.missingCodes > 0 && i < len(values); i++ {
		if values[i] == absent {
			copy(dst[i*out.size:], out.missing)
		}
	}
}

func (g *groups) sumDifferences(values []uint32) {
	for ; len(g.seeds) > 0 && len(values) > 0; values = values[1:] {
		if values[0] != absent {
			values[0] = g.seeds[0]
			g.value, g.change, g.seeds = values[0], values[0]-g.value, g.seeds[1:]
		}
	}
	value, change, minimum := g.value, g.change, g.minimum
	carried := -uint32(g.order - 1) // all ones where differences add up
	for i, difference := range values {
		if difference != absent {
			change = change&carried + (difference + minimum)
			value += change
			values[i] = value
		}
	}
	g.value, g.change = value, change
}
