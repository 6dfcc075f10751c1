package chunkwriter

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
)

// spill covers a box that does not fit in memory although each tile reaches
// across most of it, as when maps become time series. Each tile is decoded once
// into a scratch file, which is laid out in parts that do fit.
func (a *array) spill(box ingestor.Region, pieces []Piece, yield func(*read, error) bool) bool {
	file, err := storage.NewScratchFile(a.Workspace)
	if err != nil {
		return yield(nil, err) && false
	}
	defer file.Close()

	reads := a.readsOf(pieces)
	parts := a.divide(box, len(reads))
	if err := a.fillScratch(file, reads, parts); err != nil {
		return yield(nil, err) && false
	}
	offset := int64(0)
	for _, part := range parts {
		spilled := clip(pieces, part)
		for i := range spilled {
			spilled[i].Source = nil
		}
		at := offset
		for _, r := range reads {
			if fragment := r.box.Intersect(part); fragment.Len() > 0 {
				spilled = append(spilled, Piece{Box: fragment, Source: scratch{file, at}, Tile: fragment.Shape, Origin: fragment.Start})
				at += int64(a.bytes(fragment.Shape))
			}
		}
		if !a.emit(a.plan(part, spilled), yield) {
			_ = a.pool.wait() // the failure is reported already
			return false
		}
		offset += int64(a.bytes(part.Shape))
	}
	if err := a.pool.wait(); err != nil {
		return yield(nil, err) && false
	}
	return true
}

// divide cuts a box into parts that fit in memory, or into single objects.
func (a *array) divide(box ingestor.Region, reads int) []ingestor.Region {
	chunks := gridOf(box, a.Array.Chunks).Len()
	first, second, ok := a.halve(box, make([]int, len(box.Shape)))
	if !ok || chunks*a.bytes(a.Array.Chunks) <= a.Memory/4 && chunks*reads <= 16*maxCells {
		return []ingestor.Region{box}
	}
	return append(a.divide(first, reads), a.divide(second, reads)...)
}

// fillScratch writes, for one part after another, what each read has of it.
func (a *array) fillScratch(file *storage.ScratchFile, reads []*read, parts []ingestor.Region) error {
	ends := make([]int64, len(parts))
	for i := 1; i < len(parts); i++ {
		ends[i] = ends[i-1] + int64(a.bytes(parts[i-1].Shape))
	}
	for _, r := range reads {
		offsets := map[int64]ingestor.Region{}
		for i, part := range parts {
			if fragment := r.box.Intersect(part); fragment.Len() > 0 {
				offsets[ends[i]] = fragment
				ends[i] += int64(a.bytes(fragment.Shape))
			}
		}
		if a.pool.start(2*a.bytes(r.tile.Shape), 0, func() error { return a.scatter(file, r, offsets) }) != nil {
			break
		}
	}
	return a.pool.wait()
}

func (a *array) scatter(file *storage.ScratchFile, r *read, fragments map[int64]ingestor.Region) error {
	tile, err := a.load(r)
	defer tile.recycle()
	if err != nil {
		return err
	}
	for offset, box := range fragments {
		fragment := a.block(box)
		a.copy(fragment, tile)
		_, err := file.WriteAt(fragment.values, offset)
		fragment.recycle()
		if err != nil {
			return storage.ScratchError(err)
		}
	}
	return nil
}

// scratch is a block in the scratch file. It is one tile, and is read whole.
type scratch struct {
	file   *storage.ScratchFile
	offset int64
}

func (s scratch) Read(_ ingestor.Region, dst []byte) error {
	if _, err := s.file.ReadAt(dst, s.offset); err != nil {
		return storage.ScratchError(err)
	}
	return nil
}
