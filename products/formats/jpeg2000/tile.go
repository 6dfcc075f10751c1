package jpeg2000

import (
	"errors"
	"image"
	"sync"

	"github.com/firecube/firecube/products/formats/jpeg2000/internal/codeblock"
	"github.com/firecube/firecube/storage/codec"
)

var errTooDeep = unsupported("coefficients of more than 30 bits")

// tile is the state of one tile's decoding.
type tile struct {
	image *Image
	// area is on the reference grid.
	area   image.Rectangle
	coding coding
	// body is the tile's packets, without the headers of its parts.
	body    []byte
	packets *packets
	// precincts are in the order of their components and resolutions.
	precincts []precinct
	// budget bounds the visits to precincts and code-blocks, of which a few bytes could ask for trillions.
	budget int
	*workspace
}

// workspace is the memory that one tile leaves to the next.
type workspace struct {
	decoder *codeblock.Decoder
	pieces  []piece
	segment []byte
}

var workspaces = sync.Pool{New: func() any { return &workspace{decoder: codeblock.NewDecoder()} }}

func (t *tile) spend(visits int) error {
	t.budget -= visits
	if t.budget < 0 {
		return errors.New("its layers and code-blocks are out of all proportion to its size")
	}
	return nil
}

func (t *tile) decode(parts []tilePart, wanted request) error {
	const anyVisits, visitsPerByte = 1 << 20, 256
	size := 0
	for _, part := range parts {
		size += int(part.length)
	}
	buffer := codec.Buffer(size)
	defer codec.Recycle(buffer)
	segments, packets, err := t.image.readParts(parts, buffer)
	if err != nil {
		return err
	}
	if t.coding, err = t.image.coding.with(segments); err != nil {
		return err
	}
	t.packets, t.body = packets, packets.bodies.Data
	t.budget = anyVisits + visitsPerByte*size + t.area.Dx()*t.area.Dy()*len(t.image.Components)
	t.workspace = workspaces.Get().(*workspace)
	defer workspaces.Put(t.workspace)
	t.pieces = t.pieces[:0]
	for _, stage := range []func() error{t.coding.check, t.listPrecincts, t.readPackets} {
		if err := stage(); err != nil {
			return err
		}
	}
	return t.deliver(wanted)
}

// reconstruct returns the samples of a component, before the component transform and the level shift.
func reconstruct[T sample](t *tile, component int, w *wavelet[T]) (*plane[T], error) {
	var lower *plane[T]
	for resolution := range t.coding.components[component].precinctSizes {
		current := w.newPlane(t.resolutionArea(component, resolution))
		for _, p := range t.precinctsOf(component, resolution) {
			for i := range p.bands {
				if err := decodeBand(t, &p, &p.bands[i], current, w); err != nil {
					return nil, err
				}
			}
		}
		if lower != nil {
			w.synthesize(current, lower)
			w.recycle(lower)
		}
		lower = current
	}
	return lower, nil
}

// precinctsOf takes a resolution's precincts, and all before them, off the tile's list. Calls must come in order.
func (t *tile) precinctsOf(component, resolution int) []precinct {
	for len(t.precincts) > 0 && t.precincts[0].component < component {
		t.precincts = t.precincts[1:]
	}
	rest, count := t.precincts, 0
	for count < len(rest) && rest[count].component == component && rest[count].resolution == resolution {
		count++
	}
	t.precincts = rest[count:]
	return rest[:count]
}

// decodeBand decodes the code-blocks of a precinct's subband into their places in the plane of their resolution.
func decodeBand[T sample](t *tile, p *precinct, band *precinctBand, into *plane[T], w *wavelet[T]) error {
	own := &t.coding.components[p.component]
	step := own.stepOf(p.resolution, band.orientation)
	stepSize := step.size(t.image.Components[p.component].Bits)
	planes := own.guardBits + step.exponent - 1 + own.regionShift
	for i, b := range band.blocks {
		if b.passes == 0 {
			continue
		}
		cell := band.cells.Min.Add(image.Pt(i%band.cells.Dx(), i/band.cells.Dx()))
		area := cellArea(cell, band.blockSize).Intersect(band.area)
		err := t.decodeBlock(b, codeblock.Block{
			Width: area.Dx(), Height: area.Dy(), Orientation: band.orientation, Style: own.style,
			Planes: planes - int(b.zeroPlanes),
		})
		if err != nil {
			return err
		}
		if own.regionShift > 0 {
			t.decoder.LowerRegion(own.regionShift)
		}
		dst, stride := into.subbandFrom(area.Min, band.orientation)
		w.store(t.decoder, dst, stride, stepSize)
	}
	return nil
}

// decodeBlock joins a block's pieces into segments, and leaves its coefficients in the decoder.
func (t *tile) decodeBlock(b block, shape codeblock.Block) error {
	if shape.Planes > codeblock.MaxPlanes {
		return errTooDeep
	}
	t.decoder.Start(shape)
	t.segment = t.segment[:0]
	done, passes := 0, 0
	for number := b.first; number != 0; {
		p := t.pieces[number-1]
		t.segment = append(t.segment, t.body[len(t.body)-p.fromEnd:][:p.length]...)
		passes, number = passes+int(p.passes), p.next
		if number != 0 && !shape.Style.EndsSegment(passes-1) {
			continue
		}
		if err := t.decoder.Segment(t.segment, passes-done); err != nil {
			return corrupt("%v", err)
		}
		t.segment, done = t.segment[:0], passes
	}
	return nil
}
