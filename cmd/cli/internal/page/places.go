package page

import (
	"math"
	"slices"

	"github.com/firecube/firecube/cmd/cli/internal/grid"
	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

// placesAt returns the longitudes and latitudes at pairs of x and y indexes.
func (p *plane) placesAt(cells [][2]int) ([][2]float64, error) {
	places := make([][2]float64, len(cells))
	for which, v := range []*ingestor.Variable{p.lon, p.lat} {
		offsets, strides := make([]int, len(cells)), ingestor.Strides(v.Shape, 1)
		for d, dim := range v.Dims {
			if along := slices.Index([]string{p.Dims[p.x], p.Dims[p.y]}, dim); along >= 0 {
				for i, cell := range cells {
					offsets[i] += cell[along] * strides[d]
				}
			}
		}
		values, err := grid.Pick(v, offsets)
		if err != nil {
			return nil, err
		}
		for i, value := range values {
			places[i][which] = value
		}
	}
	return places, nil
}

// orient turns and flips a grid that has no coordinates of its own, so that its latitudes rise up the map.
func (p *plane) orient(r *raster) (across, up *axis, err error) {
	if p.lat == nil {
		r.note = "It has no coordinates, so its first row is at the top."
		return p.indexAxis(p.x, false), p.indexAxis(p.y, true), nil
	}
	const probes = 12
	var cells [][2]int
	for _, y := range inspect.Spread(p.indexAxis(p.y, false).indexes[1:], probes) {
		for _, x := range inspect.Spread(p.indexAxis(p.x, false).indexes[1:], probes) {
			cells = append(cells, [2]int{x, y}, [2]int{x - 1, y}, [2]int{x, y - 1})
		}
	}
	places, err := p.placesAt(cells)
	// Around a pole north is nowhere up, and turn still keeps the picture from being mirrored.
	var northX, northY, turn float64
	for three := range slices.Chunk(places, 3) {
		if slices.ContainsFunc(three, func(place [2]float64) bool { return !grid.IsPlace(place[0], place[1]) }) {
			continue
		}
		eastX, eastY := grid.Wrap(three[0][0]-three[1][0], -180), grid.Wrap(three[0][0]-three[2][0], -180)
		riseX, riseY := three[0][1]-three[1][1], three[0][1]-three[2][1]
		northX, northY, turn = northX+riseX, northY+riseY, turn+math.Copysign(1, eastX*riseY-eastY*riseX)
	}
	x, y := p.x, p.y
	if math.Abs(northX) > math.Abs(northY) {
		x, y, northY, turn = y, x, northX, -turn
	}
	r.note = "Drawn on its own grid, turned so that north is as near up as it can be."
	return p.indexAxis(x, turn < 0 != (northY < 0)), p.indexAxis(y, northY < 0), err
}

// scatter draws a list of points, each about as wide as the room between them.
func (p *plane) scatter(side int) (*raster, error) {
	var cells [][2]int
	for _, i := range inspect.Spread(p.indexAxis(p.x, false).indexes, 2*side*side) {
		cells = append(cells, [2]int{i, i})
	}
	places, err := p.placesAt(cells)
	if err != nil {
		return nil, err
	}
	r := &raster{frame: frameAround(places, side)}
	r.offsets = slices.Repeat([]int{-1}, r.Width*r.Height)
	spacing := math.Sqrt(float64(len(r.offsets)) / float64(len(places)))
	radius, stride := min(int(spacing/2+0.9), 4), ingestor.Strides(p.Shape, 1)[p.x]
	// The centres are drawn again last, so that no dot hides one.
	for _, reach := range []int{radius, 0} {
		for i, place := range places {
			r.stamp(place, reach, func(pixel int) { r.offsets[pixel] = cells[i][0] * stride })
		}
	}
	return r, nil
}

// frameAround holds some places, with a margin.
func frameAround(places [][2]float64, side int) frame {
	var box grid.Box
	for _, place := range places {
		box.Add(place[0], place[1])
	}
	west, south, east, north, _ := box.Bounds()
	if east < west {
		east += 360
	}
	margin := max(east-west, north-south, 0.5) / 25
	wide := min(max(margin, (north-south-(east-west))/2), (360-(east-west))/2)
	high := max(margin, ((east-west)/3-(north-south))/2)
	bottom, top := max(south-high, -90), min(north+high, 90)
	f := newFrame(
		ruler{Name: "longitude", kind: geo.Longitude, low: west - wide, high: east + wide, measured: true},
		ruler{Name: "latitude", kind: geo.Latitude, low: bottom, high: top, measured: true},
	)
	f.fit(side, side, side)
	return f
}

// stamp visits the pixels of a dot at a place.
func (f *frame) stamp(place [2]float64, radius int, visit func(pixel int)) {
	if !grid.IsPlace(place[0], place[1]) {
		return
	}
	x := int(f.Across.fraction(grid.Wrap(place[0], f.Across.low)) * float64(f.Width))
	y := min(int((1-f.Up.fraction(place[1]))*float64(f.Height)), f.Height-1)
	for row := max(y-radius, 0); row <= min(y+radius, f.Height-1); row++ {
		for column := max(x-radius, 0); column <= min(x+radius, f.Width-1); column++ {
			if (row-y)*(row-y)+(column-x)*(column-x) <= radius*(radius+1) {
				visit(row*f.Width + column)
			}
		}
	}
}
