package regrid

import (
	"bytes"
	"image"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor/geo"
)

func TestPositionsAreWithinAThousandthOfAPixel(t *testing.T) {
	const satellite = "+proj=geos +h=35786023 +lon_0=-75 +sweep=x +ellps=GRS80"
	for _, c := range []struct {
		source, target string
		pixel, cell    float64
		west, north    float64
	}{
		{"EPSG:32633", "EPSG:3035", 10, 20, 4_500_000, 2_900_000},
		{satellite, "EPSG:4326", 2004, 0.1, -160, 30},
		{"EPSG:4326", "EPSG:3413", 0.25, 5000, -700_000, 700_000},
		{"EPSG:4326", "EPSG:3857", 0.01, 50_000, -7e6, 7e6},
	} {
		system, err := geo.Parse(c.source)
		if err != nil {
			t.Fatal(err)
		}
		o := Options{CRS: c.target, Resolution: []float64{c.cell}, Origin: []float64{c.west, c.north}}
		grid, err := newTarget(o)
		if err != nil {
			t.Fatal(err)
		}
		source := &raster{system: system, x: axis{count: 9, step: c.pixel}, y: axis{count: 9, step: -c.pixel}}
		w, err := newWarp(source, grid)
		if err != nil {
			t.Fatal(err)
		}
		cells := image.Rect(0, 0, patchSide, patchSide)
		values := (&mesh{mapping: w.evenAt, shift: 0.5, cache: &cache{}}).values(cells)
		for cell := range cellsOf(cells) {
			got, want := values[offsetIn(cells, cell.X, cell.Y)], w.evenAt(pointOf(cell).plus(point{0.5, 0.5}))
			if got.exists() != want.exists() || got.minus(want).reach() > positionError {
				t.Fatalf("%s from %s: the cell %v is at %v and not at %v", c.target, c.source, cell, got, want)
			}
		}
	}
}

func TestTheTreeFindsWhatLookingAtAllPixelsDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	anywhere := func() vector { return vectorAt(math.Round(360*random.Float64()), 90-20*random.Float64()) }
	spots := make([]spot, 3000)
	for i := range spots {
		spots[i] = spot{anywhere(), int32(i)}
	}
	index := newTree(spots)
	for range 500 {
		place, want := anywhere(), float32(math.Inf(1))
		for _, s := range spots {
			want = min(want, s.squaredTo(place))
		}
		if found := index.nearest(place, 1, make([]match, 0, 3)); found[0].squared != want {
			t.Fatalf("the nearest to %v is %v, want %v", place, found, want)
		}
	}
}

func TestTheQuickWayBinsEachPixelAsTheExactOneDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	xs, ys := []float64{180, -180, 0, math.NaN(), -999}, []float64{90, -90, 90.01, 0, 0}
	for len(xs) < stripPixels {
		x, y := 760*random.Float64()-380, 184*random.Float64()-92
		for i := 0; i < 40 && len(xs) < stripPixels; i++ {
			x, y = x+0.1*random.Float64(), y+0.02*random.NormFloat64()
			if i%10 == 9 { // onto the edge of a cell
				x, y = math.Round(x*20)/20, math.Round(y*20)/20
			}
			xs, ys = append(xs, x), append(ys, y)
		}
	}
	for _, o := range []Options{
		{Resolution: []float64{0.05}, Origin: []float64{0, 0}},
		{Resolution: []float64{0.7}, Origin: []float64{0.2, 0.3}, Longitudes: fromGreenwich},
		{Resolution: []float64{1.1, 0.25}, Origin: []float64{170, 60}, Bounds: "170,-35,230,60"},
	} {
		o.CRS = "EPSG:4326"
		grid, err := newTarget(o)
		if err != nil {
			t.Fatal(err)
		}
		b := &binner{bins: &bins{pageBits: densePage, pages: map[pageKey]int32{}}, target: grid, last: offGrid}
		b.pixelList = pixelList{[]int32{none, 0}, make([]uint8, len(xs))}
		b.add(b.cells, xs, ys, make([]int32, len(xs)))
		var pages []int32
		for run := range slices.Chunk(b.runs, 2) {
			pages = append(pages, slices.Repeat(run[:1], int(run[1]))...)
		}
		for i := range xs {
			cell, isOnGrid := b.cellOf(xs[i], ys[i])
			isRight := pages[i] == none
			if isOnGrid {
				page, found := b.pages[b.pageOf(cell.X, cell.Y, 0)]
				isRight = found && pages[i] == page && int(b.cells[i]) == b.cellInPage(cell.X, cell.Y)
			}
			if !isRight {
				t.Fatalf("with %v degrees, %v, %v is not in the cell %v", o.Resolution, xs[i], ys[i], cell)
			}
		}
	}
}

func TestSpilledBytesComeBack(t *testing.T) {
	s := spill{folder: t.TempDir()}
	first, second := bytes.Repeat([]byte{1}, leastSpilled), bytes.Repeat([]byte{2, 3}, leastSpilled)
	all := map[*io.SectionReader][]byte{s.keep(nil, first): first, s.keep(second[:3], second[3:]): second}
	for kept, want := range all {
		if got, err := io.ReadAll(kept); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d bytes came back as %d others (%v)", len(want), len(got), err)
		}
	}
}

func FuzzOptions(f *testing.F) {
	f.Add(`{"*":"bilinear","cover":"mode"}`, "EPSG:4326", "-10,40,10,50", 0.5)
	f.Add("average", "+proj=utm +zone=33", "union", 1e-300)
	f.Fuzz(func(t *testing.T, methods, system, bounds string, size float64) {
		o := Options{CRS: system, Bounds: bounds, Resolution: []float64{size}, Origin: []float64{0, 0}}
		if o.Resampling.UnmarshalText([]byte(methods)) != nil || o.Validate() != nil {
			return
		}
		for method := range maps.Values(o.Resampling) {
			if !method.blends() && method != Nearest && method != Mode {
				t.Errorf("%q was accepted", methods)
			}
		}
		if grid, err := newTarget(o); err == nil && grid.bounded && max(grid.extent.Dx(), grid.extent.Dy()) > maxSide {
			t.Errorf("%v was accepted", grid.extent)
		}
	})
}
