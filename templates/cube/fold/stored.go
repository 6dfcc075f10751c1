package fold

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/templates/cube/model"
)

// storedValues are those of a region, for each array. They are nil if none of them count.
type storedValues struct {
	*Reader
	region ingestor.Region
	values [][]byte
}

// readStored reads neighbouring steps together, so that a stored chunk is decoded once.
func (r *Reader) readStored(region ingestor.Region, steps model.StepRange) (s storedValues, err error) {
	s = storedValues{Reader: r, region: region}
	a := r.Arrays[0]
	counts := func(step int) bool {
		for range r.Bins[step].Stored.Meeting(a.PartOf(region)) {
			return true
		}
		return false
	}
	for from, to := steps.From, 0; from < steps.To; from = to {
		if to = from + 1; !counts(from) {
			continue
		}
		for to < steps.To && counts(to) && r.Bins[to].Shift == r.Bins[from].Shift {
			to++
		}
		if err := s.read(a.Box(a.PartOf(region), model.StepRange{From: from, To: to}), r.Bins[from].Shift); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *storedValues) read(box ingestor.Region, shift int) error {
	for i, member := range s.Stored(shift) {
		if i == len(s.values) {
			s.values = append(s.values, codec.Buffer(s.region.Len()*member.Width))
		}
		values := codec.Buffer(box.Len() * member.Width)
		if err := member.Read(box, values); err != nil {
			return err
		}
		ingestor.CopyRegion(s.values[i], s.region, values, box, member.Width)
		codec.Recycle(values)
	}
	return nil
}

// restore gives a tally the stored values that count in it.
func (s storedValues) restore(t *tally, step int) {
	a, parts := s.Arrays[0], &s.Bins[step].Stored
	for number := range parts.Meeting(t.box) {
		for _, part := range stripsOf(parts.Boxes[number].Intersect(t.box), stripCells) {
			box := a.Box(part, model.StepRange{From: step, To: step + 1})
			raw := make([][]byte, len(s.values))
			for i, array := range s.Arrays {
				raw[i] = codec.Buffer(box.Len() * array.Zarr.Type.Size())
				ingestor.CopyRegion(raw[i], box, s.values[i], s.region, array.Zarr.Type.Size())
			}
			t.restore(part, a.Form(), raw)
			recycleAll(raw)
		}
	}
}

func (s storedValues) recycle() { recycleAll(s.values) }
