package regrid

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/geo"
)

// This file gathers the pixels of a cloud in the cells in which they lie.

// A page is a small square of cells in one period. Only those that a pixel lies in take any memory.
const (
	pageBits  = 3
	pageSide  = 1 << pageBits
	pageCells = pageSide * pageSide
)

type pageKey struct{ column, row, period int32 }

// bins say which cell each pixel of a cloud lies in.
type bins struct {
	// pages has the first slot of each. A slot is a cell's number among those of all pages.
	pages map[pageKey]int32
	// runs are the pixels in C order.
	runs    []run
	periods []period
	covered image.Rectangle
	// place tells the cloud from others at the same time.
	place string
}

// run is consecutive pixels that have the same slot, or none.
type run struct{ slot, length int32 }

// binner is bins in the making.
type binner struct {
	bins
	*target
	// convert is nil if the target's coordinates are the cloud's degrees.
	convert geo.Conversion
	// last is the cell and the period of the last run, and page and firstSlot are of its page.
	last, page pageKey
	firstSlot  int32
}

var offGrid = pageKey{period: -1}

func (it *item) bin(c *cloud) (*bins, error) {
	b := &binner{bins: bins{pages: map[pageKey]int32{}, runs: []run{{slot: none}}}, target: it.target}
	b.last, b.page = offGrid, offGrid
	if system := b.system; system.Method != geo.Geographic || !system.Datum.SharesDegreesWith(wgs84().Datum) {
		var err error
		if b.convert, err = wgs84().To(system); err != nil {
			return nil, err
		}
	}
	const usualRun = 4
	b.runs = slices.Grow(b.runs, area(c.pixels())/usualRun)
	clock, first := newClock(c.times, it.combining.TimeBin), firstPlaces{}
	err := c.scan(func(strip image.Rectangle, lons, lats []float64) error {
		periods, err := clock.sort(strip)
		if err == nil {
			first.add(lons, lats)
			b.add(lons, lats, periods)
		}
		if err == nil && len(b.pages) > math.MaxInt32/pageCells-stripPixels {
			return fmt.Errorf("its pixels lie in more than %d cells; give a larger grid_resolution", len(b.pages))
		}
		return err
	})
	b.periods, b.bins.place = clock.periods, fmt.Sprintf("%x", xxh3.Hash(arrow.GetBytes(first)))
	return &b.bins, err
}

// firstPlaces is the first positions of a cloud, which stay the same while its file grows.
type firstPlaces []float64

func (f *firstPlaces) add(lons, lats []float64) {
	const enough = 16
	for i := 0; i < len(lons) && len(*f) < enough; i++ {
		if isOnEarth(lons[i], lats[i]) {
			*f = append(*f, lons[i], lats[i])
		}
	}
}

// add takes the next pixels. It overwrites their positions.
func (b *binner) add(lons, lats []float64, periods []int32) {
	if b.convert != nil {
		for i, lon := range lons {
			if isOnEarth(lon, lats[i]) {
				lons[i], lats[i] = b.convert(lon, lats[i])
			} else {
				lons[i] = math.NaN()
			}
		}
	}
	// Nearly all pixels lie well within the target, where counting from its corner needs no rounding down.
	inner := b.boundsOf(b.extent)
	if !b.bounded && b.around.Empty() {
		inner = geo.Bounds{}
	}
	south, north := inner.YMin, inner.YMax
	if !b.around.Empty() {
		south, north = max(south, -90), min(north, 90)
	}
	size, corner, step := b.extent.Size(), b.extent.Min, b.step
	last, length := b.last, int32(0)
	for i, x := range lons {
		y := lats[i]
		column, row := int((x-inner.XMin)/step.x), int((inner.YMax-y)/step.y)
		cell := pageKey{int32(column + corner.X), int32(row + corner.Y), periods[i]}
		if !(inner.XMin <= x && x < inner.XMax && south < y && y <= north && column < size.X && row < size.Y) {
			cell = b.cellOf(x, y, periods[i])
		}
		if cell != last {
			b.runs[len(b.runs)-1].length += length
			b.runs = append(b.runs, run{slot: b.slotOf(cell)})
			last, length = cell, 0
		}
		length++
	}
	b.runs[len(b.runs)-1].length += length
	b.last = last
}

// cellOf is for any position. A pole and the end of a turn belong to the last cell before them.
func (b *binner) cellOf(x, y float64, period int32) pageKey {
	at := b.target.place(x, y)
	if !at.exists() || b.convert == nil && !isOnEarth(x, y) {
		return offGrid
	}
	cell := image.Pt(floor(at.x), floor(at.y))
	if around := b.around; !around.Empty() {
		cell = image.Pt(max(around.Min.X, min(cell.X, around.Max.X-1)), max(around.Min.Y, min(cell.Y, around.Max.Y-1)))
	}
	if !cell.In(b.extent) {
		return offGrid
	}
	return pageKey{int32(cell.X), int32(cell.Y), period}
}

func (b *binner) slotOf(cell pageKey) int32 {
	if cell == offGrid {
		return none
	}
	column, row := int(cell.column), int(cell.row)
	if at := image.Pt(column, row); !at.In(b.covered) {
		b.covered = b.covered.Union(image.Rect(column, row, column+1, row+1))
	}
	if page := (pageKey{cell.column >> pageBits, cell.row >> pageBits, cell.period}); page != b.page {
		first, found := b.pages[page]
		if !found {
			first = int32(len(b.pages) * pageCells)
			b.pages[page] = first
		}
		b.page, b.firstSlot = page, first
	}
	return b.firstSlot + slotInPage(column, row)
}

func slotInPage(column, row int) int32 {
	return int32(row&(pageSide-1)<<pageBits | column&(pageSide-1))
}

