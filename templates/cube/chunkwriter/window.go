package chunkwriter

import (
	"cmp"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// maxCells bounds the bookkeeping of a window: its parts of a tile within a chunk.
const maxCells = 1 << 18

// read is one tile of a piece, and the chunks that it goes into.
type read struct {
	source ingestor.Reader
	// box is the part of tile that is needed.
	tile, box ingestor.Region
	step      int
	// corner is that of the source's block, by which reads are ordered.
	corner []int
	chunks []*chunk
	// opens is the memory of the objects that it begins and does not finish.
	opens int
}

// window is a box of whole objects, and the reads that fill them, in order.
type window struct {
	objects []*object
	reads   []*read
	// peak is the most memory that unfinished objects hold at once.
	peak int
}

// reads yields all that the job has to read. The objects that need nothing read
// are dealt with on the way.
func (a *array) reads(yield func(*read, error) bool) {
	from, to := 0, 1
	if a.Along >= 0 {
		row := a.Array.ObjectShape()[a.Along]
		from, to = a.From/row*row, ingestor.CeilDiv(a.To, row)*row
	}
	for from < to {
		next := a.windowEnd(from, to)
		if !a.cover(a.steps(from, next), a.Pieces(from, next), yield) {
			return
		}
		from = next
	}
}

// windowEnd takes rows of objects until their end cuts no tile, or so many that
// decoding a cut tile twice matters little.
func (a *array) windowEnd(from, limit int) int {
	if a.Along < 0 {
		return limit
	}
	row := a.Array.ObjectShape()[a.Along]
	to := from + row
	for to < limit {
		overhang := 0
		for _, p := range a.Pieces(to-1, to) {
			if p.Tile != nil && to-from < 8*p.Tile[a.Along] {
				size := p.Tile[a.Along]
				overhang = max(overhang, ((p.Origin[a.Along]-to)%size+size)%size)
			}
		}
		if overhang == 0 {
			break
		}
		to += ingestor.CeilDiv(overhang, row) * row
	}
	return min(to, limit)
}

// cover yields the reads of a box, which it divides until it fits in memory.
func (a *array) cover(box ingestor.Region, pieces []Piece, yield func(*read, error) bool) bool {
	pieces = clip(pieces, box)
	if !slices.ContainsFunc(pieces, func(p Piece) bool { return p.Change != Kept }) {
		return true
	}
	single := gridOf(box, a.Array.ObjectShape()).Len() == 1
	first, second, halves := a.halve(box, largestTile(pieces, len(box.Shape)))
	// A plan has a place for each chunk of the box, even between tiles that lie far apart.
	isVast := halves && gridOf(box, a.Array.Chunks).Len() > maxCells
	if single || !isVast && a.cells(pieces) <= maxCells {
		if w := a.plan(box, pieces); single || w.peak <= a.Memory*3/4 {
			return a.emit(w, yield)
		}
	}
	if !halves {
		return a.spill(box, pieces, yield)
	}
	return a.cover(first, pieces, yield) && a.cover(second, pieces, yield)
}

func clip(pieces []Piece, box ingestor.Region) []Piece {
	var within []Piece
	for _, p := range pieces {
		if p.Box = p.Box.Intersect(box); p.Box.Len() > 0 {
			within = append(within, p)
		}
	}
	return within
}

func (a *array) cells(pieces []Piece) int {
	total := 0
	for i := range pieces {
		tile, _ := a.readGrid(&pieces[i])
		cells := 1
		for d, size := range pieces[i].Box.Shape {
			cells *= ingestor.CeilDiv(size, min(tile[d], a.Array.Chunks[d]))
		}
		total += cells
	}
	return total
}

func largestTile(pieces []Piece, rank int) []int {
	largest := make([]int, rank)
	for _, p := range pieces {
		for d, size := range p.Tile {
			largest[d] = max(largest[d], size)
		}
	}
	return largest
}

// halve cuts a box between two objects, in a dimension where it is well over a tile long.
func (a *array) halve(box ingestor.Region, tile []int) (first, second ingestor.Region, ok bool) {
	shape := a.Array.ObjectShape()
	for d, objects := range gridOf(box, shape).Shape {
		if objects > 1 && box.Shape[d] >= 2*tile[d] {
			first, second = box.Intersect(box), box.Intersect(box)
			first.Shape[d] = objects / 2 * shape[d]
			second.Start[d] += first.Shape[d]
			second.Shape[d] -= first.Shape[d]
			return first, second, true
		}
	}
	return first, second, false
}

// plan finds the changed objects of a box and the reads that they need.
func (a *array) plan(box ingestor.Region, pieces []Piece) *window {
	w := &window{}
	objectGrid, chunkGrid := gridOf(box, a.Array.ObjectShape()), gridOf(box, a.Array.Chunks)
	objects, chunks := make([]*object, objectGrid.Len()), make([]*chunk, chunkGrid.Len())
	for _, p := range pieces {
		if p.Change == Kept {
			continue
		}
		for position := range p.Box.Chunks(a.Array.ObjectShape()) {
			o := &objects[indexIn(objectGrid, position)]
			if *o == nil {
				*o = &object{Object: Object{Position: position}}
				w.objects = append(w.objects, *o)
			}
			(*o).Change = max((*o).Change, p.Change)
		}
	}
	for _, r := range a.readsOf(pieces) {
		for position, chunkBox := range r.box.Chunks(a.Array.Chunks) {
			c := &chunks[indexIn(chunkGrid, position)]
			if *c == nil {
				owner, number := a.locate(position)
				*c = objects[indexIn(objectGrid, owner)].add(chunkBox, number)
			}
			if *c != nil {
				(*c).expect(r, a)
			}
		}
		w.reads = append(w.reads, r)
	}
	w.measure()
	return w
}

func (a *array) locate(chunk []int) (object []int, number int) {
	if a.sharding == nil {
		return chunk, 0
	}
	return a.sharding.Locate(chunk)
}

// readsOf cuts pieces into tiles. Unless the array keeps pace with others, a
// place is read at all steps of a row before the next, which frees it soonest.
func (a *array) readsOf(pieces []Piece) []*read {
	var reads []*read
	for i := range pieces {
		switch p := &pieces[i]; {
		case p.Source == nil:
		case p.Streamed:
			for tile := range Tiles(p.Box, p.Tile, p.Origin) {
				box := tile.Intersect(p.Box)
				reads = a.appendReads(reads, p, box, box.Start)
			}
		default:
			reads = a.appendReads(reads, p, p.Box, nil)
		}
	}
	row := 1
	if !a.inStep {
		row = a.Array.ObjectShape()[a.Along]
	}
	slices.SortStableFunc(reads, func(x, y *read) int {
		order := 0
		if a.Along >= 0 {
			order = cmp.Compare(x.corner[a.Along]/row, y.corner[a.Along]/row)
		}
		for d := 0; order == 0 && d < len(x.corner); d++ {
			if d != a.Along {
				order = cmp.Compare(x.corner[d], y.corner[d])
			}
		}
		return order
	})
	return reads
}

// appendReads adds those of a box of a piece. Without a corner each has its own.
func (a *array) appendReads(reads []*read, p *Piece, box ingestor.Region, corner []int) []*read {
	shape, origin := a.readGrid(p)
	for tile := range Tiles(box, shape, origin) {
		r := &read{source: p.Source, tile: tile, box: tile.Intersect(box), corner: corner}
		if !slices.Equal(shape, p.Tile) {
			r.tile = r.box
		}
		if corner == nil {
			r.corner = r.box.Start
		}
		if a.Along >= 0 {
			r.step = r.box.Start[a.Along]
		}
		reads = append(reads, r)
	}
	return reads
}

// measure works out the memory that is held between reads.
func (w *window) measure() {
	closes := map[*read]int{}
	for _, o := range w.objects {
		if o.first == o.last {
			o.held = 0
		} else {
			o.first.opens += o.held
			closes[o.last] += o.held
		}
		o.first, o.last = nil, nil
	}
	held := 0
	for _, r := range w.reads {
		held += r.opens
		w.peak = max(w.peak, held)
		held -= closes[r]
	}
}

func (a *array) emit(w *window, yield func(*read, error) bool) bool {
	for _, o := range w.objects {
		for i := 0; i < len(a.members) && !o.Covered; i++ {
			if err := a.members[i].Store(o.Object, nil); err != nil {
				yield(nil, err)
				return false
			}
		}
	}
	for _, r := range w.reads {
		if !yield(r, nil) {
			return false
		}
	}
	return true
}
