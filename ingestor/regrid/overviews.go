package regrid

import (
	"fmt"
	"image"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

// coarsest returns the smallest overview of a variable whose pixels are no larger than the target's cells,
// and its layer. That may be the variable itself.
func (it *item) coarsest(v *ingestor.Variable, l *layer) (*ingestor.Variable, *layer, error) {
	// Sizes of overviews are rounded.
	const slack = 1.01
	overviews, err := host.Overviews(v.Data)
	if err != nil || l.raster.uneven() != nil || l.raster.rotated != nil {
		return v, l, err
	}
	best, last := v, len(v.Shape)-1
	for _, o := range overviews {
		if len(o.Shape) != len(v.Shape) || o.Shape[last] >= best.Shape[last] {
			continue
		}
		if float64(v.Shape[last])/float64(o.Shape[last]) <= slack*l.warp.coarsening {
			best = o
		}
	}
	if best == v || !slices.Equal(v.Dims[last-1:], l.dims[:]) {
		return v, l, nil
	}
	smaller, r := *v, *l.raster
	smaller.Shape, smaller.Chunks, smaller.Streamed, smaller.Data = best.Shape, best.Chunks, best.Streamed, best.Data
	size := image.Pt(best.Shape[last], best.Shape[last-1])
	r.x, r.y, r.period, r.key = r.x.inParts(size.X), r.y.inParts(size.Y), 0, fmt.Sprint(r.key, size)
	if r.system.IsAngular() {
		r.closeAroundEarth()
	}
	own := &layer{frame: frame{l.dims, size}, raster: &r}
	_, err = it.placeLayer(own)
	return &smaller, own, err
}

// inParts returns an even axis of the same length with another number of pixels.
func (a axis) inParts(count int) axis {
	return axis{count: count, edge: a.edge, step: a.step * float64(a.count) / float64(count)}
}
