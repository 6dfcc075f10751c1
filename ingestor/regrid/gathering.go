package regrid

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/storage/codec"
)

// gathering reads one variable of a binned cloud.
type gathering struct {
	*item
	bins   *bins
	source *planes
	method combine.Method
}

func (it *item) binned(v *ingestor.Variable, l *layer, method combine.Method) (*ingestor.Variable, error) {
	if method == "" {
		return nil, errors.New("--combine gives it no method; add one for all others, as in --combine mean")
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

// cells fills dst with the item's pixels in each cell of a region, as combine.Gathered asks.
func (g gathering) cells(region ingestor.Region, dst []combine.Cell) (found bool, err error) {
	err = g.eachMap(region, func(position []int, cells image.Rectangle, at int) (err error) {
		period, outer, hasPixels := g.locate(position)
		if !hasPixels {
			return nil
		}
		var sums *totals
		for corner, part := range squares(cells.Intersect(g.bins.covered), 1<<g.bins.pageBits) {
			page, exists := g.bins.pages[g.bins.pageOf(corner.X, corner.Y, int32(period))]
			if !exists {
				continue
			}
			if sums == nil {
				var done func()
				key := mapKey{g.source, fmt.Sprint(outer)}
				if sums, done, err = borrow(&g.blocks, key, g.item, g.gather(outer)); err != nil {
					return err
				}
				defer done()
			}
			if !found {
				clear(dst)
				found = true
			}
			for y := part.Min.Y; y < part.Max.Y; y++ {
				row := dst[at+offsetIn(cells, part.Min.X, y):][:part.Dx()]
				first := int(page)*g.bins.pageCells() + g.bins.cellInPage(part.Min.X, y)
				for i := range row {
					row[i] = combine.Cell{Value: sums.values[first+i], Count: float64(sums.counts[first+i])}
				}
			}
		}
		return nil
	})
	return found, err
}

// totals are what each cell of each page has of one map.
type totals struct {
	values []float64
	counts []uint32
}

// gather returns the work of reading one map.
func (g gathering) gather(outer []int) func() (kept[*totals], error) {
	return func() (kept[*totals], error) {
		size := g.bins.pageCells()
		count := len(g.bins.pages) * size
		raw := codec.Buffer(count * (8 + 4))
		clear(raw)
		t := &totals{arrow.GetData[float64](raw[:8*count]), arrow.GetData[uint32](raw[8*count:])}
		if g.source.hasOneMapABlock() {
			defer g.blocks.forget(g.source)
		}
		list, done, err := g.bins.list()
		defer done()
		if err != nil {
			return kept[*totals]{}, err
		}
		d, runs, cells, left := newDecoder(g.source), list.runs, list.cells, int(list.runs[1])
		for strip := range strips(image.Rectangle{Max: g.source.size}, stripPixels) {
			values, err := d.decode(outer, strip)
			if err != nil {
				return kept[*totals]{}, err
			}
			for len(values) > 0 {
				for left == 0 {
					runs, left = runs[2:], int(runs[3])
				}
				length := min(left, len(values))
				if first := int(runs[0]) * size; runs[0] != none {
					totals{t.values[first:], t.counts[first:]}.fold(cells[:length], values[:length], g.method)
				}
				values, cells, left = values[length:], cells[length:], left-length
			}
		}
		return kept[*totals]{t, cap(raw), func() { codec.Recycle(raw) }}, nil
	}
}

// fold adds pixels to their cells. Within an item, the first and the last go by the order in which it holds them.
func (t totals) fold(cells []uint8, values []float64, method combine.Method) {
	sums, counts := t.values, t.counts[:len(t.values)]
	if cells = cells[:len(values)]; method.Adds() {
		for i, value := range values {
			if cell := cells[i]; !math.IsNaN(value) {
				sums[cell] += value
				counts[cell]++
			}
		}
		return
	}
	isLast, isMin, isMax := method == combine.Last, method == combine.Min, method == combine.Max
	for i, value := range values {
		if math.IsNaN(value) {
			continue
		}
		chosen := &t.values[cells[i]]
		if counts[cells[i]] == 0 || isLast || isMin && value < *chosen || isMax && value > *chosen {
			*chosen = value
		}
		counts[cells[i]]++
	}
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
			numbers[i] = (cell.Value - encoding.Offset) / encoding.Scale
			if cell.Count == 0 {
				numbers[i] = math.NaN()
			}
		}
		elementsOf(encoding.Type).encode(dst, numbers, encoding.Fill())
		return nil
	})
}
