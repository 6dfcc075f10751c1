package regrid

import (
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/storage/codec"
)

// This file finds the cell in which each pixel of a cloud lies.

// A page is a small square of cells in one period. Only those that a pixel lies in take any memory.
// Its side is a power of two, by one of these exponents.
const (
	densePage     = 4
	scatteredPage = 1
)

type pageKey struct{ column, row, period int32 }

// bins say which cell each pixel of a cloud lies in. They take little more than a byte for each.
type bins struct {
	pageBits uint
	// pages has the number of each.
	pages map[pageKey]int32
	// pixels is nil if it has been spilled.
	pixels  *pixelList
	spilled *io.SectionReader
	count   int

	periods []period
	covered image.Rectangle
	// place tells the cloud from others at the same time.
	place string
}

// pixelList is a cloud's pixels in C order.
type pixelList struct {
	// runs has two numbers for each stretch of pixels that lie in one page: the page, or none, and how many they are.
	runs []int32
	// cells has each pixel's cell within its page.
	cells []uint8
}

// list lends the pixels.
func (b *bins) list() (list pixelList, done func(), err error) {
	if b.pixels != nil {
		return *b.pixels, func() {}, nil
	}
	raw := codec.Buffer(int(b.spilled.Size()))
	_, err = b.spilled.ReadAt(raw, 0)
	runs := raw[:len(raw)-b.count]
	return pixelList{arrow.GetData[int32](runs), raw[len(runs):]}, func() { codec.Recycle(raw) }, err
}

func (b *bins) pageCells() int { return 1 << (2 * b.pageBits) }

func (b *bins) pageOf(column, row int, period int32) pageKey {
	return pageKey{int32(column >> b.pageBits), int32(row >> b.pageBits), period}
}

func (b *bins) cellInPage(column, row int) int {
	mask := 1<<b.pageBits - 1
	return row&mask<<b.pageBits | column&mask
}

// binner is bins in the making.
type binner struct {
	*bins
	pixelList
	target *target
	// convert is nil if the target's coordinates are the cloud's degrees.
	convert geo.Conversion
	// last is the page of the last run.
	last pageKey
	// recent spares most look-ups in the map, as each scan line crosses the pages of the one before.
	recent [1 << 10]numberedPage
}

type numberedPage struct {
	pageKey
	// next is the page's number plus one, so that the zero value is no page.
	next int32
}

var (
	offGrid      = pageKey{period: -1}
	errScattered = errors.New("most cells of its pages would stay empty")
)

type binsKey struct {
	item, target string
	layer        int
}

// binsOf works a layer's bins out once in a run, however often the item is opened.
func (it *item) binsOf(l *layer) (*bins, error) {
	if it.identity == "" {
		return it.bin(l.cloud)
	}
	key := binsKey{it.identity, it.target.key, slices.Index(it.layers, l)}
	return recall(&it.positions, key, nil, func() (*bins, int, error) {
		const pageBytes, overhead = 32, 1 << 10
		b, err := it.bin(l.cloud)
		switch {
		case err != nil:
			return nil, 0, err
		case b.pixels != nil:
			return b, overhead + pageBytes*len(b.pages) + 4*cap(b.pixels.runs) + cap(b.pixels.cells), nil
		}
		return b, pageBytes*len(b.pages) + int(b.spilled.Size())/diskForMemory, nil
	})
}

func (it *item) bin(c *cloud) (*bins, error) {
	b, err := it.binInPages(c, densePage)
	if errors.Is(err, errScattered) {
		return it.binInPages(c, scatteredPage)
	}
	return b, err
}

