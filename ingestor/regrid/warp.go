package regrid

import (
	"image"
	"iter"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor/geo"
)

// warp relates a raster to the target.
type warp struct {
	*raster
	target *target
	// pixelAt returns the position in the raster of one in the target. So does evenAt, if the pixels are even.
	pixelAt, evenAt func(cell point) point
	// covered is the target's cells that the raster may have values for.
	covered image.Rectangle
	// parallel says that columns depend on columns alone, and rows on rows, with no projection between them.
	parallel bool
	// coarsening is about how many pixels wide a cell is.
	coarsening float64
}

func newWarp(r *raster, t *target) (*warp, error) {
	forward, err := r.system.To(t.system)
	if err != nil {
		return nil, err
	}
	back, err := t.system.To(r.system)
	if err != nil {
		return nil, err
	}
	locate := r.locator()
	w := &warp{raster: r, target: t, evenAt: func(cell point) point { return locate(back(t.onEarth(cell))) }}
	if w.pixelAt = w.evenAt; r.uneven() != nil {
		w.pixelAt = func(cell point) point { return r.uneven()(w.evenAt(cell)) }
	}
	bothGeographic := r.system.Method == geo.Geographic && t.system.Method == geo.Geographic
	sameCoordinates := r.system.Same(t.system) || bothGeographic && r.system.Datum.SharesDegreesWith(t.system.Datum)
	w.parallel = sameCoordinates && r.rotated == nil

	// The outline stays just inside, so that an edge on the target's seam does not count as lying on both sides.
	const inset = 1e-7
	covered := outline(func(p point) point {
		pixel := point{inset + p.x*(float64(r.x.count)-2*inset), inset + p.y*(float64(r.y.count)-2*inset)}
		return t.place(forward(r.coordinatesAt(pixel)))
	})
	w.addPoles(&covered)
	if t.bounded { // a projection may tear or fold the parts of a large raster that lie far away
		for cell := range samplesOf(t.extent) {
			if r.holds(w.pixelAt(cell)) {
				covered.add(cell, 0)
			}
		}
	}
	w.covered = covered.cells().Intersect(t.extent)
	w.coarsening = w.measureCoarsening()
	return w, nil
}

// addPoles takes in the row of a pole that lies within the raster.
func (w *warp) addPoles(covered *box) {
	around := w.target.around
	for _, lat := range []float64{90, -90} {
		if row := w.target.cellAt(0, lat).y; !around.Empty() && !w.parallel && w.holds(w.pixelAt(point{0, row})) {
			covered.add(point{float64(around.Min.X), row}, 0)
			covered.add(point{float64(around.Max.X), row}, 0)
		}
	}
}

// samplesOf yields positions from corner to corner of some cells.
func samplesOf(cells image.Rectangle) iter.Seq[point] {
	const side = 9
	return func(yield func(point) bool) {
		for i := range side * side {
			x := float64(cells.Min.X) + 0.5 + float64((cells.Dx()-1)*(i%side))/(side-1)
			y := float64(cells.Min.Y) + 0.5 + float64((cells.Dy()-1)*(i/side))/(side-1)
			if !yield(point{x, y}) {
				return
			}
		}
	}
}

func (w *warp) measureCoarsening() float64 {
	var sides []float64
	for cell := range samplesOf(w.covered) {
		if side := stretch(w.pixelAt, cell); w.holds(w.pixelAt(cell)) && side > 0 {
			sides = append(sides, side)
		}
	}
	return quantile(sides, 0.5)
}

// stretch is the side of a square with the area that a mapping gives to a unit square at a point.
func stretch(mapping func(point) point, at point) float64 {
	const nudge = 1.0 / 64
	from := mapping(at)
	across, down := mapping(at.plus(point{nudge, 0})).minus(from), mapping(at.plus(point{0, nudge})).minus(from)
	return math.Sqrt(math.Abs(across.x*down.y-across.y*down.x)) / nudge
}

// quantile sorts some values, and returns the one that a share of them lie below. It is 0 if there are none.
func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[int(share*float64(len(values)))]
}