// gather returns what each slot has of one map.
func (b *bins) gather(source *planes, outer []int, method combine.Method) ([]combine.Cell, error) {
	slots, d := make([]combine.Cell, len(b.pages)*pageCells), newDecoder(source)
	runs, left := b.runs, int(b.runs[0].length)
	for strip := range strips(image.Rectangle{Max: source.size}, stripPixels) {
		values, err := d.decode(outer, strip)
		if err != nil {
			return nil, err
		}
		for len(values) > 0 {
			for left == 0 {
				runs = runs[1:]
				left = int(runs[0].length)
			}
			count := min(left, len(values))
			if slot := runs[0].slot; slot != none {
				fold(&slots[slot], values[:count], method)
			}
			values, left = values[count:], left-count
		}
	}
	return slots, nil
}

// fold adds pixels to a cell. Within an item, the first and the last go by the order in which it holds them.
func fold(cell *combine.Cell, values []float64, method combine.Method) {
	adds := method.Adds()
	for _, value := range values {
		switch {
		case math.IsNaN(value):
			continue
		case adds:
			cell.Value += value
		case cell.Count == 0, method == combine.Last,
			method == combine.Min && value < cell.Value, method == combine.Max && value > cell.Value:
			cell.Value = value
		}
		cell.Count++
	}
}

// gathering reads one variable of a binned cloud.
type gathering struct {
	*item
	bins   *bins
	source *planes
	method combine.Method
}

func (it *item) binned(v *ingestor.Variable, l *layer, method combine.Method) (*ingestor.Variable, error) {
	if method == "" {
		return nil, fmt.Errorf(`combine gives it no method; add one for all others, as in {"*":"mean"}`)
	}
	source, err := it.source(v, l, !isClass(v))
	if err != nil {
		return nil, err
	}
	result := &ingestor.Variable{Name: v.Name, Type: source.Type, Attrs: source.Attrs}
	if method.Adds() {
		floats := asFloats(source.Variable)
		result.Type, result.Attrs = floats.Type, floats.Attrs
	}
	if it.steps != nil {
		result.Dims, result.Shape = []string{timeName}, []int{len(it.steps.periods)}
	}
	for _, d := range source.outer {
		if it.steps == nil || !it.steps.replacesDim(v.Dims[d]) {
			result.Dims, result.Shape = append(result.Dims, v.Dims[d]), append(result.Shape, v.Shape[d])
		}
	}
	result.Chunks, result.ChunkOffset = slices.Repeat([]int{1}, len(result.Dims)), make([]int, len(result.Dims))
	it.addMapDims(result)
	g := gathering{it, l.bins, source, method}
	result.Data = combine.Gathered{Reader: g.values(result), Cells: g.cells}
	return result, nil
}

// locate returns the period and the source's map for a position along the result's outer dimensions.
// It reports false for a step at which the cloud has no pixel.
func (g gathering) locate(position []int) (period int, outer []int, found bool) {
	if g.steps == nil {
		return 0, position, true
	}
	step, rest := g.steps.periods[position[0]], position[1:]
	for _, d := range g.source.outer {
		if g.steps.replacesDim(g.source.Dims[d]) {
			outer = append(outer, 0)
		} else {
			outer, rest = append(outer, rest[0]), rest[1:]
		}
	}
	if len(g.bins.periods) == 0 { // pixels with no times, beside others, count for the first step
		return 0, outer, position[0] == 0
	}
	period = g.bins.periodFrom(step.start)
	return period, outer, period >= 0
}

func (b *bins) periodFrom(start float64) int {
	return slices.IndexFunc(b.periods, func(p period) bool { return p.start == start })
}

// cells is that of combine.Gathered.
func (g gathering) cells(region ingestor.Region, dst []combine.Cell) (found bool, err error) {
	err = g.eachMap(region, func(position []int, cells image.Rectangle, at int) (err error) {
		period, outer, hasPixels := g.locate(position)
		if !hasPixels {
			return nil
		}
		var slots []combine.Cell
		for corner, part := range squares(cells.Intersect(g.bins.covered), pageSide) {
			first, exists := g.bins.pages[pageKey{int32(corner.X >> pageBits), int32(corner.Y >> pageBits), int32(period)}]
			if !exists {
				continue
			}
			if slots == nil {
				if slots, err = g.slots(outer); err != nil {
					return err
				}
			}
			if !found {
				clear(dst)
				found = true
			}
			for y := part.Min.Y; y < part.Max.Y; y++ {
				copy(dst[at+offsetIn(cells, part.Min.X, y):][:part.Dx()], slots[first+slotInPage(part.Min.X, y):])
			}
		}
		return nil
	})
	return found, err
}

func (g gathering) slots(outer []int) ([]combine.Cell, error) {
	return recall(&g.blocks, mapKey{g.source, fmt.Sprint(outer)}, g.item, func() ([]combine.Cell, int, error) {
		const cellBytes = 16
		slots, err := g.bins.gather(g.source, outer, g.method)
		return slots, cellBytes * len(slots), err
	})
}

// values reads what the item alone would give each cell, in a variable's encoding.
func (g gathering) values(v *ingestor.Variable) ingestor.Reader {
	encoding := cf.EncodingOf(v.Type, v.Attrs)
	return ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		cells, numbers := make([]combine.Cell, region.Len()), make([]float64, region.Len())
		if _, err := g.cells(region, cells); err != nil {
			return err
		}
		for i, cell := range cells {
			if g.method == combine.Mean {
				cell.Value /= cell.Count
			}
			if numbers[i] = (cell.Value - encoding.Offset) / encoding.Scale; cell.Count == 0 {
				numbers[i] = math.NaN()
			}
		}
		elementsOf(encoding.Type).encode(dst, numbers, encoding.Fill())
		return nil
	})
}
