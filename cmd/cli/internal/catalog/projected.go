package catalog

import (
	"math"
	"slices"

	"github.com/firecube/firecube/cmd/cli/internal/grid"
	"github.com/firecube/firecube/ingestor/geo"
)

// lattice is how many parts each side of a projected grid is cut into, to find its box.
const lattice = 256

// isProjected reports whether a grid has a projection that can be computed.
func isProjected(g *geo.Grid) bool {
	if g == nil || g.System.Method == geo.Geographic {
		return false
	}
	_, err := g.System.Projection()
	return err == nil
}

// footprint is the area that a grid covers. It is addressed by shares of its width and height, from 0 to 1.
type footprint struct {
	geo.Transform
	geo.Projection
	meridian float64
}

func (f footprint) place(across, down float64) (lon, lat float64) {
	lon, lat = f.Inverse(f.At(across, down))
	return lon + f.meridian, lat
}

// addProjected takes in all of a grid up to its outer edges.
func addProjected(box *grid.Box, g *geo.Grid) error {
	f := footprint{meridian: g.System.Datum.Meridian}
	f.Projection, _ = g.System.Projection()
	if t := g.Transform; t != nil {
		rows, columns := float64(g.Shape[0]), float64(g.Shape[1])
		f.Transform = geo.Transform{t[0], t[1] * columns, t[2] * rows, t[3], t[4] * columns, t[5] * rows}
	} else {
		xs, ys, err := readBoth(g.X, g.Y)
		if err != nil || len(xs) == 0 || len(ys) == 0 {
			return err
		}
		xs, ys = withEdges(xs), withEdges(ys)
		left, bottom := slices.Min(xs), slices.Min(ys)
		f.Transform = geo.Transform{left, slices.Max(xs) - left, 0, bottom, 0, slices.Max(ys) - bottom}
	}
	for i := range lattice + 1 {
		line := float64(i) / lattice
		addPath(box, func(along float64) (lon, lat float64) { return f.place(along, line) })
		addPath(box, func(along float64) (lon, lat float64) { return f.place(line, along) })
	}
	for _, pole := range []float64{-90, 90} {
		if f.surrounds(pole) {
			box.AddParallel(-180, 180, pole)
		}
	}
	return nil
}

// addPath takes in the places from 0 to 1 along a path, which may leave the earth, as a satellite's image does.
func addPath(box *grid.Box, place func(along float64) (lon, lat float64)) {
	lastLon, lastLat := place(0)
	for i := 1.0; i <= lattice; i++ {
		lon, lat := place(i / lattice)
		switch wasOn, isOn := grid.IsPlace(lastLon, lastLat), grid.IsPlace(lon, lat); {
		case wasOn && isOn:
			box.AddLine(lastLon, lastLat, lon, lat)
		case wasOn:
			box.Add(rim(place, (i-1)/lattice, i/lattice))
		case isOn:
			box.Add(rim(place, i/lattice, (i-1)/lattice))
		}
		lastLon, lastLat = lon, lat
	}
}

// rim returns the last place between a point of a path that is on the earth and one that is off it.
func rim(place func(along float64) (lon, lat float64), on, off float64) (lon, lat float64) {
	for range 40 {
		if middle := (on + off) / 2; grid.IsPlace(place(middle)) {
			on = middle
		} else {
			off = middle
		}
	}
	return place(on)
}

// surrounds reports whether a pole is one point of the map, and lies inside the footprint.
func (f footprint) surrounds(pole float64) bool {
	share := func(lon float64) (across, down float64) {
		x, y := f.Forward(lon, pole)
		t := f.Transform
		x, y, area := x-t[0], y-t[3], t[1]*t[5]-t[2]*t[4]
		return (x*t[5] - y*t[2]) / area, (y*t[1] - x*t[4]) / area
	}
	const rounding = 1e-6
	across, down := share(0)
	otherAcross, otherDown := share(90)
	isPoint := math.Hypot(across-otherAcross, down-otherDown) < rounding
	return isPoint && max(math.Abs(across-0.5), math.Abs(down-0.5)) < 0.5-rounding
}
