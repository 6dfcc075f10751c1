package grib

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"

	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// packing is a data representation: value = (reference + X * 2^binaryScale) / 10^decimalScale.
type packing struct {
	name string
	// count is the number of packed values, or -1 where only the bitmap tells.
	count                           int
	bits, binaryScale, decimalScale int
	reference                       float64
	// template is the whole section, for the packings that have more to say.
	template section
	unpack   func(p *packing, data []byte, out *output) error
}

// slack is the readable capacity after packed data, so that unpacking loads whole words.
const slack = codec.UnpackSlack

var errShortData = errors.New("its data section does not hold its values; the file is corrupt")

// Packing is ecCodes' packingType.
func (f *Field) Packing() string { return f.packing.name }

// NeedsFloat64 reports whether the values have more digits than a float32 holds.
func (f *Field) NeedsFloat64() bool {
	return f.packing.bits > 24 && (f.packing.name != "grid_ieee" || f.packing.bits > 32)
}

// checkSizes refuses what the headers alone show to be wrong, before any memory is set aside for the field.
func (f *Field) checkSizes() error {
	p, points, whole := &f.packing, f.Grid.Points(), f.bitmap == span{}
	hasFixedWidth := p.name == "grid_simple" || p.name == "grid_ieee"
	switch {
	case f.Unsupported != nil:
	case p.bits > 32 && p.name != "grid_ieee":
		f.refuse("packing in %d bits", p.bits)
	case !whole && f.bitmap.length*8 < int64(points):
		return errors.New("the bitmap is shorter than the grid")
	case whole && p.count >= 0 && p.count != points:
		return errShortData
	case whole && hasFixedWidth && int64(points*p.bits) > 8*f.data.length:
		return errShortData
	}
	return nil
}

// Decode fills dst with the grid's values as little-endian floats of 4 or 8
// bytes (8 if it NeedsFloat64), NaN where they are missing. Whatever the scanning mode, they come row by
// row from the first point; flipX and flipY reverse an axis.
func (f *Field) Decode(r io.ReaderAt, dst []byte, flipX, flipY bool) error {
	if f.Unsupported != nil {
		return f.Unsupported
	}
	size := len(dst) / f.Grid.Points()
	if err := f.decode(r, dst, size); err != nil {
		return fmt.Errorf("the message at byte %d: %w", f.Offset, err)
	}
	if !f.Grid.IsList() {
		f.Grid.arrange(dst, size, flipX, flipY)
	}
	return nil
}

func (f *Field) decode(r io.ReaderAt, dst []byte, size int) error {
	points, p := f.Grid.Points(), &f.packing
	present := points
	var bitmap []byte
	if f.bitmap != (span{}) {
		bitmap = codec.Buffer((points + 7) / 8)
		defer codec.Recycle(bitmap)
		if err := rawdata.ReadFull(r, bitmap, f.bitmap.offset); err != nil {
			return err
		}
		bitmap[len(bitmap)-1] &= 0xff << (-points & 7)
		present = 0
		for _, b := range bitmap {
			present += bits.OnesCount8(b)
		}
	}
	if p.count >= 0 && p.count != present {
		return fmt.Errorf("it has %d values for %d points", p.count, present)
	}
	data := codec.Buffer(int(f.data.length) + slack)
	defer codec.Recycle(data)
	if err := rawdata.ReadFull(r, data[:f.data.length], f.data.offset); err != nil {
		return err
	}
	// The values go to the end of dst, from where the bitmap spreads them forward.
	out := newOutput(p, dst[(points-present)*size:], size)
	if present > 0 {
		if err := p.unpack(p, data[:f.data.length], out); err != nil {
			return err
		}
	}
	if present < points {
		spread(dst, bitmap, points-present, out.missing)
	}
	return nil
}

// output turns packed integers into floats at the front of what is left of dst.
type output struct {
	dst                        []byte
	size                       int
	reference, binary, decimal float64
	missing                    []byte
	// signed says that the integers are int32.
	signed  bool
	scratch [block + 8]uint32
}

