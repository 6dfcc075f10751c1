package model

import (
	"encoding/binary"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/combine"
)

// Combining says what part an array plays where several values for one cell become one.
type Combining struct {
	// Method is set on the array of the results.
	Method combine.Method `json:"combine,omitempty"`
	// Beside is set on a companion of that array, to its path. A companion has the same chunks, and keeps
	// what a late item needs: the counts, the remainders of the sums, or each cell's source.
	Beside string `json:"beside,omitempty"`
}

// IsCombined reports whether the array holds results of combining, or is their companion.
func (c Combining) IsCombined() bool { return c != Combining{} }

// BinAt returns the holders of a bin of an axis.
func (c *Cube) BinAt(bin Bin) []*Holder { return c.Timeline(bin.Axis).StepOf(bin.Time).Holders() }

// binBounds gives the start and the end of each step's time bin.
func (c *Cube) binBounds(a *Array) ingestor.Reader {
	steps, calendar := c.Timelines[a.Axis], c.Axes[a.Axis].Calendar
	return ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		for i := range region.Len() {
			bound, end := c.Combine.TimeBin.Bin(calendar, steps.At(region.Start[0]+i/region.Shape[1]).Time)
			if isEnd := region.Start[1]+i%region.Shape[1] == 1; isEnd {
				bound = end
			}
			count, err := a.form.Count(bound)
			if err != nil {
				return err
			}
			binary.LittleEndian.PutUint64(dst[8*i:], uint64(count))
		}
		return nil
	})
}
