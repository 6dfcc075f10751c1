package grib

import (
	"errors"
	"slices"
)

// ECMWF's templates for second-order packing. The later one has an octet of flags before its differences.
const secondOrderTemplate, secondOrderWithFlags = 50001, 50002

var errSecondOrder = errors.New("its second-order packing is corrupt")

// differences turns spatial differences of up to the third order back into values.
type differences struct {
	// sums holds the latest value, and then its differences of each order.
	sums []uint32
	bias uint32
}

// readDifferences returns the first values of a field, which the template holds, and the state after them.
func readDifferences(s section) (seeds []uint32, d differences, err error) {
	at := 32
	if s.uint(10, 2) == secondOrderWithFlags {
		at++
	}
	order, width := s.uint(at, 1), s.uint(at+1, 1)
	if order == 0 {
		return nil, d, nil
	}
	stated := s.octets(at+2, ((order+1)*width+7)/8)
	if order > 3 || width < 1 || width > 32 || stated == nil {
		return nil, d, errSecondOrder
	}
	b := bitReader{data: slices.Concat(stated, make([]byte, slack))}
	d.sums = make([]uint32, order)
	for range order {
		value := b.next(width)
		seeds = append(seeds, value)
		for i, before := range d.sums {
			d.sums[i], value = value, value-before
		}
	}
	isNegative := b.next(1) == 1
	d.bias = b.next(width - 1)
	if isNegative {
		d.bias = -d.bias
	}
	return seeds, d, nil
}

func (d differences) sum(values []uint32) {
	for i := range values {
		values[i] += d.bias
		for order := len(d.sums) - 1; order >= 0; order-- {
			d.sums[order] += values[i]
			values[i] = d.sums[order]
		}
	}
}

// unpackSecondOrder reads groups of values, each with a width, a length and a reference of its own.
func unpackSecondOrder(p *packing, data []byte, out *output) error {
	if p.bits == 0 {
		return out.constant()
	}
	s := p.template
	seeds, differences, err := readDifferences(s)
	if err != nil {
		return err
	}
	count, referenceBits, widthBits, lengthBits := s.uint(22, 4), s.uint(21, 1), s.uint(30, 1), s.uint(31, 1)
	if max(referenceBits, widthBits, lengthBits) > 32 || max(count, len(seeds)) > out.left() {
		return errSecondOrder
	}
	values := bitReader{data: data}
	widths, lengths := values.list(count, widthBits), values.list(count, lengthBits)
	references := values.list(count, referenceBits)
	if !values.holds(0, 0) {
		return errShortData
	}
	out.put(out.scratch[:copy(out.scratch[:], seeds)])
	for range count {
		width, length := int(widths.next(widthBits)), int(lengths.next(lengthBits))
		reference := references.next(referenceBits)
		if length > out.left() || width > 32 || !values.holds(length, width) {
			return errShortData
		}
		for ; length > 0; length -= block {
			part := out.scratch[:min(length, block)]
			values.unpack(part, width, reference)
			differences.sum(part)
			out.put(part)
		}
	}
	if out.left() > 0 {
		return errShortData
	}
	return nil
}