func newOutput(p *packing, dst []byte, size int) *output {
	out := &output{
		dst: dst, size: size,
		reference: p.reference, binary: math.Ldexp(1, p.binaryScale), decimal: decimalFactor(p.decimalScale),
	}
	out.missing = out.element(math.NaN())
	return out
}

// decimalFactor is 10^-scale by repeated division, which is how ecCodes rounds it.
func decimalFactor(scale int) float64 {
	factor := 1.0
	for range max(0, min(scale, 400)) {
		factor /= 10
	}
	return factor * math.Pow10(max(0, -scale))
}

func (o *output) left() int { return len(o.dst) / o.size }

// element encodes one value, with the NaN that Zarr means by that word.
func (o *output) element(value float64) []byte {
	switch {
	case o.size == 4 && math.IsNaN(value):
		return binary.LittleEndian.AppendUint32(nil, 0x7fc00000)
	case o.size == 4:
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(value)))
	case math.IsNaN(value):
		return binary.LittleEndian.AppendUint64(nil, 0x7ff8<<48)
	}
	return binary.LittleEndian.AppendUint64(nil, math.Float64bits(value))
}

func (o *output) repeat(element []byte, count int) {
	codec.Fill(o.dst[:count*o.size], element)
	o.dst = o.dst[count*o.size:]
}

// constant fills the field of a packing with no bits.
func (o *output) constant() error {
	o.repeat(o.element(o.reference), o.left())
	return nil
}

func (o *output) put(packed []uint32) {
	dst := o.dst[:len(packed)*o.size]
	o.dst = o.dst[len(dst):]
	if o.size == 4 { // only float64 fields have integers past int32
		codec.ScaleToFloat32(dst, packed, o.binary, o.reference, o.decimal)
		return
	}
	for i, bits := range packed {
		x := float64(bits)
		if o.signed {
			x = float64(int32(bits))
		}
		binary.LittleEndian.PutUint64(dst[8*i:], math.Float64bits((x*o.binary+o.reference)*o.decimal))
	}
}

// spread moves the values that start at index from to the points that the bitmap marks.
func spread(values, bitmap []byte, from int, missing []byte) {
	size := len(missing)
	points := len(values) / size
	for at := 0; at < points; {
		present := bitmap[at/8]<<(at%8)&0x80 != 0
		run := min(runLength(bitmap, at, present), points-at)
		if part := values[at*size : (at+run)*size]; present {
			from += copy(part, values[from*size:]) / size
		} else {
			codec.Fill(part, missing)
		}
		at += run
	}
}

// runLength counts the equal bits from a position.
func runLength(bitmap []byte, from int, set bool) int {
	var flip byte
	if set {
		flip = 0xff
	}
	for i, skip := from/8, from%8; i < len(bitmap); i, skip = i+1, 0 {
		if other := (bitmap[i] ^ flip) << skip; other != 0 {
			return 8*i + skip + bits.LeadingZeros8(other) - from
		}
	}
	return 8*len(bitmap) - from
}

// arrange undoes the scanning mode.
func (g *Grid) arrange(values []byte, size int, flipX, flipY bool) {
	if g.scanning&(scanByColumn|scanAlternating) == 0 && !flipX && !flipY {
		return
	}
	scanned := codec.Buffer(len(values))
	defer codec.Recycle(scanned)
	copy(scanned, values)
	for row := range g.Ny {
		for column := range g.Nx {
			i, j := column, row
			if flipX {
				i = g.Nx - 1 - i
			}
			if flipY {
				j = g.Ny - 1 - j
			}
			line, along, length := j, i, g.Nx
			if g.scanning&scanByColumn != 0 {
				line, along, length = i, j, g.Ny
			}
			if g.scanning&scanAlternating != 0 && line%2 == 1 {
				along = length - 1 - along
			}
			copy(values[(row*g.Nx+column)*size:][:size], scanned[(line*length+along)*size:])
		}
	}
}