func (it *item) binInPages(c *cloud, pageBits uint) (_ *bins, err error) {
	pixels := area(c.pixels())
	b := &binner{target: it.target, last: offGrid}
	b.bins = &bins{pageBits: pageBits, pages: map[pageKey]int32{}, count: pixels}
	b.pixelList = pixelList{[]int32{none, 0}, codec.Buffer(pixels)}
	defer codec.Recycle(b.cells)
	if system := it.target.system; system.Method != geo.Geographic || !system.Datum.SharesDegreesWith(wgs84().Datum) {
		if b.convert, err = wgs84().To(system); err != nil {
			return nil, err
		}
	}
	const cellsForEachPixel, spareCells = 4, 1 << 18
	clock, first := newClock(c.times, it.combining.TimeBin), firstPlaces{}
	err = c.scan(func(strip image.Rectangle, lons, lats []float64) error {
		periods, err := clock.sort(strip)
		if err != nil {
			return err
		}
		first.add(lons, lats)
		b.project(lons, lats)
		b.add(b.cells[offsetIn(c.pixels(), strip.Min.X, strip.Min.Y):], lons, lats, periods)
		if pageBits == densePage && len(b.pages)*b.pageCells() > cellsForEachPixel*pixels+spareCells {
			return errScattered
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	b.periods, b.place = clock.periods, fmt.Sprintf("%x", xxh3.Hash(arrow.GetBytes(first)))
	b.measure()
	if b.spilled = it.spill.keep(arrow.GetBytes(b.runs), b.cells); b.spilled == nil {
		b.pixels = &pixelList{b.runs, slices.Clone(b.cells)}
	}
	return b.bins, nil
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

// project turns degrees into the target's coordinates.
func (b *binner) project(lons, lats []float64) {
	for i := 0; b.convert != nil && i < len(lons); i++ {
		if isOnEarth(lons[i], lats[i]) {
			lons[i], lats[i] = b.convert(lons[i], lats[i])
		} else {
			lons[i] = math.NaN()
		}
	}
}

// add takes the next pixels, and sets their cells.
func (b *binner) add(cells []uint8, xs, ys []float64, periods []int32) {
	for len(xs) > 0 {
		cell, isOnGrid := b.cellOf(xs[0], ys[0])
		page, count := offGrid, 1
		if isOnGrid {
			page, cells[0] = b.pageOf(cell.X, cell.Y, periods[0]), uint8(b.cellInPage(cell.X, cell.Y))
			count += b.followPage(page, xs[0], cells[1:], xs[1:], ys[1:], periods[1:])
		}
		if page != b.last {
			b.runs, b.last = append(b.runs, b.numberOf(page), 0), page
		}
		b.runs[len(b.runs)-1] += int32(count)
		cells, xs, ys, periods = cells[count:], xs[count:], ys[count:], periods[count:]
	}
}

// cellOf reports false for a position off the target. A pole and the end of a turn belong to the last cell before them.
func (b *binner) cellOf(x, y float64) (cell image.Point, isOnGrid bool) {
	at := b.target.place(x, y)
	if !at.exists() || b.convert == nil && !isOnEarth(x, y) {
		return cell, false
	}
	cell = image.Pt(floor(at.x), floor(at.y))
	if around := b.target.around; !around.Empty() {
		cell.X = max(around.Min.X, min(cell.X, around.Max.X-1))
		cell.Y = max(around.Min.Y, min(cell.Y, around.Max.Y-1))
	}
	return cell, cell.In(b.target.extent)
}

// followPage is the quick way for the pixels that follow one into its page. It returns how many do.
// It stops early within a sliver of a cell's edge, so that cellOf alone decides there.
func (b *binner) followPage(page pageKey, lastX float64, cells []uint8, xs, ys []float64, periods []int32) int {
	const fractionBits, fraction = 24, 1<<24 - 1
	t, bits := b.target, b.pageBits&7
	corner := image.Pt(int(page.column), int(page.row)).Mul(1 << bits)
	if !squareAt(corner, 1<<bits).In(t.extent) {
		return 0
	}
	west, north := t.coordinatesAt(pointOf(corner))
	if !t.around.Empty() {
		west += turn * math.Round((lastX-west)/turn)
	}
	across, down, side := (1<<fractionBits)/t.step.x, (1<<fractionBits)/t.step.y, float64(int(1)<<(bits+fractionBits))
	cells, ys, periods = cells[:len(xs)], ys[:len(xs)], periods[:len(xs)]
	for i, x := range xs {
		x, y := (x-west)*across, (north-ys[i])*down
		if !(x > 0 && y > 0 && x < side && y < side) || periods[i] != page.period {
			return i
		}
		column, row := int(x), int(y)
		if (column+1)&fraction < 2 || (row+1)&fraction < 2 {
			return i
		}
		cells[i] = uint8(row>>fractionBits<<bits | column>>fractionBits)
	}
	return len(xs)
}

func (b *binner) numberOf(page pageKey) int32 {
	if page == offGrid {
		return none
	}
	const rowsApart = 97
	recent := &b.recent[uint32(page.column+rowsApart*page.row)%uint32(len(b.recent))]
	if recent.next == 0 || recent.pageKey != page {
		number, found := b.pages[page]
		if !found {
			number = int32(len(b.pages))
			b.pages[page] = number
		}
		*recent = numberedPage{page, number + 1}
	}
	return recent.next - 1
}

// measure finds the cells around all pixels, from the pixels of the outermost pages.
func (b *binner) measure() {
	side, corners := 1<<b.pageBits, make([]image.Point, len(b.pages))
	var inner image.Rectangle
	for page, number := range b.pages {
		corners[number] = image.Pt(int(page.column), int(page.row)).Mul(side)
		inner = inner.Union(squareAt(corners[number], side))
	}
	inner = inner.Inset(side)
	cells := b.cells
	for run := range slices.Chunk(b.runs, 2) {
		page, length := run[0], run[1]
		if page != none && !corners[page].In(inner) {
			for _, cell := range cells[:length] {
				at := corners[page].Add(image.Pt(int(cell)%side, int(cell)/side))
				b.covered = b.covered.Union(squareAt(at, 1))
			}
		}
		cells = cells[length:]
	}
}
