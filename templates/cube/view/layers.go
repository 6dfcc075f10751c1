package view

import (
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
)

// Layer is values over a box of an array.
type Layer struct {
	Box    ingestor.Region
	Values ingestor.Reader
	// Sparse lets the layers beneath show through its missing values.
	Sparse bool
}

// Layered reads overlapping layers as one. They are listed from the top, and together cover all that is read.
type Layered struct {
	Form   Form
	Layers []Layer
}

// Read fills dst with a region of the array.
func (l Layered) Read(region ingestor.Region, dst []byte) error {
	var covered []ingestor.Region
	for _, layer := range slices.Backward(l.Layers) {
		box := layer.Box.Intersect(region)
		if box.Len() == 0 {
			continue
		}
		if err := l.lay(layer, box, covered, dst, region); err != nil {
			return err
		}
		covered = append(covered, box)
	}
	return nil
}

// lay puts a box of a layer into dst, which has the values of some covered boxes already.
func (l Layered) lay(
	layer Layer, box ingestor.Region, covered []ingestor.Region, dst []byte, region ingestor.Region,
) error {
	width := chunkwriter.Width(l.Form.Type)
	top := codec.Buffer(box.Len() * width)
	defer codec.Recycle(top)
	if err := layer.Values.Read(box, top); err != nil {
		return err
	}
	for _, beneath := range covered {
		if both := beneath.Intersect(box); layer.Sparse && both.Len() > 0 {
			own, other := codec.Buffer(both.Len()*width), codec.Buffer(both.Len()*width)
			ingestor.CopyRegion(own, both, top, box, width)
			ingestor.CopyRegion(other, both, dst, region, width)
			l.Form.fillMissing(own, other)
			ingestor.CopyRegion(top, box, own, both, width)
			codec.Recycle(own)
			codec.Recycle(other)
		}
	}
	ingestor.CopyRegion(dst, region, top, box, width)
	return nil
}

// fillMissing replaces the missing numbers among some values by those of others.
func (f Form) fillMissing(values, others []byte) {
	var block [convertBlock]float64
	width := f.Type.Size()
	for raw := range slices.Chunk(values, convertBlock*width) {
		numbers := block[:len(raw)/width]
		f.encoding.Decode(numbers, raw)
		for i, number := range numbers {
			if math.IsNaN(number) {
				copy(raw[i*width:(i+1)*width], others[i*width:])
			}
		}
		others = others[len(raw):]
	}
}
