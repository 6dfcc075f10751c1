// Package segmented is a DirectZarr product for an imager that sends each scan as
// bands of rows. A file such as scan_20240101T0015_3.seg holds the third band of
// the scan at 00:15, as little-endian 16-bit counts with no header.
package segmented

import (
	"errors"
	"fmt"
	"time"

	"github.com/firecube/firecube/ingestor"
)

func init() {
	ingestor.Register(ingestor.Plugin{
		Name: "segmented", Kind: ingestor.KindProduct, Summary: "Scans that arrive as bands of rows.",
		Extensions: []string{".seg"}, New: func() any { return &Product{} },
	})
}

// Product assembles scans from their segments.
type Product struct {
	Segments int `option:"segments" default:"4" help:"Segments in a scan."`
	Rows     int `option:"rows" default:"8" help:"Rows in a segment."`
	Columns  int `option:"columns" default:"32" help:"Pixels in a row."`
}

// Schema declares the cube. Its chunks are the segments, so each is written once.
func (p *Product) Schema(ingestor.Context) (*ingestor.Schema, error) {
	height := p.Segments * p.Rows
	return &ingestor.Schema{
		Axis:  ingestor.TimeAxis{Step: 15 * time.Minute},
		Attrs: ingestor.Attrs{"title": "Segmented scans"},
		Arrays: []ingestor.Array{
			{
				Name: "counts", Type: ingestor.Uint16, Attrs: ingestor.Attrs{"_FillValue": uint16(65535)},
				Dims: []string{"line", "pixel"}, Shape: []int{height, p.Columns}, Chunks: []int{p.Rows, p.Columns},
			},
			{Name: "line", Type: ingestor.Int32, Dims: []string{"line"}, Shape: []int{height}, Static: true},
		},
	}, nil
}

// Time is that of the segment's scan.
func (p *Product) Time(_ ingestor.Context, item ingestor.Item) (time.Time, error) {
	scan, _, err := parseName(item.Name)
	return scan, err
}

// Writes places the segment's rows, and numbers the lines of the whole scan.
func (p *Product) Writes(ctx ingestor.Context, item ingestor.Item) ([]ingestor.Write, error) {
	_, segment, err := parseName(item.Name)
	if err != nil {
		return nil, err
	}
	if want := int64(2 * p.Rows * p.Columns); item.Size != want {
		return nil, fmt.Errorf("it has %d bytes, and a segment has %d", item.Size, want)
	}
	lines := make([]int32, p.Segments*p.Rows)
	for i := range lines {
		lines[i] = int32(i)
	}
	band := ingestor.Region{Start: []int{(segment - 1) * p.Rows, 0}, Shape: []int{p.Rows, p.Columns}}
	counts := func(region ingestor.Region, dst []byte) error { return p.read(ctx, item, region, dst) }
	return []ingestor.Write{
		{Array: "counts", Region: &band, Data: ingestor.ReaderFunc(counts)},
		{Array: "line", Data: ingestor.NewVariable("line", nil, []int{len(lines)}, lines, nil).Data},
	}, nil
}

func (p *Product) read(ctx ingestor.Context, item ingestor.Item, region ingestor.Region, dst []byte) error {
	file, err := ctx.Open(item)
	if err != nil {
		return err
	}
	defer file.Close()
	rows := ingestor.Region{Start: []int{region.Start[0], 0}, Shape: []int{region.Shape[0], p.Columns}}
	values := make([]byte, 2*rows.Len())
	if n, err := file.ReadAt(values, int64(2*region.Start[0]*p.Columns)); n < len(values) {
		return err
	}
	ingestor.CopyRegion(dst, region, values, rows, 2)
	return nil
}

func parseName(name string) (scan time.Time, segment int, err error) {
	var stamp string
	if _, err := fmt.Sscanf(name, "scan_%13s_%d.seg", &stamp, &segment); err != nil {
		return scan, 0, errors.New("its name is not like scan_20240101T0015_3.seg")
	}
	scan, err = time.Parse("20060102T1504", stamp)
	return scan, segment, err
}
