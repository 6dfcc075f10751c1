package grib

import (
	"bytes"
	"fmt"
	"image"
	"slices"

	"github.com/firecube/firecube/products/formats/jpeg2000"
)

// unpackJPEG2000 reads template 5.40. The image has the grid's shape, or is one row if there is a bitmap.
func unpackJPEG2000(p *packing, data []byte, out *output) error {
	if p.bits == 0 || len(data) == 0 {
		return out.constant()
	}
	m, err := jpeg2000.Open(bytes.NewReader(data), int64(len(data)))
	if err == nil {
		err = putImage(out, m)
	}
	if err != nil {
		return fmt.Errorf("its JPEG 2000 image: %w", err)
	}
	return nil
}

func putImage(out *output, m *jpeg2000.Image) error {
	count := out.left()
	if len(m.Components) != 1 || m.Width > count || m.Height > count || m.Width*m.Height != count {
		return fmt.Errorf("%d by %d by %d samples are not its %d values", m.Width, m.Height, len(m.Components), count)
	}
	out.signed = m.Components[0].Signed
	whole := out.dst
	return m.Decode(image.Rect(0, 0, m.Width, m.Height), 0, 1, func(row jpeg2000.Row) {
		out.dst = whole[(row.Y*m.Width+row.X)*out.size:]
		for samples := range slices.Chunk(row.Samples, block) {
			packed := out.scratch[:len(samples)]
			for i, sample := range samples {
				packed[i] = uint32(sample)
			}
			out.put(packed)
		}
	})
}
